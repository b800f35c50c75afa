package vm;

import jdk.internal.misc.Unsafe;

/**
 * Memory as the JDK's buffers name it: a primitive array and a byte offset, or null and an address. The VM checks
 * every access.
 */
public final class Memory {
    private static final long ARRAY_START = Unsafe.ARRAY_BYTE_BASE_OFFSET;
    private static final long INT_MASK = 0xffff_ffffL;

    private Memory() {}

    /** The offset as the built-ins count it. */
    public static long within(Object base, long offset) {
        return base == null ? offset : offset - ARRAY_START;
    }

    /** Reads 1 to 8 bytes, little-endian and zero-extended. Short, so that it is inlined and its width known. */
    public static long load(Object base, long offset, int width) {
        if (base == null) {
            return Builtins.addressLoad(offset, width);
        }
        return base instanceof byte[] bytes
                ? Builtins.bytesLoad(bytes, (int) (offset - ARRAY_START), width)
                : loadElement(base, offset, width);
    }

    private static long loadElement(Object base, long offset, int width) {
        long start = offset - ARRAY_START;
        int index = (int) (start / width);
        if (base instanceof char[] values) return values[index];
        if (base instanceof short[] values) return values[index] & 0xffff;
        if (base instanceof int[] values) return values[index] & INT_MASK;
        if (base instanceof float[] values) return Float.floatToRawIntBits(values[index]) & INT_MASK;
        if (base instanceof long[] values) return values[index];
        return Double.doubleToRawLongBits(((double[]) base)[index]);
    }

    public static void store(Object base, long offset, int width, long value) {
        if (base == null) {
            Builtins.addressStore(offset, width, value);
        } else if (base instanceof byte[] bytes) {
            Builtins.bytesStore(bytes, (int) (offset - ARRAY_START), width, value);
        } else {
            storeElement(base, offset, width, value);
        }
    }

    private static void storeElement(Object base, long offset, int width, long value) {
        long start = offset - ARRAY_START;
        int index = (int) (start / width);
        if (base instanceof char[] values) values[index] = (char) value;
        else if (base instanceof short[] values) values[index] = (short) value;
        else if (base instanceof int[] values) values[index] = (int) value;
        else if (base instanceof float[] values) values[index] = Float.intBitsToFloat((int) value);
        else if (base instanceof long[] values) values[index] = value;
        else ((double[]) base)[index] = Double.longBitsToDouble(value);
    }

    /** Reverses the low {@code width} bytes. */
    public static long swap(long value, int width) {
        return Long.reverseBytes(value) >>> 64 - 8 * width;
    }

    /** The ranges may overlap. */
    public static void copy(Object source, long from, Object target, long to, long size) {
        copySwapped(source, from, target, to, size, 1);
    }

    /** As {@link #copy}, reversing the bytes of each element. */
    public static void copySwapped(Object source, long from, Object target, long to, long size, int width) {
        if (size != 0) {
            Builtins.memoryCopy(source, within(source, from), target, within(target, to), size, width);
        }
    }

    public static void fill(Object base, long offset, long size, byte value) {
        Builtins.memoryFill(base, within(base, offset), size, 1, value);
    }

    /** The first element that differs, or else the complement of how many are left for the caller to compare. */
    public static int mismatch(Object left, long i, Object right, long j, int count, int scale) {
        long size = (long) count << scale;
        return size == 0 ? ~0 : (int) (Builtins.memoryMismatch(left, within(left, i), right, within(right, j), size) >> scale);
    }
}
