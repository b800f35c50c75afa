package java.lang;

import vm.Alias;
import vm.Builtins;
import vm.Hidden;
import vm.Patch;

/** Sends a string's loops to built-ins, and shortens the accessors that an interpreter runs most. */
@Patch("java.lang.String")
final class StringPatch {
    @Alias private byte[] value;
    @Alias private byte coder;
    @Alias private int hash;

    private String self() {
        return (String) (Object) this;
    }

    boolean isLatin1() {
        return coder == 0;
    }

    byte coder() {
        return coder;
    }

    public int length() {
        return value.length >> coder;
    }

    public char charAt(int index) {
        byte[] bytes = value;
        if (coder == 0 && index >= 0 && index < bytes.length) {
            return (char) (bytes[index] & 0xff);
        }
        return wideCharAt(index);
    }

    @Hidden
    private char wideCharAt(int index) {
        return coder == 0 ? StringLatin1.charAt(value, index) : StringUTF16.charAt(value, index);
    }

    public String intern() {
        return Builtins.stringIntern(self());
    }

    @Override
    public int hashCode() {
        int known = hash;
        return known != 0 ? known : (hash = Builtins.stringHash(self()));
    }

    @Override
    public boolean equals(Object other) {
        return this == other || other instanceof String text && Builtins.stringEquals(self(), text);
    }

    public int compareTo(String other) {
        return Builtins.stringCompare(self(), other);
    }

    public String concat(String other) {
        return other.isEmpty() ? self() : Builtins.stringConcat(self(), other);
    }

    public int indexOf(int codePoint) {
        return indexOf(codePoint, 0);
    }

    public int indexOf(int codePoint, int from) {
        if (codePoint < Character.MIN_SUPPLEMENTARY_CODE_POINT || codePoint > Character.MAX_CODE_POINT) {
            return Builtins.stringFindChar(self(), codePoint, from);
        }
        char[] pair = {Character.highSurrogate(codePoint), Character.lowSurrogate(codePoint)};
        return indexOf(new String(pair), from);
    }

    public int indexOf(String part) {
        return Builtins.stringFind(self(), part, 0);
    }

    public int indexOf(String part, int from) {
        return Builtins.stringFind(self(), part, from);
    }

    static int decodeASCII(byte[] bytes, int from, char[] chars, int to, int count) {
        int ascii = Builtins.countAscii(bytes, from, count);
        Builtins.widen(bytes, from, chars, to, ascii);
        return ascii;
    }
}
