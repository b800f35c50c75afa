package jdk.internal.util;

import vm.Named;
import vm.Patch;

/** JDK 25 writes digits through {@code Unsafe}; these are plain stores. */
@Patch("jdk.internal.util.DecimalDigits")
final class DecimalDigitsPatch {
    private static void uncheckedPutCharLatin1(byte[] bytes, int index, int unit) {
        bytes[index] = (byte) unit;
    }

    private static void uncheckedPutCharUTF16(byte[] bytes, int index, int unit) {
        bytes[2 * index] = (byte) unit;
        bytes[2 * index + 1] = (byte) (unit >> 8);
    }

    @Named("<clinit>")
    static void initialize() {}

    public static void putPair(char[] chars, int index, int pair) {
        chars[index] = (char) ('0' + pair / 10);
        chars[index + 1] = (char) ('0' + pair % 10);
    }

    public static void uncheckedPutPairLatin1(byte[] bytes, int index, int pair) {
        bytes[index] = (byte) ('0' + pair / 10);
        bytes[index + 1] = (byte) ('0' + pair % 10);
    }

    public static void uncheckedPutPairUTF16(byte[] bytes, int index, int pair) {
        uncheckedPutCharUTF16(bytes, index, '0' + pair / 10);
        uncheckedPutCharUTF16(bytes, index + 1, '0' + pair % 10);
    }
}
