package vm;

/** What the linker calls in place of {@code String.format} for the JDK's own messages. */
public final class Messages {
    private Messages() {}

    /** The format has no specifier but {@code %s} and {@code %d}. */
    public static String format(String format, Object[] arguments) {
        StringBuilder text = new StringBuilder();
        int start = 0;
        for (int next = 0, mark; (mark = format.indexOf('%', start)) >= 0; start = mark + 2) {
            text.append(format.substring(start, mark)).append(arguments[next++]);
        }
        return text.append(format.substring(start)).toString();
    }
}
