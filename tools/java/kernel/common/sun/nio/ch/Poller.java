package sun.nio.ch;

import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import jdk.internal.misc.InnocuousThread;
import vm.Builtins;
import vm.Errors;
import vm.OpenFile;

/**
 * Parks virtual threads until their files are ready. One thread watches them all, and is told only of changes, so a
 * file is registered once and not for each wait. A caller must therefore have just found the file not ready, and
 * must try again on return, which can be early.
 */
public final class Poller {
    // Of the built-in events_watch.
    private static final int ADD = 1;
    private static final int CHANGE = 3;
    private static final int FAILED = 0x8 | 0x10;
    private static final int CHANGES_ONLY = 1 << 31;

    private static final int BATCH = 256;

    private static int set = -1;
    /** By twice a file's number for reading, and the next for writing. Changed under the class's monitor. */
    private static volatile Waiters[] table = new Waiters[0];

    private Poller() {}

    /** The threads that wait for one direction of one file. */
    private static final class Waiters {
        /** There was an event while none waited, perhaps after the last caller's attempt. */
        private boolean isReady;
        private Thread first;
        /** Where the next thread waits. Only streams that several threads share have one. */
        private Waiters more;

        synchronized boolean enter(Thread thread) {
            if (isReady) {
                isReady = false;
                return false;
            }
            Waiters place = this;
            while (place.first != null) {
                place = place.more != null ? place.more : (place.more = new Waiters());
            }
            place.first = thread;
            return true;
        }

        synchronized void leave(Thread thread) {
            for (Waiters place = this; place != null; place = place.more) {
                place.first = place.first == thread ? null : place.first;
            }
        }

        void wake() {
            Thread woken;
            synchronized (this) {
                woken = first;
                first = null;
                isReady = woken == null;
                for (; more != null; more = more.more) {
                    LockSupport.unpark(more.first);
                }
            }
            LockSupport.unpark(woken);
        }
    }

    /** Without a time limit if {@code nanos} is 0. */
    public static void poll(int file, int event, long nanos, BooleanSupplier isOpen) throws IOException {
        int index = index(file, event);
        Waiters waiters = find(index);
        if (waiters == null && (waiters = register(file, index)) == null || !waiters.enter(Thread.currentThread())) {
            return;
        }
        if (isOpen.getAsBoolean()) {
            if (nanos > 0) {
                LockSupport.parkNanos(nanos);
            } else {
                LockSupport.park();
            }
        }
        waiters.leave(Thread.currentThread());
    }

    static void pollSelector(int file, long nanos) throws IOException {
        poll(file, OpenFile.READABLE, nanos, () -> true);
    }

    static void stopPoll(int file, int event) {
        Waiters waiters = find(index(file, event));
        if (waiters != null) {
            waiters.wake();
        }
    }

    static void stopPoll(int file) {
        stopPoll(file, OpenFile.READABLE);
        stopPoll(file, OpenFile.WRITABLE);
    }

    private static int index(int file, int event) {
        return 2 * file + (event == OpenFile.READABLE ? 0 : 1);
    }

    private static Waiters find(int index) {
        Waiters[] current = table;
        return index < current.length ? current[index] : null;
    }

    /** Null if the file has been closed. */
    private static synchronized Waiters register(int file, int index) throws IOException {
        if (set < 0) {
            start();
        }
        if (index >= table.length) {
            table = Arrays.copyOf(table, 4 * file + 2);
        }
        if (table[index] == null) {
            table[index] = new Waiters();
            int events = CHANGES_ONLY | (table[2 * file] != null ? OpenFile.READABLE : 0) | (table[2 * file + 1] != null ? OpenFile.WRITABLE : 0);
            int result = Builtins.eventsWatch(set, ADD, file, events);
            result = result == Errors.EXISTS ? Builtins.eventsWatch(set, CHANGE, file, events) : result;
            if (result < 0) {
                table[index] = null;
                OpenFile.checked(result == Errors.BAD_FILE ? 0 : result);
            }
        }
        return table[index];
    }

    /** The number may already be another file's, whose waiters then register it again. */
    private static void forget(int file) {
        for (int index = 2 * file; index < 2 * file + 2; index++) {
            Waiters waiters = remove(index);
            if (waiters != null) {
                waiters.wake();
            }
        }
    }

    private static synchronized Waiters remove(int index) {
        Waiters waiters = find(index);
        if (waiters != null) {
            table[index] = null;
        }
        return waiters;
    }

    private static void start() throws IOException {
        int opened = (int) OpenFile.checked(Builtins.eventsOpen());
        OpenFile.afterClosing = Poller::forget;
        Thread thread = InnocuousThread.newSystemThread("Poller", () -> serve(opened));
        thread.setDaemon(true);
        thread.start();
        set = opened;
    }

    private static void serve(int set) {
        int[] found = new int[2 * BATCH];
        while (true) {
            int count = Builtins.eventsWait(set, found, 0, BATCH, -1);
            for (int i = 0; i < count; i++) {
                int events = found[2 * i];
                if ((events & (OpenFile.READABLE | FAILED)) != 0) {
                    stopPoll(found[2 * i + 1], OpenFile.READABLE);
                }
                if ((events & (OpenFile.WRITABLE | FAILED)) != 0) {
                    stopPoll(found[2 * i + 1], OpenFile.WRITABLE);
                }
            }
        }
    }
}
