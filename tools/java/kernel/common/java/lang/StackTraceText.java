package java.lang;

/** Lays out an exception with its causes and those it suppressed, as {@code printStackTrace} shows them. */
final class StackTraceText {
    private final StringBuilder text = new StringBuilder();
    private Throwable[] shown = new Throwable[0];

    static String of(Throwable thrown) {
        StackTraceText trace = new StackTraceText();
        trace.add(thrown, "", "", new StackTraceElement[0]);
        return trace.text.toString();
    }

    private void add(Throwable thrown, String indent, String caption, StackTraceElement[] outer) {
        text.append(indent).append(caption);
        for (Throwable earlier : shown) {
            if (earlier == thrown) {
                text.append("[CIRCULAR REFERENCE: ").append(thrown).append("]\n");
                return;
            }
        }
        shown = Throwable.append(shown, thrown);
        text.append(thrown).append('\n');

        StackTraceElement[] frames = thrown.frames();
        int shared = 0;
        while (shared < frames.length && shared < outer.length
                && frames[frames.length - 1 - shared].equals(outer[outer.length - 1 - shared])) {
            shared++;
        }
        for (int i = 0; i < frames.length - shared; i++) {
            text.append(indent).append("\tat ").append(frames[i]).append('\n');
        }
        if (shared > 0) {
            text.append(indent).append("\t... ").append(shared).append(" more\n");
        }
        for (Throwable suppressed : thrown.getSuppressed()) {
            add(suppressed, indent.concat("\t"), "Suppressed: ", frames);
        }
        Throwable cause = thrown.getCause();
        if (cause != null) {
            add(cause, indent, "Caused by: ", frames);
        }
    }
}
