package jdk.internal.logger;

/** Nothing logs before logging is ready. */
public final class BootstrapLogger {
    private BootstrapLogger() {}

    public static void redirectTemporaryLoggers() {}
}
