package java.lang;

import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.Serializable;
import vm.Builtins;
import vm.Hidden;

/** An exception. The VM makes some without a constructor, so every field's zero is its usual first value. */
public class Throwable implements Serializable {
    private static final long serialVersionUID = -3042686055658047285L;

    /** JDK 25's {@code Error} asks. */
    static boolean jfrTracing;

    private String detailMessage;
    private Throwable cause;
    private transient int[] backtrace;
    private StackTraceElement[] stackTrace;
    private Throwable[] suppressed;
    private transient boolean causeIsFixed;
    private transient boolean dropsSuppressed;
    private transient boolean dropsStackTrace;

    public Throwable() {
        fillIn();
    }

    public Throwable(String message) {
        fillIn();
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
        fillIn();
        detailMessage = message;
        setCause(cause);
    }

    /** The VM records a trace for what is thrown without one, so an exception that declines it gets an empty one. */
    @Hidden
    private void fillIn() {
        if (!dropsStackTrace) {
            fillInStackTrace();
        }
        if (backtrace == null) {
            backtrace = new int[0];
        }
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

    private void writeObject(java.io.ObjectOutputStream stream) throws java.io.IOException {
        frames();
        stream.defaultWriteObject();
    }

    /** HotSpot writes an exception without a cause as its own cause. */
    private void readObject(java.io.ObjectInputStream stream) throws java.io.IOException, ClassNotFoundException {
        stream.defaultReadObject();
        cause = cause == this ? null : cause;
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
