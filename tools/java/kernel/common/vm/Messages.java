package vm;

/** What the linker calls in place of {@code String.format} for the JDK's own messages. */
public final class Messages {
    private Messages() {}

    /** The format has no specifier but {@code %s}, {@code %d} and, for an {@code int}, {@code %X}. */
    public static String format(String format, Object[] arguments) {
        StringBuilder text = new StringBuilder();
        int start = 0;
        for (int next = 0, mark; (mark = format.indexOf('%', start)) >= 0; start = mark + 2, next++) {
            text.append(format.substring(start, mark));
            if (format.charAt(mark + 1) == 'X' && arguments[next] instanceof Integer value) {
                for (int shift = (31 - Integer.numberOfLeadingZeros(value | 1)) & ~3; shift >= 0; shift -= 4) {
                    text.append("0123456789ABCDEF".charAt(value >>> shift & 15));
                }
            } else {
                text.append(arguments[next]);
            }
        }
        return text.append(format.substring(start)).toString();
    }
}
