package java.lang;

import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.Serializable;
import vm.Builtins;

/** An exception. The VM makes some without a constructor, so every field's zero is its usual first value. */
public class Throwable implements Serializable {
    /** JDK 25's {@code Error} asks. */
    static boolean jfrTracing;

    private String detailMessage;
    private Throwable cause;
    private int[] backtrace;
    private StackTraceElement[] stackTrace;
    private Throwable[] suppressed;
    private boolean causeIsFixed;
    private boolean dropsSuppressed;
    private boolean dropsStackTrace;

    public Throwable() {
        fillInStackTrace();
    }

    public Throwable(String message) {
        fillInStackTrace();
        detailMessage = message;
    }

    public Throwable(String message, Throwable cause) {
        this(message, cause, true, true);
    }

    public Throwable(Throwable cause) {
        this(cause == null ? null : cause.toString(), cause, true, true);
    }

    protected Throwable(String message, Throwable cause, boolean keepSuppressed, boolean keepStackTrace) {
        dropsSuppressed = !keepSuppressed;
        dropsStackTrace = !keepStackTrace;
        if (keepStackTrace) {
            fillInStackTrace();
        }
        detailMessage = message;
        setCause(cause);
    }

    public String getMessage() {
        return detailMessage;
    }

    public String getLocalizedMessage() {
        return getMessage();
    }

    public Throwable getCause() {
        return cause;
    }

    final void setCause(Throwable cause) {
        this.cause = cause;
        causeIsFixed = true;
    }

    public synchronized Throwable initCause(Throwable cause) {
        if (causeIsFixed || this.cause != null) {
            throw new IllegalStateException("Can't overwrite cause with " + (cause == null ? "a null" : cause), this);
        }
        if (cause == this) {
            throw new IllegalArgumentException("Self-causation not permitted", this);
        }
        setCause(cause);
        return this;
    }

    @Override
    public String toString() {
        String message = getLocalizedMessage();
        return message == null ? getClass().getName() : getClass().getName() + ": " + message;
    }

    public Throwable fillInStackTrace() {
        if (!dropsStackTrace) {
            backtrace = Builtins.backtrace();
            stackTrace = null;
        }
        return this;
    }

    public StackTraceElement[] getStackTrace() {
        return frames().clone();
    }

    final synchronized StackTraceElement[] frames() {
        if (stackTrace == null) {
            stackTrace = StackTraceElement.decode(backtrace, this);
        }
        return stackTrace;
    }

    public void setStackTrace(StackTraceElement[] frames) {
        StackTraceElement[] copy = frames.clone();
        for (int i = 0; i < copy.length; i++) {
            if (copy[i] == null) {
                throw new NullPointerException("stackTrace[" + i + "]");
            }
        }
        if (!dropsStackTrace) {
            stackTrace = copy;
        }
    }

    public final synchronized void addSuppressed(Throwable other) {
        if (other == this) {
            throw new IllegalArgumentException("Self-suppression not permitted", other);
        }
        if (other == null) {
            throw new NullPointerException("Cannot suppress a null exception.");
        }
        if (!dropsSuppressed) {
            suppressed = append(getSuppressed(), other);
        }
    }

    static Throwable[] append(Throwable[] list, Throwable last) {
        Throwable[] longer = new Throwable[list.length + 1];
        Builtins.arrayCopy(list, 0, longer, 0, list.length);
        longer[list.length] = last;
        return longer;
    }

    public final synchronized Throwable[] getSuppressed() {
        return suppressed == null ? new Throwable[0] : suppressed.clone();
    }

    public void printStackTrace() {
        printStackTrace(System.err);
    }

    public void printStackTrace(PrintStream stream) {
        stream.print(StackTraceText.of(this));
    }

    public void printStackTrace(PrintWriter writer) {
        // Ending on println lets a writer that flushes by line do so.
        String text = StackTraceText.of(this);
        writer.println(text.substring(0, text.length() - 1));
    }
}
