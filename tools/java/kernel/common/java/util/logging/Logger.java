package java.util.logging;

import java.text.MessageFormat;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import vm.Hidden;

/** Logging as the JDK configures it by default: INFO and above, to standard error. There are no handlers. */
public class Logger {
    public static final String GLOBAL_LOGGER_NAME = "global";

    private static final Map<String, Logger> NAMED = new HashMap<>();

    private final String name;
    private volatile Level level;
    private volatile boolean reachesConsole = true;

    private Logger(String name) {
        this.name = name;
    }

    public static synchronized Logger getLogger(String name) {
        NAMED.putIfAbsent(name, new Logger(Objects.requireNonNull(name)));
        return NAMED.get(name);
    }

    public static Logger getGlobal() { return getLogger(GLOBAL_LOGGER_NAME); }
    public static Logger getAnonymousLogger() { return new Logger(null); }
    public String getName() { return name; }
    public Level getLevel() { return level; }
    public void setLevel(Level level) { this.level = level; }
    public void setUseParentHandlers(boolean use) { reachesConsole = use; }

    private Logger parent() {
        return "".equals(name) ? null : getLogger(name == null ? "" : name.substring(0, Math.max(name.lastIndexOf('.'), 0)));
    }

    public boolean isLoggable(Level asked) {
        Level own = level != null ? level : parent() == null ? Level.INFO : null;
        return own == null ? parent().isLoggable(asked) : own != Level.OFF && asked.intValue() >= own.intValue();
    }

    @Hidden
    public void log(Level level, Throwable thrown, Supplier<String> message) {
        if (isLoggable(level) && reachesConsole && level.intValue() >= Level.INFO.intValue()) {
            StackTraceElement caller = new Throwable().getStackTrace()[0];
            synchronized (System.err) {
                System.err.println(now() + " " + caller.getClassName() + " " + caller.getMethodName() + "\n" + level + ": " + message.get());
                if (thrown != null) {
                    thrown.printStackTrace();
                    System.err.println();
                }
            }
        }
    }

    /** Written out, since a date format would link the locale data into every library that might log. */
    private static String now() {
        LocalDateTime now = LocalDateTime.now();
        String month = now.getMonth().name();
        return month.charAt(0) + month.substring(1, 3).toLowerCase() + " " + pair(now.getDayOfMonth()) + ", " + now.getYear() + " "
                + ((now.getHour() + 11) % 12 + 1) + ":" + pair(now.getMinute()) + ":" + pair(now.getSecond()) + (now.getHour() < 12 ? " AM" : " PM");
    }

    private static String pair(int value) {
        return (value < 10 ? "0" : "") + value;
    }

    @Hidden public void log(Level level, Supplier<String> message) { log(level, (Throwable) null, message); }
    @Hidden public void log(Level level, String message) { log(level, () -> message); }
    @Hidden public void log(Level level, String message, Throwable thrown) { log(level, thrown, () -> message); }
    @Hidden public void log(Level level, String format, Object argument) { log(level, format, new Object[] {argument}); }
    @Hidden public void log(Level level, String format, Object[] arguments) { log(level, () -> MessageFormat.format(format, arguments)); }

    @Hidden public void severe(String message) { log(Level.SEVERE, message); }
    @Hidden public void warning(String message) { log(Level.WARNING, message); }
    @Hidden public void info(String message) { log(Level.INFO, message); }
    @Hidden public void severe(Supplier<String> message) { log(Level.SEVERE, message); }
    @Hidden public void warning(Supplier<String> message) { log(Level.WARNING, message); }
    @Hidden public void info(Supplier<String> message) { log(Level.INFO, message); }

    // The console shows none of these, whatever the logger's level.
    public void config(String message) {}
    public void fine(String message) {}
    public void finer(String message) {}
    public void finest(String message) {}
    public void fine(Supplier<String> message) {}
    public void finer(Supplier<String> message) {}
    public void finest(Supplier<String> message) {}
    public void entering(String type, String method) {}
    public void exiting(String type, String method) {}
}
