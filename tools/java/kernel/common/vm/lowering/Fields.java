package vm.lowering;

import vm.Hidden;

/**
 * Fields named at run time by the linker's tokens, which are negative. The linker writes these methods as a
 * switch over every token. A primitive travels as its bits, and a static field ignores the holder.
 */
public final class Fields {
    private Fields() {}

    public static native long loadBits(Object holder, int token);

    public static native void storeBits(Object holder, int token, long value);

    public static native long exchangeBits(Object holder, int token, long expected, long value);

    public static native Object load(Object holder, int token);

    public static native void store(Object holder, int token, Object value);

    public static native Object exchange(Object holder, int token, Object expected, Object value);

    @Hidden
    static RuntimeException unknown() {
        return new IllegalArgumentException("No field of this type has this offset");
    }
}
