package jdk.internal.misc;

/** No thread needs compensating for a blocking call, since virtual threads are real ones here. */
public final class Blocker {
    private Blocker() {}

    public static boolean begin() {
        return false;
    }

    public static boolean begin(boolean blocking) {
        return false;
    }

    public static void end(boolean attempted) {}
}
