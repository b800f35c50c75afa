package java.lang;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import vm.Builtins;
import vm.Hidden;
import vm.Intrinsics;

/** A Java thread over one of the VM's. */
public class Thread implements Runnable {
    public static final int MIN_PRIORITY = 1;
    public static final int NORM_PRIORITY = 5;
    public static final int MAX_PRIORITY = 10;

    /** In the order of the VM's {@code thread_state} numbers. */
    public enum State { NEW, RUNNABLE, BLOCKED, WAITING, TIMED_WAITING, TERMINATED }

    @FunctionalInterface
    public interface UncaughtExceptionHandler {
        void uncaughtException(Thread thread, Throwable thrown);
    }

    public interface Builder {
        Builder name(String name);
        Builder name(String prefix, long start);
        Builder inheritInheritableThreadLocals(boolean inherit);
        Builder uncaughtExceptionHandler(UncaughtExceptionHandler handler);
        Thread unstarted(Runnable task);
        Thread start(Runnable task);
        ThreadFactory factory();

        interface OfPlatform extends Builder {
            OfPlatform name(String name);
            OfPlatform name(String prefix, long start);
            OfPlatform inheritInheritableThreadLocals(boolean inherit);
            OfPlatform uncaughtExceptionHandler(UncaughtExceptionHandler handler);
            OfPlatform group(ThreadGroup group);
            OfPlatform daemon(boolean daemon);
            OfPlatform daemon();
            OfPlatform priority(int priority);
            OfPlatform stackSize(long stackSize);
        }

        interface OfVirtual extends Builder {
            OfVirtual name(String name);
            OfVirtual name(String prefix, long start);
            OfVirtual inheritInheritableThreadLocals(boolean inherit);
            OfVirtual uncaughtExceptionHandler(UncaughtExceptionHandler handler);
        }
    }

    private static final long MAIN_ID = 1;

    private static long created;
    private static int unnamed;
    private static volatile UncaughtExceptionHandler defaultHandler;

    private final long tid;
    private final long stackSize;
    private final ThreadGroup group;
    /** Guards starting and interrupting, since programs lock the thread itself as they like. */
    private final Object lifecycle = new Object();
    private Runnable task;
    private volatile String name;
    private boolean daemon;
    private int priority = NORM_PRIORITY;
    private volatile UncaughtExceptionHandler handler;
    /** The VM's id for this thread; 0 until it starts. */
    volatile long vmId;
    private volatile boolean ended;
    /** The interrupt flag while there is no VM thread to hold it. */
    private volatile boolean interruptedOffline;
    volatile sun.nio.ch.Interruptible blocker;
    Thread older;
    Thread newer;
    private ClassLoader contextClassLoader;
    private boolean hasOwnLoader;
    private Object scopedValueBindings;
    private Object[] scopedValueCache;

    // The JDK's classes keep their per-thread state in these, by name.
    ThreadLocal.ThreadLocalMap threadLocals;
    ThreadLocal.ThreadLocalMap inheritableThreadLocals;
    Object inheritedAccessControlContext;
    volatile Object parkBlocker;
    long threadLocalRandomSeed;
    int threadLocalRandomProbe;
    int threadLocalRandomSecondarySeed;

    /** The main thread, which is given its object only when something asks for it. */
    private Thread(long mainId) {
        tid = mainId;
        vmId = mainId;
        name = "main";
        stackSize = 0;
        group = ThreadGroup.MAIN;
    }

    public Thread() {
        this(null, null, nextName(), 0, true);
    }

    public Thread(Runnable task) {
        this(null, task, nextName(), 0, true);
    }

    public Thread(String name) {
        this(null, null, name, 0, true);
    }

    public Thread(Runnable task, String name) {
        this(null, task, name, 0, true);
    }

    public Thread(ThreadGroup group, Runnable task) {
        this(group, task, nextName(), 0, true);
    }

    public Thread(ThreadGroup group, String name) {
        this(group, null, name, 0, true);
    }

    public Thread(ThreadGroup group, Runnable task, String name) {
        this(group, task, name, 0, true);
    }

    public Thread(ThreadGroup group, Runnable task, String name, long stackSize) {
        this(group, task, name, stackSize, true);
    }

    public Thread(ThreadGroup group, Runnable task, String name, long stackSize, boolean inheritLocals) {
        Thread parent = currentThread();
        this.name = Objects.requireNonNull(name, "name cannot be null");
        this.group = group == null ? parent.group : group;
        this.task = task;
        this.stackSize = Math.max(stackSize, 0);
        tid = nextId();
        daemon = parent.daemon;
        priority = parent.priority;
        contextClassLoader = parent.contextClassLoader;
        hasOwnLoader = parent.hasOwnLoader;
        if (inheritLocals && parent.inheritableThreadLocals != null) {
            inheritableThreadLocals = ThreadLocal.createInheritedMap(parent.inheritableThreadLocals);
        }
    }

    static synchronized String nextName() {
        return "Thread-" + unnamed++;
    }

    private static synchronized long nextId() {
        return MAIN_ID + ++created;
    }

    public static Thread currentThread() {
        Object current = Builtins.threadLocalGet();
        return current != null ? (Thread) current : adoptMain();
    }

    static Thread currentCarrierThread() {
        return currentThread();
    }

    private static Thread adoptMain() {
        Thread main = new Thread(MAIN_ID);
        Builtins.threadLocalSet(main);
        LiveThreads.add(main, false);
        return main;
    }

    public static Builder.OfPlatform ofPlatform() {
        return new ThreadBuilder.Platform();
    }

    public static Builder.OfVirtual ofVirtual() {
        return new ThreadBuilder.Virtual();
    }

    public static Thread startVirtualThread(Runnable task) {
        return ofVirtual().start(task);
    }

    public void start() {
        synchronized (lifecycle) {
            if (vmId != 0) {
                throw new IllegalThreadStateException();
            }
            vmId = launch(new Body());
        }
    }

    long launch(Runnable body) {
        LiveThreads.add(this, true);
        try {
            return Builtins.threadStart(body, name, daemon, stackSize);
        } catch (Throwable refused) {
            leave();
            throw refused;
        }
    }

    private final class Body implements Runnable {
        @Hidden
        @Override
        public void run() {
            Builtins.threadLocalSet(Thread.this);
            // Waiting for the starter's lock would take memory, and a refusal here would reach no handler of the task's.
            vmId = Builtins.threadId();
            if (interruptedOffline) {
                synchronized (lifecycle) {
                    Builtins.interrupt(vmId);
                    interruptedOffline = false;
                }
            }
            Throwable failure = null;
            try {
                Thread.this.run();
            } catch (Throwable uncaught) {
                failure = uncaught;
            }
            end(failure);
        }
    }

    @Override
    public void run() {
        if (task != null) {
            task.run();
        }
    }

    /** Called by the launcher, with what the main method threw or null. */
    @Hidden
    public static void mainEnded(Throwable failure) {
        if (failure != null) {
            LiveThreads.mainFailed();
        } else if (Builtins.threadLocalGet() == null) {
            LiveThreads.userThreadEnded();
            return;
        }
        currentThread().end(failure);
    }

    @Hidden
    private void end(Throwable failure) {
        try {
            if (failure != null) {
                getUncaughtExceptionHandler().uncaughtException(this, failure);
            }
        } catch (Throwable again) {
            Builtins.filePrint(2, "\nException: " + again.getClass().getName()
                    + " thrown from the UncaughtExceptionHandler in thread \"" + name + "\"", true);
        } finally {
            task = null;
            threadLocals = null;
            inheritableThreadLocals = null;
            synchronized (lifecycle) {
                interruptedOffline = Builtins.clearInterrupt();
                ended = true;
            }
            synchronized (this) {
                notifyAll();
            }
            leave();
        }
    }

    void leave() {
        LiveThreads.remove(this);
        if (!daemon) {
            LiveThreads.userThreadEnded();
        }
    }

    public final boolean isAlive() {
        return vmId != 0 && !ended;
    }

    public State getState() {
        return State.values()[ended ? State.TERMINATED.ordinal() : vmId == 0 ? 0 : Builtins.threadState(vmId)];
    }

    public final void join() throws InterruptedException {
        join(0, 0);
    }

    public final void join(long millis) throws InterruptedException {
        join(millis, 0);
    }

    public final synchronized void join(long millis, int nanos) throws InterruptedException {
        long limit = toNanos(millis, nanos);
        long start = Builtins.nanoTime();
        for (long left = limit; isAlive() && (limit == 0 || left > 0); left = limit - (Builtins.nanoTime() - start)) {
            if (!Builtins.wait(this, limit == 0 ? -1 : left) && interrupted()) {
                throw new InterruptedException();
            }
        }
    }

    public final boolean join(Duration limit) throws InterruptedException {
        if (vmId == 0) {
            throw new IllegalThreadStateException("Thread not started");
        }
        long nanos = TimeUnit.NANOSECONDS.convert(limit);
        if (nanos > 0) {
            join(nanos / 1_000_000, (int) (nanos % 1_000_000));
        }
        return ended;
    }

    /** A time limit as the VM takes it; one too long to count is as good as for ever. */
    static long toNanos(long millis, int nanos) {
        if (millis < 0) {
            throw new IllegalArgumentException("timeout value is negative");
        }
        if (nanos < 0 || nanos > 999_999) {
            throw new IllegalArgumentException("nanosecond timeout value out of range");
        }
        return millis >= Long.MAX_VALUE / 1_000_000 ? Long.MAX_VALUE : millis * 1_000_000 + nanos;
    }

    public static void sleep(long millis) throws InterruptedException {
        sleepNanos(toNanos(millis, 0));
    }

    public static void sleep(long millis, int nanos) throws InterruptedException {
        sleepNanos(toNanos(millis, nanos));
    }

    public static void sleep(Duration duration) throws InterruptedException {
        if (!duration.isNegative()) {
            sleepNanos(TimeUnit.NANOSECONDS.convert(duration));
        }
    }

    private static void sleepNanos(long nanos) throws InterruptedException {
        Builtins.sleep(nanos);
        if (interrupted()) {
            throw new InterruptedException("sleep interrupted");
        }
    }

    public static void yield() {
        Builtins.threadYield();
    }

    public static void onSpinWait() {}

    /** Without a time limit if {@code nanos} is negative. */
    public static void parkCurrent(long nanos) {
        Builtins.park(nanos);
    }

    public static void unparkThread(Thread thread) {
        if (thread != null && thread.vmId != 0) {
            Builtins.unpark(thread.vmId);
        }
    }

    public void interrupt() {
        synchronized (lifecycle) {
            if (isAlive()) {
                Builtins.interrupt(vmId);
            } else {
                interruptedOffline = true;
            }
        }
        Blockers.interrupt(this);
    }

    public boolean isInterrupted() {
        synchronized (lifecycle) {
            return interruptedOffline || isAlive() && Builtins.isInterrupted(vmId);
        }
    }

    public static boolean interrupted() {
        return Builtins.clearInterrupt();
    }

    public static boolean holdsLock(Object object) {
        return Builtins.holdsLock(Objects.requireNonNull(object));
    }

    public final String getName() {
        return name;
    }

    public final void setName(String name) {
        synchronized (lifecycle) {
            this.name = Objects.requireNonNull(name, "name cannot be null");
            if (isAlive()) {
                Builtins.threadRename(vmId, name);
            }
        }
    }

    public long getId() {
        return tid;
    }

    public final long threadId() {
        return tid;
    }

    public final boolean isVirtual() {
        return this instanceof VirtualThread;
    }

    public final boolean isDaemon() {
        return daemon;
    }

    public final void setDaemon(boolean daemon) {
        if (isVirtual() && !daemon) {
            throw new IllegalArgumentException("'false' not legal for virtual threads");
        }
        if (isAlive()) {
            throw new IllegalThreadStateException();
        }
        this.daemon = daemon;
    }

    public final int getPriority() {
        return priority;
    }

    /** Remembered but not acted on, as by HotSpot on Linux. */
    public final void setPriority(int priority) {
        if (priority < MIN_PRIORITY || priority > MAX_PRIORITY) {
            throw new IllegalArgumentException();
        }
        this.priority = isVirtual() ? NORM_PRIORITY : Math.min(priority, group.getMaxPriority());
    }

    public final ThreadGroup getThreadGroup() {
        return ended ? null : group;
    }

    public static int activeCount() {
        return currentThread().group.activeCount();
    }

    public static int enumerate(Thread[] threads) {
        return currentThread().group.enumerate(threads);
    }

    public ClassLoader getContextClassLoader() {
        return hasOwnLoader ? contextClassLoader : ClassLoader.getSystemClassLoader();
    }

    public void setContextClassLoader(ClassLoader loader) {
        contextClassLoader = loader;
        hasOwnLoader = true;
    }

    public final void checkAccess() {}

    public static java.util.Map<Thread, StackTraceElement[]> getAllStackTraces() {
        java.util.Map<Thread, StackTraceElement[]> traces = new java.util.HashMap<>();
        for (Thread thread : LiveThreads.all()) {
            traces.put(thread, thread.getStackTrace());
        }
        return traces;
    }

    public StackTraceElement[] getStackTrace() {
        return StackTraceElement.decode(this == currentThread() ? Builtins.backtrace() : Builtins.threadBacktrace(vmId), null);
    }

    public static void dumpStack() {
        new Exception("Stack trace").printStackTrace();
    }

    public UncaughtExceptionHandler getUncaughtExceptionHandler() {
        UncaughtExceptionHandler own = handler;
        return own != null ? own : getThreadGroup();
    }

    public void setUncaughtExceptionHandler(UncaughtExceptionHandler handler) {
        this.handler = handler;
    }

    public static UncaughtExceptionHandler getDefaultUncaughtExceptionHandler() {
        return defaultHandler;
    }

    public static void setDefaultUncaughtExceptionHandler(UncaughtExceptionHandler handler) {
        defaultHandler = handler;
    }

    @Override
    public String toString() {
        String id = Intrinsics.featureVersion() < 19 ? "" : "#" + tid + ",";
        return "Thread[" + id + name + "," + priority + "," + (ended ? "" : group.getName()) + "]";
    }

    // JDK 25 reaches scoped values and the thread-local maps through these.

    static Object scopedValueBindings() { return currentThread().scopedValueBindings; }
    static Object findScopedValueBindings() { return null; }
    static void setScopedValueBindings(Object bindings) { currentThread().scopedValueBindings = bindings; }
    static Object[] scopedValueCache() { return currentThread().scopedValueCache; }
    static void setScopedValueCache(Object[] cache) { currentThread().scopedValueCache = cache; }
    static void ensureMaterializedForStackWalk(Object bindings) {}

    ThreadLocal.ThreadLocalMap threadLocals() {
        return threadLocals;
    }

    void setThreadLocals(ThreadLocal.ThreadLocalMap map) {
        threadLocals = map;
    }

    ThreadLocal.ThreadLocalMap inheritableThreadLocals() {
        return inheritableThreadLocals;
    }

    void setInheritableThreadLocals(ThreadLocal.ThreadLocalMap map) {
        inheritableThreadLocals = map;
    }
}
