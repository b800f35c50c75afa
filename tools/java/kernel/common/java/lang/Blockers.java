package java.lang;

import sun.nio.ch.Interruptible;

/** Passes a thread's interrupt on to the channel or selector that it is blocked on. */
final class Blockers {
    private Blockers() {}

    /** Null ends the blocking, and then waits for an interrupt that is being passed on. */
    static void set(Thread thread, Interruptible blocker) {
        Interruptible previous = thread.blocker;
        if (previous == null) {
            thread.blocker = blocker;
            return;
        }
        synchronized (previous) {
            thread.blocker = blocker;
        }
    }

    /** Comes after setting the flag, which a thread reads after setting its blocker. */
    static void interrupt(Thread thread) {
        Interruptible blocker = thread.blocker;
        if (blocker == null) {
            return;
        }
        synchronized (blocker) {
            if (thread.blocker != blocker) {
                return;
            }
            blocker.interrupt(thread);
        }
        blocker.postInterrupt();
    }
}
