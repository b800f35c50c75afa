package java.util;

import vm.Builtins;
import vm.Intrinsics;
import vm.Patch;

/** Fills long arrays by copying, and copies arrays without going through {@code Class}. */
@Patch("java.util.Arrays")
final class ArraysPatch {
    /** Up to here, a loop is quicker than calls to the built-in. */
    private static final int SHORT_RUN = 16;

    public static <T> T[] copyOf(T[] original, int length) {
        @SuppressWarnings("unchecked")
        T[] copy = (T[]) Builtins.arrayNew(Builtins.typeElement(Intrinsics.typeOf(original)), length);
        Builtins.arrayCopy(original, 0, copy, 0, Math.min(original.length, length));
        return copy;
    }

    /** Repeats the first {@link #SHORT_RUN} elements to the end of the array. */
    private static void spread(Object array, int length) {
        for (int filled = SHORT_RUN; filled < length; ) {
            int count = Math.min(filled, length - filled);
            Builtins.arrayCopy(array, 0, array, filled, count);
            filled += count;
        }
    }

    public static void fill(boolean[] array, boolean value) {
        for (int i = 0; i < array.length && i < SHORT_RUN; i++) array[i] = value;
        spread(array, array.length);
    }

    public static void fill(byte[] array, byte value) {
        for (int i = 0; i < array.length && i < SHORT_RUN; i++) array[i] = value;
        spread(array, array.length);
    }

    public static void fill(char[] array, char value) {
        for (int i = 0; i < array.length && i < SHORT_RUN; i++) array[i] = value;
        spread(array, array.length);
    }

    public static void fill(short[] array, short value) {
        for (int i = 0; i < array.length && i < SHORT_RUN; i++) array[i] = value;
        spread(array, array.length);
    }

    public static void fill(int[] array, int value) {
        for (int i = 0; i < array.length && i < SHORT_RUN; i++) array[i] = value;
        spread(array, array.length);
    }

    public static void fill(long[] array, long value) {
        for (int i = 0; i < array.length && i < SHORT_RUN; i++) array[i] = value;
        spread(array, array.length);
    }

    public static void fill(float[] array, float value) {
        for (int i = 0; i < array.length && i < SHORT_RUN; i++) array[i] = value;
        spread(array, array.length);
    }

    public static void fill(double[] array, double value) {
        for (int i = 0; i < array.length && i < SHORT_RUN; i++) array[i] = value;
        spread(array, array.length);
    }

    public static void fill(Object[] array, Object value) {
        for (int i = 0; i < array.length && i < SHORT_RUN; i++) array[i] = value;
        spread(array, array.length);
    }
}
