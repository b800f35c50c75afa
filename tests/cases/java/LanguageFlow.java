import java.util.*;

/** Control flow and operand stacks that are awkward to turn into typed registers. */
public class LanguageFlow {
    static final StringBuilder log = new StringBuilder();
    static long wide;
    long field;
    double[] doubles = {1.5, 2.5};

    static int note(int value) { log.append(value).append(' '); return value; }
    static void show(Object value) { System.out.println(value + (log.length() == 0 ? "" : " after " + log.toString().trim())); log.setLength(0); }

    static int finallyOverrides() { try { throw new IllegalStateException(); } finally { return 7; } }
    static int finallyKeeps() { int i = 1; try { return i; } finally { i = 2; note(i); } }

    static String finallyInLoops() {
        String s = "";
        outer:
        for (int i = 0; i < 4; i++) {
            try {
                for (int j = 0; ; j++) {
                    try {
                        if (j == 1 && i == 0) continue outer;
                        if (j == 2 && i == 1) break;
                        if (i == 2) throw new RuntimeException("r");
                        if (i == 3) break outer;
                    } finally { s += j; }
                }
            } catch (RuntimeException e) { s += e.getMessage(); } finally { s += "|"; }
        }
        return s;
    }

    static int progress(int[] values) {
        int step = 0;
        try {
            step = 1; step += values[0];
            step *= 2; step = values[1];
            step = step / values[2]; step = -1;
        } catch (NullPointerException | ArrayIndexOutOfBoundsException | ArithmeticException e) { return step; }
        return step;
    }

    static Object slots(int n) {
        { long a = n; if (a == 1) return a; }
        { String a = "s" + n; if (n == 2) return a; }
        { double a = n / 2.0; float b = n; if (n == 3) return a + b; }
        { int[] a = null; for (int i = 0; i < n; i++) { if (a != null) n += a[0] - 1; a = new int[] {1}; } return a.length; }
    }

    static String rotate(int rounds) {
        int a = 1, b = 2, c = 3;
        Object x = "x", y = 5;
        while (rounds-- > 0) { int t = a; a = b; b = c; c = t; Object u = x; x = y; y = u; }
        return "" + a + b + c + x + y;
    }

    static int sparse(int key) {
        int r = 0;
        switch (key) {
            case Integer.MIN_VALUE: r += 1;
            case -1000: r += 2; break;
            default: r += 4;
            case 0: r += 8; break;
            case Integer.MAX_VALUE: r += 16;
        }
        return r;
    }

    static int highest(int key) {
        return switch (key) { case Integer.MAX_VALUE - 2 -> 1; case Integer.MAX_VALUE - 1 -> 2; case Integer.MAX_VALUE -> 3; default -> 0; };
    }

    static int lowest(int key) {
        return switch (key) { case Integer.MIN_VALUE -> 1; case Integer.MIN_VALUE + 1 -> 2; case Integer.MIN_VALUE + 2 -> 3; default -> 0; };
    }

    static String colliding(String key) {
        return switch (key) { case "Aa" -> "first"; case "BB" -> "second"; case "", "\0" -> "zero"; default -> "none"; };
    }

    record Pair(int left, Object right) {}

    static Pair spilled(int n) {
        return new Pair(note(n) + switch (n) {
            case 0 -> { try { yield 10 / n; } catch (ArithmeticException e) { yield -1; } }
            default -> { int sum = 0; for (int i = 0; i < n; i++) sum += i; yield sum; }
        }, n > 1 ? n > 2 ? "many" : (Object) 2.0 : null);
    }

    static String order(double a, double b) {
        return "" + (a < b ? 1 : 0) + (a <= b ? 1 : 0) + (a > b ? 1 : 0) + (a >= b ? 1 : 0) + (a == b ? 1 : 0) + (a != b ? 1 : 0)
                + (!(a < b) ? 1 : 0) + (!(a >= b) ? 1 : 0) + (0 < a ? 1 : 0) + (0f >= (float) a ? 1 : 0);
    }

    static int countWhile(double limit) { int n = 0; while (n < limit) n++; do n++; while (!(n >= limit) && n < 5); return n; }

    static class Resource implements AutoCloseable {
        final int id;
        Resource(int id) { this.id = note(id); }
        public void close() { note(-id); throw new IllegalStateException("close " + id); }
    }

    static synchronized long locked(long value, boolean fail) {
        if (fail) throw new IllegalArgumentException();
        synchronized (log) { return Thread.holdsLock(LanguageFlow.class) ? value : 0; }
    }

    static int counter;
    static class Bumps { static int once = ++counter; }
    LanguageFlow next = this;

    /** Reads that look repeated, but whose value has changed in between. */
    static String rereads(LanguageFlow one, LanguageFlow same, int[] a, int[] alias, int i) {
        long fields = one.field + (same.field = 5) + one.field + one.next.field++ + one.next.field;
        int elements = a[i] + (alias[i] = 7) + a[i] + a[i++] + a[i] + a[i - 1] * a[--i - 1];
        Object[] objects = {a, alias};
        Object[] again = objects;
        int lengths = ((int[]) objects[0]).length + ((int[]) (again[0] = new int[9])).length + ((int[]) objects[0]).length;
        int statics = counter + Bumps.once + counter + counter++ + counter;
        double mixed = (float) (i + 16777216) + (double) (i + 16777216) + (long) (i + 16777216);
        a[i++] = i;
        a[i--] = a[i] + i++;
        try { a[i++] = a[9]; } catch (IndexOutOfBoundsException e) { note(i); }
        return fields + " " + elements + " " + lengths + " " + statics + " " + mixed + Arrays.toString(a);
    }

    public static void main(String[] args) {
        show(finallyOverrides()); show(finallyKeeps()); show(finallyInLoops());
        for (int[] values : new int[][] {null, {}, {4}, {4, 9}, {4, 9, 0}, {4, 9, 1}}) note(progress(values));
        show("progress");
        for (int n = 1; n <= 4; n++) show(slots(n) + " " + rotate(n) + " " + spilled(n - 1));
        for (int key : new int[] {Integer.MIN_VALUE, -1000, 0, 5, Integer.MAX_VALUE - 1, Integer.MAX_VALUE}) show(sparse(key) + " " + highest(key) + lowest(key));
        for (String key : List.of("Aa", "BB", "C#", "", "\0")) show(colliding(key));
        for (double a : new double[] {Double.NaN, -0.0, 3}) show(order(a, 0) + " " + countWhile(a));

        LanguageFlow shared = new LanguageFlow();
        int[] cells = {1, 2, 3, 4};
        show(rereads(shared, shared, cells, cells, 1));

        int i = args.length + 1;
        i = i++ + i++ * --i; show(i);
        i += i += i = 3; show(i);
        int[] a = {0, 1, 2, 3};
        i = 1; a[i] = i = 3; a[i--] += a[i] + i--; show(Arrays.toString(a) + i);
        int j = i; show(i + (i = 5) + j + (j = i) + (i > 2 ? i++ : j--) + i);
        int[] first = a; a[(a = new int[] {2})[0]] = 9; show(Arrays.toString(first));
        LanguageFlow self = new LanguageFlow();
        show((self.field += wide++ + ++wide) + self.field++ + " " + self.doubles[1]++ + " " + (self.doubles[0] *= self.doubles[1]));
        byte b = (byte) (127 + args.length); b++; char c = 'a'; c *= 1.5; short s = -1; s >>>= 10; i += 100_000; i -= 0.5;
        show(b + " " + (int) c + " " + s + " " + i);
        Integer boxed = 127; Integer old = boxed++; Character letter = 'y'; letter++; show(old + " " + boxed + letter + (true ? 1 : 'a') + (i > 0 ? 'b' : 0) + (i > 0 ? 1 : 2.0));
        show((1L << i) + " " + (1 << (long) i) + " " + (i >>> -1) + " " + Long.MIN_VALUE / (args.length - 1) + " " + (args.length * -0.0 + 0) + " " + (16777217 + args.length == 16777216f));

        try { int[] none = null; none[note(1)] = note(2); } catch (NullPointerException e) { show("null array"); }
        try { LanguageFlow none = null; none.field = note(3); } catch (NullPointerException e) { show("null object"); }
        try { int unused = 1 / args.length; } catch (ArithmeticException e) { show(e.getMessage()); }
        try { int unused = a[5]; } catch (IndexOutOfBoundsException e) { show(e.getMessage()); }
        try { String unused = (String) (Object) a; } catch (ClassCastException e) { show("cast"); }
        try { throw null; } catch (NullPointerException e) { show("threw null"); }
        try { synchronized ((Object) (i > 0 ? null : a)) { note(1); } } catch (NullPointerException e) { show("locked null"); }
        try { Object[] objects = new String[1][]; objects[0] = a; } catch (ArrayStoreException e) { show(e.getMessage()); }
        try { show(new int[note(0)][note(-2)][note(-3)].length); } catch (NegativeArraySizeException e) { show(e.getMessage()); }
        show(Arrays.deepToString(new long[2][1][2]) + Arrays.deepToString(new String[1][2][]) + new byte[0][3].getClass().getName());
        try (Resource one = new Resource(1); Resource none = null; Resource two = new Resource(2)) { throw new Error("body"); }
        catch (Error e) { show(e.getMessage() + Arrays.toString(e.getSuppressed())); }
        try { show(locked(1L << 40, false)); locked(0, true); } catch (IllegalArgumentException e) { show(Thread.holdsLock(LanguageFlow.class)); }

        Object[] mixed = i > 0 ? new Integer[] {1} : new String[] {"s"};
        Object deep = i > 0 ? new int[][] {{1}} : new long[][] {{2}};
        CharSequence text = i > 0 ? new StringBuilder("built") : "plain";
        Number[][] numbers = i > 0 ? new Long[][] {{4L}} : new Double[][] {{5.0}};
        show(mixed[0] + " " + (deep instanceof Object[]) + (deep instanceof Cloneable) + (deep instanceof java.io.Serializable[]) + text.length() + numbers[0][0].intValue());

        String nothing = null, word = "word";
        Object silent = new Object() { public String toString() { return null; } };
        show(nothing + nothing + silent + null + 'c' + 1.0f + 1e10 + -0.0 + true + (byte) -1 + Long.MIN_VALUE + "\u0001\u0002".length() + ("\u0001" + i + "\u0002\ud800").hashCode());
        show((word + "" == word) + " " + ("wo" + "rd" == word) + " " + ((word + "").intern() == word));
        assert note(1) == 0 : "assertions are off";
        show("end");
    }
}
