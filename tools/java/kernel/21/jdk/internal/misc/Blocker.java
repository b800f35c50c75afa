package jdk.internal.misc;

/** No thread needs compensating for a blocking call, since virtual threads are real ones here. */
public final class Blocker {
    private Blocker() {}

    public static long begin() {
        return -1;
    }

    public static long begin(boolean blocking) {
        return -1;
    }

    public static void end(long token) {}
}
