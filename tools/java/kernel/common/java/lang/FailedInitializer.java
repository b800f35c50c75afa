package java.lang;

import vm.Builtins;
import vm.Hidden;
import vm.Patch;

/** The exception that ended a class's initialiser, which later uses of the class give as their cause. */
final class FailedInitializer {
    private static final String PREFIX = "Could not initialize class ";

    private static FailedInitializer newest;

    private FailedInitializer older;
    private String message;
    private Throwable thrown;
    private String thread;
    private Throwable cause;

    /** The linker has each initialiser outside the JDK call this, and throw the result. */
    @Hidden
    static synchronized Throwable note(Throwable thrown, int type) {
        FailedInitializer failure = new FailedInitializer();
        failure.older = newest;
        failure.message = PREFIX.concat(Builtins.typeName(type));
        failure.thrown = thrown;
        failure.thread = Thread.currentThread().getName();
        newest = failure;
        return thrown;
    }

    static synchronized Throwable causeOf(String message) {
        FailedInitializer failure = newest;
        while (failure != null && !failure.message.equals(message)) {
            failure = failure.older;
        }
        if (failure != null && failure.cause == null) {
            String detail = failure.thrown.getMessage() == null ? "" : ": " + failure.thrown.getMessage();
            failure.cause = new ExceptionInInitializerError(
                    "Exception " + failure.thrown.getClass().getName() + detail + " [in thread \"" + failure.thread + "\"]");
            failure.cause.setStackTrace(failure.thrown.frames());
        }
        return failure == null ? null : failure.cause;
    }

    @Patch("java.lang.NoClassDefFoundError")
    static final class Later extends LinkageError {
        @Override
        public Throwable getCause() {
            return super.getCause() != null || !vm.Needs.initializers() ? super.getCause() : causeOf(getMessage());
        }
    }
}
