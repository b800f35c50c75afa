package vm;

/** Linux's error numbers, negated as the built-ins give them. */
public final class Errors {
    public static final int NO_ENTRY = -2;
    public static final int INTERRUPTED = -4;
    public static final int BAD_FILE = -9;
    public static final int AGAIN = -11;
    public static final int ACCESS = -13;
    public static final int EXISTS = -17;
    public static final int TOO_MANY_OPEN = -24;
    public static final int PROTOCOL = -71;
    public static final int ADDRESS_IN_USE = -98;
    public static final int ADDRESS_NOT_AVAILABLE = -99;
    public static final int ABORTED = -103;
    public static final int RESET = -104;
    public static final int NOT_CONNECTED = -107;
    public static final int TIMED_OUT = -110;
    public static final int REFUSED = -111;
    public static final int HOST_UNREACHABLE = -113;
    public static final int IN_PROGRESS = -115;

    private Errors() {}
}
