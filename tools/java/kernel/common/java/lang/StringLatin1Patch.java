package java.lang;

import vm.Builtins;
import vm.Patch;

/** Bulk operations on one-byte text. */
@Patch("java.lang.StringLatin1")
final class StringLatin1Patch {
    public static void inflate(byte[] bytes, int from, char[] chars, int to, int count) {
        Builtins.widen(bytes, from, chars, to, count);
    }

    public static String newString(byte[] bytes, int start, int count) {
        if (count == 0) {
            return "";
        }
        byte[] copy = new byte[count];
        Builtins.arrayCopy(bytes, start, copy, 0, count);
        return new String(copy, String.LATIN1);
    }
}
