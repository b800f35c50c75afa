package vm.lowering;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import vm.Builtins;
import vm.Memory;

/**
 * An object and an offset that the linker could not follow. The offset is a field's token, a position in an
 * array counted in bytes, or, without an object, an address.
 */
public final class Places {
    private static final int REFERENCE_BYTES = 4;
    private static final VarHandle REFERENCES = MethodHandles.arrayElementVarHandle(Object[].class);
    private static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);
    private static final VarHandle LONGS = MethodHandles.arrayElementVarHandle(long[].class);

    private Places() {}

    public static Object load(Object base, long offset) {
        return offset < 0 ? Fields.load(base, (int) offset) : ((Object[]) base)[(int) (offset / REFERENCE_BYTES)];
    }

    public static void store(Object base, long offset, Object value) {
        if (offset < 0) {
            Fields.store(base, (int) offset, value);
        } else {
            ((Object[]) base)[(int) (offset / REFERENCE_BYTES)] = value;
        }
    }

    public static Object exchange(Object base, long offset, Object expected, Object value) {
        return offset < 0
                ? Fields.exchange(base, (int) offset, expected, value)
                : REFERENCES.compareAndExchange((Object[]) base, (int) (offset / REFERENCE_BYTES), expected, value);
    }

    public static long load(Object base, long offset, int width) {
        if (offset < 0) {
            return Fields.loadBits(base, (int) offset);
        }
        return base instanceof boolean[] flags ? flags[(int) offset] ? 1 : 0 : Memory.load(base, offset, width);
    }

    public static void store(Object base, long offset, long value, int width) {
        if (offset < 0) {
            Fields.storeBits(base, (int) offset, value);
        } else if (base instanceof boolean[] flags) {
            flags[(int) offset] = value != 0;
        } else {
            Memory.store(base, offset, width, value);
        }
    }

    public static long exchange(Object base, long offset, long expected, long value, int width) {
        if (offset < 0) {
            return Fields.exchangeBits(base, (int) offset, expected, value);
        }
        if (base instanceof int[] ints && width == Integer.BYTES) {
            return (int) INTS.compareAndExchange(ints, (int) (offset / width), (int) expected, (int) value);
        }
        if (base instanceof long[] longs && width == Long.BYTES) {
            return (long) LONGS.compareAndExchange(longs, (int) (offset / width), expected, value);
        }
        if (base == null && (offset & width - 1) == 0) {
            return Builtins.addressExchange(offset, width, expected, value);
        }
        // No instruction covers the rest, which is atomic only against other exchanges.
        synchronized (Places.class) {
            long held = load(base, offset, width);
            if ((held ^ expected) << Long.SIZE - Byte.SIZE * width == 0) {
                store(base, offset, value, width);
            }
            return held;
        }
    }

    public static int widthOf(Class<?> type) {
        return type == long.class || type == double.class ? 8
                : type == char.class || type == short.class ? 2
                : type == byte.class || type == boolean.class ? 1 : 4;
    }

    public static Object box(Class<?> type, long bits) {
        if (type == int.class) return (int) bits;
        if (type == long.class) return bits;
        if (type == double.class) return Double.longBitsToDouble(bits);
        if (type == float.class) return Float.intBitsToFloat((int) bits);
        if (type == short.class) return (short) bits;
        if (type == char.class) return (char) bits;
        if (type == byte.class) return (byte) bits;
        return bits != 0;
    }

    public static long unbox(Class<?> type, Object value) {
        if (type == boolean.class) {
            return (Boolean) value ? 1 : 0;
        }
        Number number = value instanceof Character c ? Integer.valueOf(c) : (Number) value;
        if (type == double.class) return Double.doubleToRawLongBits(number.doubleValue());
        if (type == float.class) return Float.floatToRawIntBits(number.floatValue());
        return number.longValue();
    }
}
