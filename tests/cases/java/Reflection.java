// Members, annotations, generic types, access checks and proxies.
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

public class Reflection {
    @Retention(RetentionPolicy.RUNTIME) @Inherited
    @interface Label {
        String value() default "none";
        long[] sizes() default {1L << 40, -2};
        double ratio() default 0.25;
        Class<?> kind() default int[].class;
        Thread.State state() default Thread.State.NEW;
        Note note() default @Note('é');
    }

    @Retention(RetentionPolicy.RUNTIME) @Target({ElementType.TYPE_USE, ElementType.PARAMETER})
    @interface Note { char value(); }

    @Label("base")
    static abstract class Base<T extends Comparable<T>> {
        protected static int made;
        abstract T first() throws java.io.IOException;
    }

    static class Shelf extends Base<String> implements Supplier<List<? super Integer>> {
        @Label(ratio = 2) private Map<String, @Note('v') List<int[]>> stock = new TreeMap<>();
        private final short size;
        public volatile double weight;

        private Shelf(short size) { this.size = size; made++; }
        String first() { throw new IllegalStateException("empty"); }
        public List<? super Integer> get() { return List.of(size); }
        static synchronized <N extends Number> long sum(@Note('a') long start, N... rest) { return start + rest.length; }
    }

    sealed interface Shape permits Dot {}
    record Dot(@Label("x") int x, List<String> tags) implements Shape {}

    interface Greeter {
        String greet(String name, int times) throws Exception;
        default String twice(String name) throws Exception { return greet(name, 2); }
    }

    static void attempt(Callable<?> action) {
        try {
            System.out.println(action.call());
        } catch (Exception e) {
            System.out.println(e.getClass().getName() + (e.getCause() == null || e instanceof IllegalArgumentException ? "" : " by " + e.getCause()));
        }
    }

    static Object marked(Class<?> type) {
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type, RandomAccess.class}, (self, method, given) -> "marked");
    }

    static void list(Object[] members) {
        Arrays.stream(members).map(member -> member instanceof Executable code ? code.toGenericString() : ((Field) member).toGenericString())
                .sorted().forEach(System.out::println);
    }

    public static void main(String[] args) throws Exception {
        Class<?> type = Class.forName("Reflection$" + "shelf".replace('s', 'S'));
        list(type.getDeclaredFields());
        list(type.getDeclaredMethods());
        list(type.getDeclaredConstructors());
        System.out.println(type.getGenericSuperclass() + " " + Arrays.toString(type.getGenericInterfaces()) + " " + Base.class.toGenericString());
        Label label = type.getAnnotation(Label.class);
        System.out.println(label.value() + Arrays.toString(label.sizes()) + label.ratio() + label.kind() + label.state() + label.note().value());

        Constructor<?> constructor = type.getDeclaredConstructor(short.class);
        Object shelf = constructor.newInstance((byte) 7);
        attempt(() -> constructor.newInstance(7));
        attempt(() -> type.getMethod("get").invoke(shelf));
        attempt(() -> Base.class.getDeclaredMethod("first").invoke(shelf));
        attempt(() -> type.getMethod("get").invoke("no shelf"));
        attempt(() -> type.getMethod("absent"));
        Method sum = type.getDeclaredMethod("sum", long.class, Number[].class);
        System.out.println(sum.invoke(null, 'A', new Integer[] {1, 2}) + " " + ((Note) sum.getParameterAnnotations()[0][0]).value());

        Field stock = Shelf.class.getDeclaredField("stock");
        Field weight = type.getField("weight");
        Field size = type.getDeclaredField("size");
        weight.setInt(shelf, 3);
        System.out.println(stock.getAnnotation(Label.class).ratio() + " " + ((AnnotatedParameterizedType) stock.getAnnotatedType()).getAnnotatedActualTypeArguments()[1].getAnnotation(Note.class).value() + " " + weight.get(shelf) + " " + size.getLong(shelf));
        attempt(() -> weight.getInt(shelf));
        attempt(() -> { size.setShort(shelf, (short) 1); return "set"; });
        size.setAccessible(true);
        attempt(() -> { size.setShort(shelf, (short) 1); return size.get(shelf); });
        attempt(() -> String.class.getDeclaredField("value").trySetAccessible());
        attempt(() -> ArrayList.class.getDeclaredField("size").get(new ArrayList<>()));
        attempt(() -> Base.class.getDeclaredConstructor().newInstance());
        attempt(() -> TreeMap.class.getMethod("firstKey").invoke(TreeMap.class.getConstructor(Map.class).newInstance(Map.of(2, 0, 1, 0))));

        for (RecordComponent component : Dot.class.getRecordComponents()) {
            System.out.println(component.getGenericType() + " " + component.isAnnotationPresent(Label.class) + " " + component.getAccessor().invoke(new Dot(4, List.of("a"))));
        }
        System.out.println(Arrays.toString(Dot.class.getDeclaredConstructors()[0].getParameters()) + Arrays.toString(Shape.class.getPermittedSubclasses()));
        System.out.println(new Object() {}.getClass().getEnclosingMethod() + " " + Reflection.class.getDeclaredClasses().length + " " + Class.forName("[[I").getSimpleName());

        Object proxy = Proxy.newProxyInstance(Greeter.class.getClassLoader(), new Class<?>[] {Greeter.class, Runnable.class}, (self, method, given) -> {
            if (method.getName().equals("run")) throw new java.io.IOException("undeclared");
            return method.isDefault() ? InvocationHandler.invokeDefault(self, method, given) : method.getName() + Arrays.toString(given);
        });
        System.out.println(((Greeter) proxy).twice("Ann") + " " + proxy + " " + Proxy.isProxyClass(proxy.getClass()) + " " + (proxy instanceof Supplier));
        System.out.println(((Greeter) marked(Greeter.class)).greet("Bo", 1));
        attempt(() -> { ((Runnable) proxy).run(); return null; });
        System.out.println(StackWalker.getInstance().<Object>walk(frames -> frames.map(StackWalker.StackFrame::getMethodName).toList()));
    }
}
