package java.lang;

import vm.Builtins;
import vm.Named;
import vm.Patch;

/** Two-byte text, which this VM keeps little-endian on every machine. */
@Patch("java.lang.StringUTF16")
final class StringUTF16Patch {
    @Named("<clinit>")
    static void initialize() {}

    static char getChar(byte[] bytes, int index) {
        return (char) (bytes[2 * index] & 0xff | bytes[2 * index + 1] << 8);
    }

    static void putChar(byte[] bytes, int index, int unit) {
        bytes[2 * index] = (byte) unit;
        bytes[2 * index + 1] = (byte) (unit >> 8);
    }

    public static void getChars(byte[] bytes, int start, int end, char[] chars, int to) {
        if (start < end) {
            Builtins.memoryCopy(bytes, 2L * start, chars, 2L * to, 2L * (end - start), 1);
        }
    }

    public static byte[] toBytes(char[] chars, int start, int count) {
        byte[] bytes = StringUTF16.newBytesFor(count);
        Builtins.memoryCopy(chars, 2L * start, bytes, 0, bytes.length, 1);
        return bytes;
    }

    /** Keeps the low byte of each character. The JDK finds it by a field that its initialiser would set. */
    public static void getBytes(byte[] bytes, int start, int end, byte[] target, int to) {
        for (int index = start; index < end; index++) {
            target[to++] = bytes[2 * index];
        }
    }

    /** How many were copied. Every JDK takes a result other than {@code count} to mean that one did not fit. */
    public static int compress(char[] chars, int from, byte[] bytes, int to, int count) {
        return Builtins.narrow(chars, from, bytes, to, count, 0xff);
    }
}
