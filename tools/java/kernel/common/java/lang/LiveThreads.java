package java.lang;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The started threads that have not ended. The program ends with the last one that is no daemon. */
public final class LiveThreads {
    private static Thread newest;
    /** Threads that keep the program running, less one for the main thread, which is never started. */
    private static int extraUserThreads;
    private static int exitStatus;
    private static int count;
    private static int peak;
    private static long startedCount;

    private LiveThreads() {}

    static synchronized void add(Thread thread, boolean started) {
        thread.older = newest;
        if (newest != null) {
            newest.newer = thread;
        }
        newest = thread;
        peak = Math.max(peak, ++count);
        startedCount++;
        if (started && !thread.isDaemon()) {
            extraUserThreads++;
        }
    }

    static synchronized void remove(Thread thread) {
        if (thread.older != null) {
            thread.older.newer = thread.newer;
        }
        if (thread.newer != null) {
            thread.newer.older = thread.older;
        } else {
            newest = thread.older;
        }
        count--;
        thread.older = null;
        thread.newer = null;
    }

    static void mainFailed() {
        exitStatus = 1;
    }

    static void userThreadEnded() {
        synchronized (LiveThreads.class) {
            if (extraUserThreads-- != 0) {
                return;
            }
        }
        Shutdown.tryExit(exitStatus);
    }

    public static synchronized int peak(boolean resets) {
        return peak = resets ? count : peak;
    }

    public static synchronized long startedCount() {
        return startedCount;
    }

    public static List<Thread> all() {
        // The main thread is listed only once it has its object.
        Thread.currentThread();
        return within(ThreadGroup.MAIN.getParent());
    }

    /** Oldest first. */
    static synchronized List<Thread> within(ThreadGroup group) {
        List<Thread> found = new ArrayList<>();
        for (Thread thread = newest; thread != null; thread = thread.older) {
            if (group.parentOf(thread.getThreadGroup())) {
                found.add(thread);
            }
        }
        Collections.reverse(found);
        return found;
    }
}
