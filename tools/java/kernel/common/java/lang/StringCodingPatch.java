package java.lang;

import vm.Builtins;
import vm.Patch;

/** The scans that let ASCII text skip a charset's coder. */
@Patch("java.lang.StringCoding")
final class StringCodingPatch {
    public static boolean hasNegatives(byte[] bytes, int start, int count) {
        return Builtins.countAscii(bytes, start, count) != count;
    }

    public static int countPositives(byte[] bytes, int start, int count) {
        return Builtins.countAscii(bytes, start, count);
    }

    public static int implEncodeAsciiArray(char[] chars, int from, byte[] bytes, int to, int count) {
        return Builtins.narrow(chars, from, bytes, to, count, 0x7f);
    }
}
