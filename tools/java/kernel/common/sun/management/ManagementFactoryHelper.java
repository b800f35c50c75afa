package sun.management;

/** What {@code ThreadInfo} asks about a thread's state, which here is an ordinal of {@code Thread.State}. */
public final class ManagementFactoryHelper {
    private ManagementFactoryHelper() {}

    public static Thread.State toThreadState(int state) { return Thread.State.values()[state]; }
    public static boolean isThreadSuspended(int state) { return false; }
    public static boolean isThreadRunningNative(int state) { return false; }
}
