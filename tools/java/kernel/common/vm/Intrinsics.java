package vm;

/** Operations that the linker writes in place of the call. */
public final class Intrinsics {
    private Intrinsics() {}

    public static native int typeOf(Object object);

    /** The argument must be a class literal. */
    public static native int typeId(Class<?> literal);

    public static native int floatToRawIntBits(float value);

    public static native float intBitsToFloat(int bits);

    public static native long doubleToRawLongBits(double value);

    public static native double longBitsToDouble(long bits);

    public static native void acquireFence();

    public static native void releaseFence();

    public static native void fullFence();

    /** Calls the program's own main method. */
    public static native void main(String[] arguments) throws Throwable;

    /** The release of the JDK that the program was linked against, such as 21. */
    public static native int featureVersion();
}
