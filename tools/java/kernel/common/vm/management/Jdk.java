package vm.management;

import vm.Alias;
import vm.Patch;

/** Names for the types of other modules, which the kernel cannot see. An empty patch changes nothing. */
final class Jdk {
    private Jdk() {}

    @Patch("java.lang.management.PlatformManagedObject") interface Managed { @Alias Name getObjectName(); }
    @Patch("java.lang.management.RuntimeMXBean") interface RuntimeBean extends Managed {}
    @Patch("java.lang.management.MemoryMXBean") interface MemoryBean extends Managed {}
    @Patch("java.lang.management.MemoryPoolMXBean") interface PoolBean extends Managed {}
    @Patch("java.lang.management.MemoryManagerMXBean") interface ManagerBean extends Managed {}
    @Patch("java.lang.management.GarbageCollectorMXBean") interface CollectorBean extends ManagerBean {}
    @Patch("java.lang.management.BufferPoolMXBean") interface BufferBean extends Managed {}
    @Patch("java.lang.management.ThreadMXBean") interface ThreadBean extends Managed {}
    @Patch("com.sun.management.ThreadMXBean") interface FullThreadBean extends ThreadBean {}
    @Patch("java.lang.management.OperatingSystemMXBean") interface SystemBean extends Managed {}
    @Patch("com.sun.management.UnixOperatingSystemMXBean") interface FullSystemBean extends SystemBean {}
    @Patch("java.lang.management.ClassLoadingMXBean") interface ClassBean extends Managed {}
    @Patch("java.lang.management.CompilationMXBean") interface CompilationBean extends Managed {}
    @Patch("javax.management.ObjectInstance") static final class Registration {}

    @Patch("javax.management.MBeanServer")
    interface Server {
        @Alias Registration registerMBean(Object bean, Name name);
    }

    @Patch("javax.management.MBeanServerFactory")
    static final class Servers {
        @Alias static native Server createMBeanServer();
    }

    @Patch("javax.management.ObjectName")
    static final class Name {
        @Alias static native Name getInstance(String name);
    }

    @Patch("java.lang.management.MemoryUsage")
    static final class Usage {
        @Alias Usage(long initial, long used, long committed, long max) {}
        @Alias native long getUsed();
        @Alias native long getCommitted();
    }

    @Patch("java.lang.management.MemoryType")
    static final class PoolType {
        @Alias static native PoolType valueOf(String name);
    }

    @Patch("java.lang.management.ThreadInfo")
    static final class Info {
        @Alias Info(Thread thread, int state, Object lock, Thread owner, long blocks, long blockedTime, long waits, long waitedTime, StackTraceElement[] stack) {}
    }
}
