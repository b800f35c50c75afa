package java.lang.ref;

import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadFactory;

/** Runs an action once its object has been collected, on a thread that starts with the first registration. */
public final class Cleaner {
    public interface Cleanable {
        void clean();
    }

    private final ReferenceQueue<Object> queue = new ReferenceQueue<>();
    private final Set<Registration> pending = new HashSet<>();
    private Thread thread;

    private Cleaner() {}

    public static Cleaner create() {
        return new Cleaner();
    }

    public static Cleaner create(ThreadFactory factory) {
        Cleaner cleaner = new Cleaner();
        cleaner.thread = factory.newThread(cleaner::serve);
        cleaner.thread.setDaemon(true);
        cleaner.thread.start();
        return cleaner;
    }

    /** Starts a thread of the runtime's own, outside the program's thread group. */
    static Thread startDaemon(Runnable task, String name) {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group != null && group.getParent() != null) {
            group = group.getParent();
        }
        Thread daemon = new Thread(group, task, name, 0, false);
        daemon.setDaemon(true);
        daemon.start();
        return daemon;
    }

    public synchronized Cleanable register(Object object, Runnable action) {
        Registration registration = new Registration(Objects.requireNonNull(object, "obj"), Objects.requireNonNull(action, "action"));
        pending.add(registration);
        if (thread == null) {
            thread = startDaemon(this::serve, "Cleaner");
        }
        return registration;
    }

    private synchronized boolean claim(Registration registration) {
        return pending.remove(registration);
    }

    private void serve() {
        while (true) {
            try {
                ((Cleanable) queue.remove()).clean();
            } catch (Throwable ignored) {
                // One action's failure must not stop the others, and there is nobody to tell.
            }
        }
    }

    private final class Registration extends PhantomReference<Object> implements Cleanable {
        private final Runnable action;

        Registration(Object object, Runnable action) {
            super(object, Cleaner.this.queue);
            this.action = action;
        }

        @Override
        public void clean() {
            if (claim(this)) {
                clear();
                action.run();
            }
        }
    }
}
