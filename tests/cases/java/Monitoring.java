// The management beans as metrics libraries read them: directly, and by name through the platform's server.
import java.lang.management.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.*;
import javax.management.openmbean.CompositeData;

public class Monitoring {
    static Object kept;

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
    }

    static void start(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
    }

    static void meet(CountDownLatch both) {
        both.countDown();
        while (both.getCount() > 0) {
            Thread.yield();
        }
    }

    static List<String> waits(ThreadMXBean threads, long[] ids) {
        return Arrays.stream(threads.getThreadInfo(ids, 3))
                .map(info -> info.getThreadName() + " " + info.getThreadState() + " for " + info.getLockOwnerName() + " " + (info.getStackTrace().length > 0))
                .sorted().toList();
    }

    public static void main(String[] arguments) throws Exception {
        long before = collections();
        kept = new long[1 << 20];
        System.gc();
        long used = 0;
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            used += pool.getType() == MemoryType.HEAP ? pool.getUsage().getUsed() : 0;
        }
        System.out.println((collections() > before) + " " + (used >= 8 << 20 && used < 32 << 20) + " "
                + (ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getUsed() > 0));

        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ObjectName direct = new ObjectName("java.nio:type=BufferPool,name=direct");
        long count = (Long) server.getAttribute(direct, "Count");
        long capacity = (Long) server.getAttribute(direct, "TotalCapacity");
        ByteBuffer buffer = ByteBuffer.allocateDirect(12345);
        System.out.println(((Long) server.getAttribute(direct, "Count") - count) + " " + ((Long) server.getAttribute(direct, "TotalCapacity") - capacity) + " " + buffer.isDirect());
        CompositeData heap = (CompositeData) server.getAttribute(new ObjectName("java.lang:type=Memory"), "HeapMemoryUsage");
        System.out.println(heap.getCompositeType().keySet() + " " + ((Long) heap.get("used") >= 8 << 20));
        System.out.println(server.queryNames(new ObjectName("java.lang:type=GarbageCollector,*"), null).size() >= 2);
        for (ObjectName name : server.queryNames(new ObjectName("java.lang:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException refused) {
                    if (!(refused.getCause() instanceof UnsupportedOperationException)) {
                        throw refused;
                    }
                }
            }
        }

        var system = (com.sun.management.UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        long open = system.getOpenFileDescriptorCount();
        List<java.io.InputStream> files = new ArrayList<>();
        while (files.size() < 20) {
            files.add(new java.io.FileInputStream("/dev/null"));
        }
        // A VM's own threads open a file now and then.
        System.out.println((Math.abs(system.getOpenFileDescriptorCount() - open - files.size()) < 5) + " " + (system.getMaxFileDescriptorCount() > open) + " "
                + (system.getTotalMemorySize() > system.getFreeMemorySize()) + " " + (system.getSystemLoadAverage() >= 0));
        for (var file : files) {
            file.close();
        }

        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long allocated = threads.getCurrentThreadAllocatedBytes();
        kept = new byte[100_000];
        System.out.println((threads.getCurrentThreadAllocatedBytes() - allocated >= 100_000) + " " + threads.findDeadlockedThreads());
        Object[] monitors = {new Object(), new Object()};
        ReentrantLock[] locks = {new ReentrantLock(), new ReentrantLock()};
        CountDownLatch entered = new CountDownLatch(2);
        CountDownLatch locked = new CountDownLatch(2);
        for (int own : new int[] {0, 1}) {
            start("monitor " + own, () -> {
                synchronized (monitors[own]) {
                    meet(entered);
                    synchronized (monitors[1 - own]) {
                        System.out.println("no deadlock");
                    }
                }
            });
            start("lock " + own, () -> {
                locks[own].lock();
                meet(locked);
                locks[1 - own].lock();
            });
        }
        for (long[] ids; (ids = threads.findDeadlockedThreads()) == null || ids.length < 4
                || waits(threads, ids).toString().contains("RUNNABLE"); ) {
            Thread.sleep(10);
        }
        System.out.println(waits(threads, threads.findDeadlockedThreads()));
        System.out.println(waits(threads, threads.findMonitorDeadlockedThreads()));
        System.out.println((threads.getPeakThreadCount() >= 5) + " " + (threads.getTotalStartedThreadCount() >= 5) + " " + threads.getThreadInfo(999_999));
    }
}
