package java.util;

import vm.Builtins;
import vm.Intrinsics;
import vm.Patch;

/** Fills long arrays in bulk, and copies arrays without going through {@code Class}. */
@Patch("java.util.Arrays")
final class ArraysPatch {
    /** Up to here, a loop is quicker than calls to the built-in. */
    private static final int SHORT_RUN = 32;

    public static <T> T[] copyOf(T[] original, int length) {
        @SuppressWarnings("unchecked")
        T[] copy = (T[]) Builtins.arrayNew(Builtins.typeElement(Intrinsics.typeOf(original)), length);
        Builtins.arrayCopy(original, 0, copy, 0, Math.min(original.length, length));
        return copy;
    }

    private static void fillBits(Object array, long from, long to, int width, long bits) {
        Builtins.memoryFill(array, from * width, (to - from) * width, width, bits);
    }

    public static void fill(boolean[] array, int from, int to, boolean value) {
        Arrays.rangeCheck(array.length, from, to);
        if (to - from > SHORT_RUN) fillBits(array, from, to, 1, value ? 1 : 0);
        else for (int i = from; i < to; i++) array[i] = value;
    }

    public static void fill(byte[] array, int from, int to, byte value) {
        Arrays.rangeCheck(array.length, from, to);
        if (to - from > SHORT_RUN) fillBits(array, from, to, 1, value);
        else for (int i = from; i < to; i++) array[i] = value;
    }

    public static void fill(char[] array, int from, int to, char value) {
        Arrays.rangeCheck(array.length, from, to);
        if (to - from > SHORT_RUN) fillBits(array, from, to, 2, value);
        else for (int i = from; i < to; i++) array[i] = value;
    }

    public static void fill(short[] array, int from, int to, short value) {
        Arrays.rangeCheck(array.length, from, to);
        if (to - from > SHORT_RUN) fillBits(array, from, to, 2, value);
        else for (int i = from; i < to; i++) array[i] = value;
    }

    public static void fill(int[] array, int from, int to, int value) {
        Arrays.rangeCheck(array.length, from, to);
        if (to - from > SHORT_RUN) fillBits(array, from, to, 4, value);
        else for (int i = from; i < to; i++) array[i] = value;
    }

    public static void fill(long[] array, int from, int to, long value) {
        Arrays.rangeCheck(array.length, from, to);
        if (to - from > SHORT_RUN) fillBits(array, from, to, 8, value);
        else for (int i = from; i < to; i++) array[i] = value;
    }

    public static void fill(float[] array, int from, int to, float value) {
        Arrays.rangeCheck(array.length, from, to);
        if (to - from > SHORT_RUN) fillBits(array, from, to, 4, Float.floatToRawIntBits(value));
        else for (int i = from; i < to; i++) array[i] = value;
    }

    public static void fill(double[] array, int from, int to, double value) {
        Arrays.rangeCheck(array.length, from, to);
        if (to - from > SHORT_RUN) fillBits(array, from, to, 8, Double.doubleToRawLongBits(value));
        else for (int i = from; i < to; i++) array[i] = value;
    }

    /** Stores the first few, and then doubles what is filled. */
    public static void fill(Object[] array, int from, int to, Object value) {
        Arrays.rangeCheck(array.length, from, to);
        int filled = Math.min(to - from, SHORT_RUN);
        for (int i = from; i < from + filled; i++) array[i] = value;
        while (filled < to - from) {
            int count = Math.min(filled, to - from - filled);
            Builtins.arrayCopy(array, from, array, from + filled, count);
            filled += count;
        }
    }

    public static void fill(boolean[] array, boolean value) { fill(array, 0, array.length, value); }
    public static void fill(byte[] array, byte value) { fill(array, 0, array.length, value); }
    public static void fill(char[] array, char value) { fill(array, 0, array.length, value); }
    public static void fill(short[] array, short value) { fill(array, 0, array.length, value); }
    public static void fill(int[] array, int value) { fill(array, 0, array.length, value); }
    public static void fill(long[] array, long value) { fill(array, 0, array.length, value); }
    public static void fill(float[] array, float value) { fill(array, 0, array.length, value); }
    public static void fill(double[] array, double value) { fill(array, 0, array.length, value); }
    public static void fill(Object[] array, Object value) { fill(array, 0, array.length, value); }
}
