package java.lang;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A name for related threads, and the last resort for their uncaught exceptions. */
public class ThreadGroup implements Thread.UncaughtExceptionHandler {
    static final ThreadGroup MAIN = new ThreadGroup("main", new ThreadGroup("system", null));

    private final String name;
    private final ThreadGroup parent;
    private boolean daemon;
    private volatile int maxPriority = Thread.MAX_PRIORITY;
    /** A list of the subgroups, newest first, which does not keep them alive. */
    private Child children;

    private static final class Child {
        @vm.Weak ThreadGroup group;
        Child older;
    }

    private ThreadGroup(String name, ThreadGroup parent) {
        this.name = name;
        this.parent = parent;
    }

    private synchronized void adopt(ThreadGroup group) {
        Child child = new Child();
        child.group = group;
        child.older = children;
        children = child;
        for (; child != null; child = child.older) {
            while (child.older != null && child.older.group == null) {
                child.older = child.older.older;
            }
        }
    }

    /** Oldest first, and each before its own. */
    private synchronized List<ThreadGroup> subgroups(boolean recurses) {
        List<ThreadGroup> found = new ArrayList<>();
        for (Child child = children; child != null; child = child.older) {
            prepend(found, child.group, recurses);
        }
        // The main group is in no list, so that a program that makes no group links none of this.
        prepend(found, this == MAIN.parent ? MAIN : null, recurses);
        return found;
    }

    private static void prepend(List<ThreadGroup> found, ThreadGroup group, boolean recurses) {
        if (group != null) {
            found.addAll(0, recurses ? group.subgroups(true) : List.of());
            found.add(0, group);
        }
    }

    public int activeGroupCount() {
        return subgroups(true).size();
    }

    public int enumerate(ThreadGroup[] groups) {
        return enumerate(groups, true);
    }

    public int enumerate(ThreadGroup[] groups, boolean recurses) {
        return fill(groups, subgroups(recurses));
    }

    private static int fill(Object[] target, List<?> found) {
        int count = Math.min(found.size(), target.length);
        System.arraycopy(found.toArray(), 0, target, 0, count);
        return count;
    }

    public final void setMaxPriority(int priority) {
        if (priority >= Thread.MIN_PRIORITY && priority <= Thread.MAX_PRIORITY) {
            maxPriority = parent == null ? priority : Math.min(priority, parent.maxPriority);
            subgroups(false).forEach(group -> group.setMaxPriority(priority));
        }
    }

    public ThreadGroup(String name) {
        this(Thread.currentThread().getThreadGroup(), name);
    }

    public ThreadGroup(ThreadGroup parent, String name) {
        this(name, Objects.requireNonNull(parent));
        maxPriority = parent.maxPriority;
        parent.adopt(this);
    }

    public final String getName() {
        return name;
    }

    public final ThreadGroup getParent() {
        return parent;
    }

    public final int getMaxPriority() {
        return maxPriority;
    }

    public final boolean parentOf(ThreadGroup group) {
        return group != null && (group == this || parentOf(group.parent));
    }

    public int activeCount() {
        return LiveThreads.within(this).size();
    }

    public int enumerate(Thread[] threads) {
        return fill(threads, LiveThreads.within(this));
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
