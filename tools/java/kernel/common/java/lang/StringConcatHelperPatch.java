package java.lang;

import vm.Named;
import vm.Patch;

/** Allocates without {@code Unsafe}. */
@Patch("java.lang.StringConcatHelper")
final class StringConcatHelperPatch {
    @Named("<clinit>")
    static void initialize() {}

    /** The argument holds a length in its low half and a coder in its high half. */
    static byte[] newArray(long lengthAndCoder) {
        return newArray((int) lengthAndCoder << (int) (lengthAndCoder >> 32));
    }

    static byte[] newArray(int length) {
        if (length < 0) {
            throw new OutOfMemoryError("Overflow: String length out of range");
        }
        return new byte[length];
    }
}
