package java.lang.ref;

import vm.Builtins;

/**
 * Where cleared references go. Whoever polls a queue delivers them, so a thread is needed only once a program
 * waits on one.
 */
public class ReferenceQueue<T> {
    private static Thread handler;

    private final Object lock = new Object();
    private volatile Reference<?> head;

    public ReferenceQueue() {}

    static void deliverCleared() {
        for (Object cleared; (cleared = Builtins.nextCleared(false)) != null; ) {
            deliver(cleared);
        }
    }

    private static void deliver(Object cleared) {
        if (cleared instanceof Reference<?> reference) {
            reference.moveToQueue();
        }
    }

    private static synchronized void startHandler() {
        if (handler == null) {
            Runnable forever = () -> {
                while (true) {
                    deliver(Builtins.nextCleared(true));
                }
            };
            handler = Cleaner.startDaemon(forever, "Reference Handler");
        }
    }

    boolean add(Reference<?> reference) {
        synchronized (lock) {
            if (reference.queue == null) {
                return false;
            }
            reference.queue = null;
            reference.enqueued = true;
            reference.next = head;
            head = reference;
            lock.notifyAll();
            return true;
        }
    }

    @SuppressWarnings("unchecked")
    private Reference<? extends T> take() {
        synchronized (lock) {
            Reference<?> taken = head;
            if (taken != null) {
                head = taken.next;
                taken.next = null;
                taken.enqueued = false;
            }
            return (Reference<? extends T>) taken;
        }
    }

    public Reference<? extends T> poll() {
        deliverCleared();
        return head == null ? null : take();
    }

    public Reference<? extends T> remove() throws InterruptedException {
        return remove(0);
    }

    public Reference<? extends T> remove(long millis) throws InterruptedException {
        if (millis < 0) {
            throw new IllegalArgumentException("Negative timeout value");
        }
        startHandler();
        long start = System.nanoTime();
        synchronized (lock) {
            while (head == null) {
                long left = millis - (System.nanoTime() - start) / 1_000_000;
                if (millis != 0 && left <= 0) {
                    break;
                }
                lock.wait(millis == 0 ? 0 : left);
            }
            return take();
        }
    }
}
