package jdk.internal.util;

import vm.Builtins;
import vm.Named;
import vm.Patch;

/** Array comparison through a built-in, in place of {@code Unsafe}. */
@Patch("jdk.internal.util.ArraysSupport")
final class ArraysSupportPatch {
    // Buffers pass these to say how wide their elements are.
    public static final int LOG2_ARRAY_CHAR_INDEX_SCALE = 1, LOG2_ARRAY_SHORT_INDEX_SCALE = 1;
    public static final int LOG2_ARRAY_INT_INDEX_SCALE = 2, LOG2_ARRAY_FLOAT_INDEX_SCALE = 2;
    public static final int LOG2_ARRAY_LONG_INDEX_SCALE = 3, LOG2_ARRAY_DOUBLE_INDEX_SCALE = 3;

    @Named("<clinit>")
    static void initialize() {}

    public static int mismatch(boolean[] a, boolean[] b, int count) { return Builtins.arrayMismatch(a, 0, b, 0, count); }
    public static int mismatch(byte[] a, byte[] b, int count) { return Builtins.arrayMismatch(a, 0, b, 0, count); }
    public static int mismatch(char[] a, char[] b, int count) { return Builtins.arrayMismatch(a, 0, b, 0, count); }
    public static int mismatch(short[] a, short[] b, int count) { return Builtins.arrayMismatch(a, 0, b, 0, count); }
    public static int mismatch(int[] a, int[] b, int count) { return Builtins.arrayMismatch(a, 0, b, 0, count); }
    public static int mismatch(long[] a, long[] b, int count) { return Builtins.arrayMismatch(a, 0, b, 0, count); }

    public static int mismatch(boolean[] a, int i, boolean[] b, int j, int count) { return Builtins.arrayMismatch(a, i, b, j, count); }
    public static int mismatch(byte[] a, int i, byte[] b, int j, int count) { return Builtins.arrayMismatch(a, i, b, j, count); }
    public static int mismatch(char[] a, int i, char[] b, int j, int count) { return Builtins.arrayMismatch(a, i, b, j, count); }
    public static int mismatch(short[] a, int i, short[] b, int j, int count) { return Builtins.arrayMismatch(a, i, b, j, count); }
    public static int mismatch(int[] a, int i, int[] b, int j, int count) { return Builtins.arrayMismatch(a, i, b, j, count); }
    public static int mismatch(long[] a, int i, long[] b, int j, int count) { return Builtins.arrayMismatch(a, i, b, j, count); }

    public static int vectorizedMismatch(Object a, long i, Object b, long j, int count, int scale) { return vm.Memory.mismatch(a, i, b, j, count, scale); }

    // All NaNs count as one value, so these two go on where only the bits of NaNs differ.

    public static int mismatch(float[] a, int i, float[] b, int j, int count) {
        for (int k = 0; k < count; k++) {
            int same = Builtins.arrayMismatch(a, i + k, b, j + k, count - k);
            if (same < 0) break;
            k += same;
            if (!Float.isNaN(a[i + k]) || !Float.isNaN(b[j + k])) return k;
        }
        return -1;
    }

    public static int mismatch(double[] a, int i, double[] b, int j, int count) {
        for (int k = 0; k < count; k++) {
            int same = Builtins.arrayMismatch(a, i + k, b, j + k, count - k);
            if (same < 0) break;
            k += same;
            if (!Double.isNaN(a[i + k]) || !Double.isNaN(b[j + k])) return k;
        }
        return -1;
    }

    public static int utf16hashCode(int hash, byte[] bytes, int start, int count) {
        for (int i = 2 * start; i < 2 * (start + count); i += 2) {
            hash = 31 * hash + (bytes[i] & 0xff | (bytes[i + 1] & 0xff) << 8);
        }
        return hash;
    }
}
