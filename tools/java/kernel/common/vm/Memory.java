package vm;

import java.util.Arrays;
import jdk.internal.misc.Unsafe;

/**
 * Memory as the JDK's buffers name it: a primitive array and a byte offset, or null and an address. An address
 * is a {@link Buffer}'s slot in its high half and an offset in its low half, so every access is checked.
 */
public final class Memory {
    private static final long ARRAY_START = Unsafe.ARRAY_BYTE_BASE_OFFSET;
    private static final long OFFSET_MASK = 0xffff_ffffL;
    /** The most that is staged on the heap at once when copying to or from a window. */
    private static final int CHUNK = 8192;

    /** Slot 0 is never used, so no address is 0. */
    private static volatile Slot[] slots = new Slot[16];
    private static int cursor = 1;
    private static int takenThisPass;

    /** Weak, so that a buffer is released once nothing but its address is left. */
    private static final class Slot {
        @Weak Buffer buffer;
        Window window;
    }

    /** Bytes that have an address but lie elsewhere. */
    public abstract static class Window {
        protected abstract void read(long offset, byte[] bytes, int from, int count);
        protected abstract void write(long offset, byte[] bytes, int from, int count);
        protected abstract void force();
    }

    private Memory() {}

    /** Gives a buffer an address, which is good for as long as the caller keeps the buffer alive. */
    public static synchronized long addressOf(Buffer buffer) {
        while (cursor == slots.length || slots[cursor] != null && slots[cursor].buffer != null) {
            if (cursor < slots.length) {
                cursor++;
            } else if (takenThisPass < slots.length / 2) {
                // Most slots are in use, so another pass would not pay for itself.
                slots = Arrays.copyOf(slots, 2 * slots.length);
            } else {
                cursor = 1;
                takenThisPass = 0;
            }
        }
        Slot slot = new Slot();
        slot.buffer = buffer;
        slots[cursor] = slot;
        takenThisPass++;
        return (long) cursor++ << 32;
    }

    /** The same for a window, whose address is good for as long as its anchor is alive. */
    public static synchronized long addressOf(Buffer anchor, Window window) {
        long address = addressOf(anchor);
        slots[(int) (address >>> 32)].window = window;
        return address;
    }

    private static Window windowAt(long address) {
        return Needs.mappedFiles() ? slots[(int) (address >>> 32)].window : null;
    }

    public static void force(long address) {
        if (windowAt(address) != null) {
            windowAt(address).force();
        }
    }

    private static Buffer at(long address) {
        return slots[(int) (address >>> 32)].buffer;
    }

    private static boolean isWindow(Object base, long offset) {
        return base == null && Needs.mappedFiles() && windowAt(offset) != null;
    }

    /** With {@link #within}, names a place that is in no window as the built-ins do. */
    public static Object holder(Object base, long offset) {
        return base == null ? at(offset) : base;
    }

    public static long within(Object base, long offset) {
        return base == null ? offset & OFFSET_MASK : offset - ARRAY_START;
    }

    /** Reads 1 to 8 bytes, little-endian and zero-extended. Short, so that it is inlined and its width known. */
    public static long load(Object base, long offset, int width) {
        if (base instanceof byte[] bytes) {
            return Builtins.bytesLoad(bytes, (int) (offset - ARRAY_START), width);
        }
        return base == null && !isWindow(null, offset)
                ? Builtins.bufferLoad(at(offset), offset & OFFSET_MASK, width)
                : loadElsewhere(base, offset, width);
    }

    private static long loadElsewhere(Object base, long offset, int width) {
        if (base == null) {
            byte[] bytes = new byte[width];
            copy(null, offset, bytes, ARRAY_START, width);
            return Builtins.bytesLoad(bytes, 0, width);
        }
        long start = offset - ARRAY_START;
        int index = (int) (start / width);
        if (base instanceof char[] values) return values[index];
        if (base instanceof short[] values) return values[index] & 0xffff;
        if (base instanceof int[] values) return values[index] & OFFSET_MASK;
        if (base instanceof float[] values) return Float.floatToRawIntBits(values[index]) & OFFSET_MASK;
        if (base instanceof long[] values) return values[index];
        return Double.doubleToRawLongBits(((double[]) base)[index]);
    }

    public static void store(Object base, long offset, int width, long value) {
        if (base instanceof byte[] bytes) {
            Builtins.bytesStore(bytes, (int) (offset - ARRAY_START), width, value);
        } else if (base == null && !isWindow(null, offset)) {
            Builtins.bufferStore(at(offset), offset & OFFSET_MASK, width, value);
        } else {
            storeElsewhere(base, offset, width, value);
        }
    }

    private static void storeElsewhere(Object base, long offset, int width, long value) {
        if (base == null) {
            byte[] bytes = new byte[width];
            Builtins.bytesStore(bytes, 0, width, value);
            copy(bytes, ARRAY_START, null, offset, width);
            return;
        }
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
        if (size == 0) {
            return;
        }
        if (!isWindow(source, from) && !isWindow(target, to)) {
            Builtins.memoryCopy(holder(source, from), within(source, from), holder(target, to), within(target, to), size, width);
        } else if (width == 1 && target instanceof byte[] bytes) {
            windowAt(from).read(from & OFFSET_MASK, bytes, (int) (to - ARRAY_START), (int) size);
        } else if (width == 1 && source instanceof byte[] bytes) {
            windowAt(to).write(to & OFFSET_MASK, bytes, (int) (from - ARRAY_START), (int) size);
        } else {
            byte[] chunk = new byte[(int) Math.min(size, CHUNK)];
            for (long done = 0; done < size; done += CHUNK) {
                int count = (int) Math.min(size - done, CHUNK);
                long place = to > from ? size - done - count : done;
                copy(source, from + place, chunk, ARRAY_START, count);
                Builtins.memoryCopy(chunk, 0, chunk, 0, count, width);
                copy(chunk, ARRAY_START, target, to + place, count);
            }
        }
    }

    public static void fill(Object base, long offset, long size, byte value) {
        if (isWindow(base, offset)) {
            for (long done = 0; done < size; done++) store(null, offset + done, 1, value);
        } else {
            Builtins.memoryFill(holder(base, offset), within(base, offset), size, 1, value);
        }
    }

    /** The first element that differs, or else the complement of how many are left for the caller to compare. */
    public static int mismatch(Object left, long i, Object right, long j, int count, int scale) {
        if (count == 0 || isWindow(left, i) || isWindow(right, j)) {
            return ~count;
        }
        long size = (long) count << scale;
        return (int) (Builtins.memoryMismatch(holder(left, i), within(left, i), holder(right, j), within(right, j), size) >> scale);
    }
}
