package vm.lowering;

import vm.Hidden;
import vm.Table;

/** Fields named at run time by the linker's tokens, which are negative. A primitive travels as its bits, and a static field ignores the holder. */
public final class Fields {
    private Fields() {}

    @Table public static long loadBits(Object holder, int token) { throw new Unknown(); }
    @Table public static void storeBits(Object holder, int token, long value) { throw new Unknown(); }
    @Table public static long exchangeBits(Object holder, int token, long expected, long value) { throw new Unknown(); }
    @Table public static Object load(Object holder, int token) { throw new Unknown(); }
    @Table public static void store(Object holder, int token, Object value) { throw new Unknown(); }
    @Table public static Object exchange(Object holder, int token, Object expected, Object value) { throw new Unknown(); }

    public static final class Unknown extends IllegalArgumentException {
        @Hidden
        Unknown() {
            super("No field of this type has this offset");
        }
    }
}
