package java.lang;

import java.io.PrintStream;
import java.util.Objects;

/** A name for related threads, and the last resort for their uncaught exceptions. */
public class ThreadGroup implements Thread.UncaughtExceptionHandler {
    static final ThreadGroup MAIN = new ThreadGroup("main", new ThreadGroup("system", null));

    private final String name;
    private final ThreadGroup parent;
    private boolean daemon;

    private ThreadGroup(String name, ThreadGroup parent) {
        this.name = name;
        this.parent = parent;
    }

    public ThreadGroup(String name) {
        this(name, Thread.currentThread().getThreadGroup());
    }

    public ThreadGroup(ThreadGroup parent, String name) {
        this(name, Objects.requireNonNull(parent));
    }

    public final String getName() {
        return name;
    }

    public final ThreadGroup getParent() {
        return parent;
    }

    public final int getMaxPriority() {
        return Thread.MAX_PRIORITY;
    }

    public final boolean parentOf(ThreadGroup group) {
        return group != null && (group == this || parentOf(group.parent));
    }

    public int activeCount() {
        return LiveThreads.within(this).size();
    }

    public int enumerate(Thread[] threads) {
        Object[] live = LiveThreads.within(this).toArray();
        int count = Math.min(live.length, threads.length);
        System.arraycopy(live, 0, threads, 0, count);
        return count;
    }

    public int enumerate(Thread[] threads, boolean withSubgroups) {
        int count = 0;
        for (Thread thread : LiveThreads.within(this)) {
            if (count < threads.length && (withSubgroups || thread.getThreadGroup() == this)) {
                threads[count++] = thread;
            }
        }
        return count;
    }

    // As on JDK 19 and later, a group is never destroyed.
    public final boolean isDaemon() { return daemon; }
    public final void setDaemon(boolean daemon) { this.daemon = daemon; }
    public boolean isDestroyed() { return false; }
    public final void destroy() {}
    public final void checkAccess() {}

    public final void interrupt() {
        for (Thread thread : LiveThreads.within(this)) {
            thread.interrupt();
        }
    }

    @Override
    public void uncaughtException(Thread thread, Throwable thrown) {
        Thread.UncaughtExceptionHandler next = parent != null ? parent : Thread.getDefaultUncaughtExceptionHandler();
        if (next != null) {
            next.uncaughtException(thread, thrown);
            return;
        }
        PrintStream stream = System.err;
        synchronized (stream) {
            stream.print("Exception in thread \"" + thread.getName() + "\" ");
            thrown.printStackTrace(stream);
        }
    }

    @Override
    public String toString() {
        return getClass().getName() + "[name=" + name + ",maxpri=" + getMaxPriority() + "]";
    }
}
