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
    /** The most that is staged on the heap at once when copying between buffers. */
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

    /** Reads 1 to 8 bytes, little-endian and zero-extended. */
    public static long load(Object base, long offset, int width) {
        if (base == null && Needs.mappedFiles() && windowAt(offset) != null) {
            byte[] bytes = new byte[width];
            copy(null, offset, bytes, ARRAY_START, width);
            return load(bytes, ARRAY_START, width);
        }
        if (base == null) {
            return Builtins.bufferLoad(at(offset), offset & OFFSET_MASK, width);
        }
        long start = offset - ARRAY_START;
        if (base instanceof byte[] bytes) {
            long value = 0;
            for (int i = (int) start + width - 1; i >= (int) start; i--) {
                value = value << 8 | bytes[i] & 0xff;
            }
            return value;
        }
        int index = (int) (start / width);
        if (base instanceof char[] values) return values[index];
        if (base instanceof short[] values) return values[index] & 0xffff;
        if (base instanceof int[] values) return values[index] & OFFSET_MASK;
        if (base instanceof float[] values) return Float.floatToRawIntBits(values[index]) & OFFSET_MASK;
        if (base instanceof long[] values) return values[index];
        return Double.doubleToRawLongBits(((double[]) base)[index]);
    }

    public static void store(Object base, long offset, int width, long value) {
        if (base == null && Needs.mappedFiles() && windowAt(offset) != null) {
            byte[] bytes = new byte[width];
            store(bytes, ARRAY_START, width, value);
            copy(bytes, ARRAY_START, null, offset, width);
            return;
        }
        if (base == null) {
            Builtins.bufferStore(at(offset), offset & OFFSET_MASK, width, value);
            return;
        }
        long start = offset - ARRAY_START;
        if (base instanceof byte[] bytes) {
            for (int i = 0; i < width; i++) {
                bytes[(int) start + i] = (byte) (value >>> 8 * i);
            }
            return;
        }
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

    private static int elementSize(Object base) {
        return base == null || base instanceof byte[] ? 1
                : base instanceof char[] || base instanceof short[] ? 2
                : base instanceof int[] || base instanceof float[] ? 4 : 8;
    }

    /** The ranges may overlap. */
    public static void copy(Object source, long from, Object target, long to, long size) {
        int width = Math.max(elementSize(source), elementSize(target));
        if (source != null && target != null && source.getClass() == target.getClass()) {
            Builtins.arrayCopy(source, (int) ((from - ARRAY_START) / width), target, (int) ((to - ARRAY_START) / width), (int) (size / width));
        } else if (width > 1) {
            for (long done = 0; done < size; done += width) {
                store(target, to + done, width, load(source, from + done, width));
            }
        } else if (target != null && windowAt(from) != null) {
            windowAt(from).read(from & OFFSET_MASK, (byte[]) target, (int) (to - ARRAY_START), (int) size);
        } else if (source != null && windowAt(to) != null) {
            windowAt(to).write(to & OFFSET_MASK, (byte[]) source, (int) (from - ARRAY_START), (int) size);
        } else if (target != null) {
            Builtins.bufferRead(at(from), from & OFFSET_MASK, (byte[]) target, (int) (to - ARRAY_START), (int) size);
        } else if (source != null) {
            Builtins.bufferWrite(at(to), to & OFFSET_MASK, (byte[]) source, (int) (from - ARRAY_START), (int) size);
        } else {
            byte[] chunk = new byte[(int) Math.min(size, CHUNK)];
            for (long done = 0; done < size; done += CHUNK) {
                int count = (int) Math.min(size - done, CHUNK);
                long place = to > from ? size - done - count : done;
                copy(null, from + place, chunk, ARRAY_START, count);
                copy(chunk, ARRAY_START, null, to + place, count);
            }
        }
    }

    /** As {@link #copy}, reversing the bytes of each element. */
    public static void copySwapped(Object source, long from, Object target, long to, long size, int width) {
        for (long done = 0; done < size; done += width) {
            long place = to > from ? size - done - width : done;
            store(target, to + place, width, swap(load(source, from + place, width), width));
        }
    }
}
