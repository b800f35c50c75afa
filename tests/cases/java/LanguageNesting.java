import java.util.*;
import java.util.function.*;

/** Nested classes, generics and the helpers that javac writes for them. */
public class LanguageNesting {
    static void show(Object value) { System.out.println(value); }

    private long secret = 1;
    private static String shared = "s";
    class Inner { private Inner() { secret <<= 3; shared += secret; } Inner(int n) { this(); secret += n; } }
    static class Outside extends LanguageNesting.Inner { Outside(LanguageNesting outer) { outer.super(4); } }

    static class Counts extends AbstractList<Integer> {
        public Integer get(int index) { return index * index; }
        public int size() { return 3; }
        int touch() { IntSupplier viaLambda = () -> ++modCount; return new Object() { int run() { return modCount += viaLambda.getAsInt(); } }.run(); }
        Supplier<String> inherited() { return new Object() { Supplier<String> get() { return Counts.super::toString; } }.get(); }
    }

    static class Holder<T extends Comparable<T> & CharSequence> {
        T value;
        Holder(Supplier<T> source) { value = source.get(); }
        int measure() { ToIntFunction<T> length = T::length; return length.applyAsInt(value) + value.compareTo(value); }
    }
    static class Eager extends Holder<String> {
        Eager(int n) { super(() -> new Object() { String text() { return "x".repeat(n); } }.text()); }
    }

    static class Cell<T> { T value; T[] values; }
    @SafeVarargs static <T> T[] pack(T... values) { return values; }
    static <T> T[] pair(T a, T b) { return pack(a, b); }
    @SuppressWarnings("unchecked") static <E extends Throwable> void sneak(Throwable thrown) throws E { throw (E) thrown; }

    interface Shape { double area(); static Shape unit() { return () -> 1; } enum Known implements Shape { TWO; public double area() { return 2; } } }
    @interface Note { int value() default 1; }
    @Note(2) static strictfp class Noted { transient volatile int field; @Override protected void finalize() {} }

    enum Op implements IntBinaryOperator {
        ADD("+", Integer::sum), MAX("^", Math::max), POW("**", null) { public int applyAsInt(int a, int b) { return b == 0 ? 1 : a * applyAsInt(a, b - 1); } };
        private static final Map<String, Op> BY_SIGN = new TreeMap<>();
        static { for (Op op : values()) BY_SIGN.put(op.sign, op); }
        private final String sign;
        private final IntBinaryOperator action;
        Op(String sign, IntBinaryOperator action) { this.sign = sign; this.action = action; }
        public int applyAsInt(int a, int b) { return action.applyAsInt(a, b); }
    }

    static int depth(int n) { return depth(n + 1) + 1; }
    static String overload(long n) { return "long"; }
    static String overload(Integer n) { return "Integer"; }
    static String overload(Object... n) { return "varargs" + (n == null ? -1 : n.length); }

    @SuppressWarnings({"unchecked", "rawtypes"})
    public static void main(String[] args) throws Exception {
        LanguageNesting outer = new LanguageNesting();
        new Outside(outer);
        show(outer.secret + shared);
        try { new Outside(null); } catch (NullPointerException e) { show("no outer"); }
        show(new Counts().touch() + new Counts().inherited().get() + new Eager(3).measure());

        Cell<Integer> cell = new Cell<>();
        cell.value = 1; cell.value++; cell.value <<= cell.value; cell.values = new Integer[] {5}; cell.values[0] += cell.value--;
        show(cell.value + " " + cell.values[0]);
        ((Cell) cell).value = "polluted";
        Object unchecked = cell.value;
        try { show(unchecked); show(cell.value + 1); } catch (ClassCastException e) { show("polluted cell"); }
        try { String[] both = pair("a", "b"); } catch (ClassCastException e) { show("polluted array"); }
        try { LanguageNesting.<RuntimeException>sneak(new java.io.IOException("sneaked")); } catch (Exception e) { show(e); }

        int base = args.length + 2;
        class Chain {
            final Chain next;
            Chain(int n) { IntFunction<Chain> more = Chain::new; next = n == 0 ? null : more.apply(n - 1); }
            int weight() { return base + (next == null ? 0 : next.weight()); }
        }
        var anonymous = new Chain(2) { int extra = base * 10; { extra++; } };
        show(anonymous.weight() + " " + anonymous.extra + " " + anonymous.getClass().getName().replaceAll("\\d", "N") + " " + Chain.class.getSimpleName() + Chain.class.isLocalClass());
        List<Supplier<Integer>> captured = new ArrayList<>();
        for (int n : new int[] {1, 2}) captured.add(new Supplier<>() { public Integer get() { Supplier<Integer> inner = () -> n * base; return inner.get(); } });
        show(captured.get(0).get() + " " + captured.get(1).get() + " " + (Shape.unit().area() + Shape.Known.TWO.area()) + new Noted().field + Note.class.isAnnotation());
        Op.BY_SIGN.forEach((sign, op) -> show(op + " 2" + sign + "5=" + op.applyAsInt(2, 5)));
        switch (java.util.concurrent.TimeUnit.values()[base]) { case MILLISECONDS -> show("a JDK enum"); default -> show("wrong"); }
        show(overload(1) + overload((Integer) 1) + overload() + overload((Object[]) null) + overload('c', 2) + void.class + int[][].class + Map.Entry.class);
        try { depth(0); } catch (StackOverflowError e) { show("overflow"); }
        int größe = 1, $ = 2, 数 = 3;
        show(größe + $ + 数 + """
            \ta\s\
            b\0c""".length() + "\uD83D\uDE00".codePointAt(0));
        block: { if (base == 2) break block; show("skipped"); }
        Object lock = new Object();
        for (int i = 0; i < 3; i++) synchronized (lock) { synchronized (lock) { if (i == 0) continue; if (i == 1) break; } }
        show(Thread.holdsLock(lock));
    }
}
