package java.lang;

import java.lang.Thread.UncaughtExceptionHandler;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import vm.Builtins;

/** What {@code Thread.ofPlatform()} and {@code Thread.ofVirtual()} give. */
abstract class ThreadBuilder<Self> implements ThreadFactory, Cloneable {
    private String name;
    /** The number to put after the next thread's name; negative for none. */
    private long counter = -1;
    private boolean inheritLocals = true;
    private UncaughtExceptionHandler handler;

    abstract Self self();

    abstract String defaultName();

    abstract Thread create(Runnable task, String name, boolean inheritLocals);

    final Self named(String name, long counter) {
        this.name = Objects.requireNonNull(name);
        this.counter = counter;
        return self();
    }

    final Self numbered(String prefix, long start) {
        if (start < 0) {
            throw new IllegalArgumentException("'start' is negative");
        }
        return named(prefix, start);
    }

    final Self inheriting(boolean inherit) {
        inheritLocals = inherit;
        return self();
    }

    final Self handledBy(UncaughtExceptionHandler handler) {
        this.handler = Objects.requireNonNull(handler);
        return self();
    }

    @Override
    public synchronized Thread newThread(Runnable task) {
        String chosen = name == null ? defaultName() : counter < 0 ? name : name + counter++;
        Thread thread = create(Objects.requireNonNull(task), chosen, inheritLocals);
        thread.setUncaughtExceptionHandler(handler);
        return thread;
    }

    public Thread unstarted(Runnable task) {
        return newThread(task);
    }

    public Thread start(Runnable task) {
        Thread thread = newThread(task);
        thread.start();
        return thread;
    }

    public ThreadFactory factory() {
        return (ThreadFactory) Builtins.clone(this);
    }

    static final class Platform extends ThreadBuilder<Platform> implements Thread.Builder.OfPlatform {
        private ThreadGroup group;
        private long stackSize;
        private Boolean daemon;
        private int priority;

        Platform self() { return this; }
        String defaultName() { return Thread.nextName(); }
        public Platform name(String name) { return named(name, -1); }
        public Platform name(String prefix, long start) { return numbered(prefix, start); }
        public Platform inheritInheritableThreadLocals(boolean inherit) { return inheriting(inherit); }
        public Platform uncaughtExceptionHandler(UncaughtExceptionHandler handler) { return handledBy(handler); }
        public Platform group(ThreadGroup group) { this.group = group; return this; }
        public Platform daemon() { return daemon(true); }
        public Platform daemon(boolean daemon) { this.daemon = daemon; return this; }
        public Platform priority(int priority) { this.priority = priority; return this; }
        public Platform stackSize(long stackSize) { this.stackSize = stackSize; return this; }

        Thread create(Runnable task, String name, boolean inheritLocals) {
            Thread thread = new Thread(group, task, name, stackSize, inheritLocals);
            if (daemon != null) {
                thread.setDaemon(daemon);
            }
            if (priority != 0) {
                thread.setPriority(priority);
            }
            return thread;
        }
    }

    static final class Virtual extends ThreadBuilder<Virtual> implements Thread.Builder.OfVirtual {
        Virtual self() { return this; }
        String defaultName() { return ""; }
        public Virtual name(String name) { return named(name, -1); }
        public Virtual name(String prefix, long start) { return numbered(prefix, start); }
        public Virtual inheritInheritableThreadLocals(boolean inherit) { return inheriting(inherit); }
        public Virtual uncaughtExceptionHandler(UncaughtExceptionHandler handler) { return handledBy(handler); }

        Thread create(Runnable task, String name, boolean inheritLocals) {
            return new VirtualThread(task, name, inheritLocals);
        }
    }
}
