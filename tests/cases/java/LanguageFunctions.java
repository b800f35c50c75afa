import java.io.Serializable;
import java.util.*;
import java.util.function.*;

/** Lambdas, method references, dispatch and the generated methods of records. */
public class LanguageFunctions {
    static void show(Object value) { System.out.println(value); }
    static double half(double value) { return value / 2; }
    static long twice(long value) { return 2 * value; }
    static <T> T same(T value) { return value; }
    static String many(Object... values) { return Arrays.toString(values); }

    interface Marker {}
    interface Source<T> { T get(); }
    interface TextSource { String get(); }
    interface Both extends Source<String>, TextSource {}
    interface Wide { String mix(long a, int b, double c, Object d, float e); }

    interface Top { default String who() { return "top" + secret(); } private String secret() { return "!"; } String toString(); }
    interface Left extends Top { default String who() { return "left>" + Top.super.who(); } }
    interface Right extends Top {}
    interface Again extends Top { String who(); }
    static class Diamond implements Right, Left {}
    static class Concrete { public String who() { return "class"; } }
    static class Wins extends Concrete implements Left, Again {}
    static abstract class Partial implements Top {}
    static class Later extends Partial implements Left {}
    static class Calls extends Later { public String who() { Supplier<String> up = super::who; return "calls>" + up.get(); } }

    static class Animal implements Comparable<Animal>, Cloneable {
        String name = "animal";
        private String own() { return "private animal"; }
        Object covariant() { return 1; }
        static String kind() { return "static animal"; }
        public int compareTo(Animal other) { return 1; }
        protected Animal clone() throws CloneNotSupportedException { return (Animal) super.clone(); }
    }
    static class Dog extends Animal {
        String name = "dog";
        String own() { return "dog's own"; }
        String covariant() { return "narrowed"; }
        static String kind() { return "static dog"; }
        public int compareTo(Animal other) { return 2; }
    }

    record Nothing() {}
    record All(boolean z, byte b, char c, short s, int i, long j, float f, double d, String t) {}
    record Box<T>(T value, int... rest) { Box { Objects.requireNonNull(value, "value"); } }
    sealed interface Tree permits Leaf, Fork {}
    record Leaf(int value) implements Tree {}
    record Fork(Tree left, Tree right) implements Tree {}
    static int sum(Tree tree) { return tree instanceof Fork fork ? sum(fork.left()) + sum(fork.right()) : ((Leaf) tree).value(); }

    static Runnable constant() { return () -> {}; }
    int count;
    IntSupplier counter(long step) { return () -> count += step; }

    @SuppressWarnings({"unchecked", "rawtypes"})
    public static void main(String[] args) throws Exception {
        Function<Integer, Double> widening = LanguageFunctions::half;
        ToDoubleFunction<Character> fromCharacter = LanguageFunctions::twice;
        IntToLongFunction generic = LanguageFunctions::same;
        LongConsumer dropsWide = LanguageFunctions::twice;
        dropsWide.accept(1);
        BiFunction<String, Integer, Object> varargs = LanguageFunctions::many;
        show(widening.apply(3) + " " + fromCharacter.applyAsDouble('a') + " " + generic.applyAsLong(-4) + varargs.apply("a", 1));
        IntFunction<int[][]> arrays = int[][]::new;
        UnaryOperator<int[]> copy = int[]::clone;
        Function<String, StringBuilder> construct = StringBuilder::new;
        Function<Object, Class<?>> classOf = Object::getClass;
        Function<List<String>, String> viaInterface = List::toString;
        show(arrays.apply(2).length + " " + copy.apply(new int[] {7})[0] + construct.apply("abc").reverse() + classOf.apply(1f) + viaInterface.apply(List.of("x")));
        try { ((Function) construct).apply(1); } catch (ClassCastException e) { show("checked argument"); }
        try { widening.apply(null); } catch (NullPointerException e) { show("unboxed null"); }
        try { String none = null; Supplier<String> bound = none::trim; show("unreached"); } catch (NullPointerException e) { show("bound null"); }

        Both both = () -> "bridged";
        show(((Source<?>) both).get() + " " + ((TextSource) both).get());
        Runnable marked = (Runnable & Marker & Serializable) () -> {};
        show((marked instanceof Marker) + " " + (marked instanceof Serializable) + " " + (constant() instanceof Serializable) + " " + (constant() == constant()) + " " + marked.getClass().isSynthetic());
        long big = 1L << 40; double real = 0.25; byte small = -3; char letter = 'q';
        Wide wide = (a, b, c, d, e) -> big + a + " " + (real + c) + " " + small * b + letter + d + e;
        show(wide.mix(1, 2, 3, null, 4));
        IntSupplier counter = new LanguageFunctions().counter(5);
        Function<Integer, Function<Integer, IntUnaryOperator>> curried = a -> b -> c -> a * b + c + counter.getAsInt();
        show(curried.apply(2).apply(3).applyAsInt(4) + counter.getAsInt());

        for (Top top : new Top[] {new Diamond(), new Wins(), new Later(), new Calls(), new Right() {}, (Again) () -> "lambda"}) show(top.who());
        Animal dog = new Dog().clone();
        show(dog.name + ((Dog) dog).name + " " + dog.own() + " " + dog.covariant() + " " + dog.kind() + " " + ((Comparable) dog).compareTo(dog));

        All all = new All(true, (byte) -1, 'c', (short) -2, 3, 1L << 33, Float.NaN, -0.0, null);
        show(all + " " + all.hashCode() + " " + new Nothing() + new Nothing().hashCode() + new Nothing().equals(new Nothing()));
        show(all.equals(new All(true, (byte) -1, 'c', (short) -2, 3, 1L << 33, Float.NaN, -0.0, null)) + " "
                + all.equals(new All(true, (byte) -1, 'c', (short) -2, 3, 1L << 33, Float.NaN, 0.0, null)) + " " + all.equals(null) + " " + all.equals("all"));
        show(new Box<>("v", 1).equals(new Box<>("v", 1)) + " " + new Box<>("v", (int[]) null));
        record Local(List<Tree> trees) {}
        Tree tree = new Fork(new Leaf(1), new Fork(new Leaf(2), new Leaf(3)));
        show(new Local(List.of(tree)) + " " + sum(tree) + " " + tree.hashCode() + " " + Arrays.toString(Leaf.class.getInterfaces()) + Leaf.class.isRecord());

        Function<Integer, Box<?>> fails = n -> new Box<>(null);
        try { Optional.of(1).map(fails::apply); } catch (NullPointerException e) {
            for (StackTraceElement frame : e.getStackTrace()) {
                if (frame.getClassName().startsWith("Language")) show(frame.getMethodName().replaceAll("\\$.*", "") + ":" + frame.getLineNumber());
            }
        }
    }
}
