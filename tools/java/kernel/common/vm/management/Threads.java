package vm.management;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import vm.Alias;
import vm.Builtins;
import vm.Patch;
import vm.management.Jdk.*;

/** The platform threads. Processor time and allocated bytes are known of the calling thread alone. */
final class Threads implements FullThreadBean {
    @Patch("java.util.concurrent.locks.AbstractOwnableSynchronizer")
    static final class Ownable {
        @Alias native Thread getExclusiveOwnerThread();
    }

    @Patch("java.lang.Thread")
    static final class Internals {
        @Alias volatile long vmId;
    }

    public Name getObjectName() { return Name.getInstance("java.lang:type=Threading"); }
    public int getThreadCount() { return LiveThreads.all().size(); }
    public int getDaemonThreadCount() { return (int) LiveThreads.all().stream().filter(Thread::isDaemon).count(); }
    public int getPeakThreadCount() { return LiveThreads.peak(false); }
    public void resetPeakThreadCount() { LiveThreads.peak(true); }
    public long getTotalStartedThreadCount() { return LiveThreads.startedCount(); }
    public long[] getAllThreadIds() { return LiveThreads.all().stream().mapToLong(Thread::getId).toArray(); }

    public Info getThreadInfo(long id) { return getThreadInfo(id, 0); }
    public Info getThreadInfo(long id, int depth) { return getThreadInfo(new long[] {id}, depth)[0]; }
    public Info[] getThreadInfo(long[] ids) { return getThreadInfo(ids, 0); }
    public Info[] getThreadInfo(long[] ids, boolean monitors, boolean synchronizers) { return getThreadInfo(ids, Integer.MAX_VALUE); }
    public Info[] getThreadInfo(long[] ids, boolean monitors, boolean synchronizers, int depth) { return getThreadInfo(ids, depth); }
    public Info[] dumpAllThreads(boolean monitors, boolean synchronizers) { return dumpAllThreads(monitors, synchronizers, Integer.MAX_VALUE); }

    public Info[] dumpAllThreads(boolean monitors, boolean synchronizers, int depth) {
        return Arrays.stream(getThreadInfo(getAllThreadIds(), depth)).filter(info -> info != null).toArray(Info[]::new);
    }

    public Info[] getThreadInfo(long[] ids, int depth) {
        if (depth < 0) {
            throw new IllegalArgumentException("Invalid maxDepth parameter: " + depth);
        }
        Map<Long, Thread> byId = new HashMap<>();
        LiveThreads.all().forEach(thread -> byId.put(thread.getId(), thread));
        Map<Thread, Thread> owners = owners(true);
        Info[] found = new Info[ids.length];
        for (int index = 0; index < ids.length; index++) {
            if (ids[index] <= 0) {
                throw new IllegalArgumentException("Invalid thread ID parameter: " + ids[index]);
            }
            Thread thread = byId.get(ids[index]);
            if (thread != null) {
                StackTraceElement[] stack = depth == 0 ? new StackTraceElement[0] : thread.getStackTrace();
                found[index] = new Info(thread, thread.getState().ordinal(), LockSupport.getBlocker(thread), owners.get(thread),
                        0, -1, 0, -1, Arrays.copyOf(stack, Math.min(depth, stack.length)));
            }
        }
        return found;
    }

    /** By each thread that waits for a lock, the one that has it. */
    private static Map<Thread, Thread> owners(boolean withSynchronizers) {
        Map<Thread, Thread> owners = new LinkedHashMap<>();
        Map<Long, Thread> byVmId = new HashMap<>();
        boolean isAnyBlocked = false;
        for (Thread thread : LiveThreads.all()) {
            byVmId.put(((Internals) (Object) thread).vmId, thread);
            isAnyBlocked |= thread.getState() == Thread.State.BLOCKED;
            if (withSynchronizers && LockSupport.getBlocker(thread) instanceof Ownable lock) {
                owners.put(thread, lock.getExclusiveOwnerThread());
            }
        }
        long[] pairs = isAnyBlocked ? Builtins.blockedThreads() : new long[0];
        for (int index = 0; index < pairs.length; index += 2) {
            owners.put(byVmId.get(pairs[index]), byVmId.get(pairs[index + 1]));
        }
        owners.entrySet().removeIf(wait -> wait.getKey() == null || wait.getValue() == null || wait.getKey() == wait.getValue());
        return owners;
    }

    public long[] findMonitorDeadlockedThreads() { return cycles(owners(false)); }

    /** Synchronizers are looked at while threads run, so only a wait that is seen twice counts. */
    public long[] findDeadlockedThreads() {
        Map<Thread, Thread> owners = owners(true);
        if (cycles(owners) != null) {
            LockSupport.parkNanos(10_000_000);
            owners.entrySet().retainAll(owners(true).entrySet());
        }
        return cycles(owners);
    }

    private static long[] cycles(Map<Thread, Thread> owners) {
        List<Thread> found = new ArrayList<>();
        Set<Thread> visited = new HashSet<>();
        for (Thread thread : owners.keySet()) {
            List<Thread> path = new ArrayList<>();
            for (; thread != null && visited.add(thread); thread = owners.get(thread)) {
                path.add(thread);
            }
            if (path.contains(thread)) {
                found.addAll(path.subList(path.indexOf(thread), path.size()));
            }
        }
        return found.isEmpty() ? null : found.stream().mapToLong(Thread::getId).toArray();
    }

    private static long ifCurrent(long id, long figure) { return id == Thread.currentThread().getId() ? figure : -1; }

    public long getCurrentThreadCpuTime() { return Builtins.threadCpuTime(); }
    public long getCurrentThreadUserTime() { return HostSystem.userNanos("thread-self"); }
    public long getThreadCpuTime(long id) { return ifCurrent(id, getCurrentThreadCpuTime()); }
    public long getThreadUserTime(long id) { return ifCurrent(id, getCurrentThreadUserTime()); }
    public long getThreadAllocatedBytes(long id) { return ifCurrent(id, Builtins.allocatedBytes()); }
    public long[] getThreadCpuTime(long[] ids) { return Arrays.stream(ids).map(this::getThreadCpuTime).toArray(); }
    public long[] getThreadUserTime(long[] ids) { return Arrays.stream(ids).map(this::getThreadUserTime).toArray(); }
    public long[] getThreadAllocatedBytes(long[] ids) { return Arrays.stream(ids).map(this::getThreadAllocatedBytes).toArray(); }

    public boolean isCurrentThreadCpuTimeSupported() { return true; }
    public boolean isThreadCpuTimeSupported() { return false; }
    public boolean isThreadCpuTimeEnabled() { return true; }
    public void setThreadCpuTimeEnabled(boolean enabled) {}
    public boolean isThreadAllocatedMemorySupported() { return true; }
    public boolean isThreadAllocatedMemoryEnabled() { return true; }
    public void setThreadAllocatedMemoryEnabled(boolean enabled) {}
    public boolean isObjectMonitorUsageSupported() { return false; }
    public boolean isSynchronizerUsageSupported() { return false; }
    public boolean isThreadContentionMonitoringSupported() { return false; }
    public boolean isThreadContentionMonitoringEnabled() { throw new UnsupportedOperationException("Thread contention monitoring is not supported"); }
    public void setThreadContentionMonitoringEnabled(boolean enabled) { isThreadContentionMonitoringEnabled(); }
}
