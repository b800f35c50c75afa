package jdk.internal.logger;

import java.util.function.Function;

/** What {@code java.util.logging} shares with the JDK's simpler loggers. */
public final class SurrogateLogger {
    private static final String FORMAT_KEY = "java.util.logging.SimpleFormatter.format";

    private SurrogateLogger() {}

    public static String getSimpleFormat(Function<String, String> configuration) {
        String format = System.getProperty(FORMAT_KEY, configuration.apply(FORMAT_KEY));
        try {
            String.format(format, java.time.ZonedDateTime.now(), "", "", "", "", "");
            return format;
        } catch (IllegalArgumentException | NullPointerException unusable) {
            return "%1$tb %1$td, %1$tY %1$tl:%1$tM:%1$tS %1$Tp %2$s%n%4$s: %5$s%6$s%n";
        }
    }

    /** Whether a frame belongs to logging itself. */
    public static boolean isFilteredFrame(StackWalker.StackFrame frame) {
        String name = frame.getClassName();
        return name.startsWith("java.util.logging.") || name.startsWith("sun.util.logging.")
                || name.startsWith("java.lang.System$Logger") || name.startsWith("java.security.AccessController");
    }
}
