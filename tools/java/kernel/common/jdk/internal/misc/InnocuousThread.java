package jdk.internal.misc;

/** A thread of the JDK's own, which takes neither its group nor its locals from the thread that makes it. */
public final class InnocuousThread extends Thread {
    private static int count;

    private InnocuousThread(String name, Runnable task) {
        super(rootGroup(), task, name, 0, false);
    }

    private static ThreadGroup rootGroup() {
        ThreadGroup group = currentThread().getThreadGroup();
        while (group != null && group.getParent() != null) {
            group = group.getParent();
        }
        return group;
    }

    public static synchronized Thread newThread(Runnable task) { return newThread("InnocuousThread-" + ++count, task); }
    public static Thread newThread(String name, Runnable task) { return new InnocuousThread(name, task); }
    public static Thread newSystemThread(String name, Runnable task) { return newThread(name, task); }

    public void eraseThreadLocals() {}
}
