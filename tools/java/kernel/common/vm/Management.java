package vm;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The platform's management beans, with the attributes that this VM can answer. An empty patch names a JDK type. */
final class Management {
    private static final long START_MILLIS = System.currentTimeMillis() - System.nanoTime() / 1_000_000;

    private Management() {}

    @Patch("java.lang.management.PlatformManagedObject") interface Managed {}
    @Patch("java.lang.management.RuntimeMXBean") interface RuntimeBean extends Managed {}
    @Patch("java.lang.management.MemoryMXBean") interface MemoryBean extends Managed {}
    @Patch("java.lang.management.ThreadMXBean") interface ThreadBean extends Managed {}
    @Patch("java.lang.management.OperatingSystemMXBean") interface SystemBean extends Managed {}
    @Patch("java.lang.management.ClassLoadingMXBean") interface ClassBean extends Managed {}
    @Patch("java.lang.management.CompilationMXBean") interface CompilationBean extends Managed {}
    @Patch("javax.management.MBeanServer") interface Server {}

    @Patch("javax.management.MBeanServerFactory")
    static final class Servers {
        @Alias static native Server createMBeanServer();
    }

    @Patch("java.lang.management.MemoryUsage")
    static final class Usage {
        @Alias Usage(long initial, long used, long committed, long max) {}
    }

    @Patch("java.lang.management.ManagementFactory")
    static final class Factory {
        @Alias private static Server platformMBeanServer;

        @Named("<clinit>")
        static void initialize() {}

        public static RuntimeBean getRuntimeMXBean() { return new OfRuntime(); }
        public static MemoryBean getMemoryMXBean() { return new OfMemory(); }
        public static ThreadBean getThreadMXBean() { return new OfThreads(); }
        public static SystemBean getOperatingSystemMXBean() { return new OfSystem(); }
        public static ClassBean getClassLoadingMXBean() { return new OfClasses(); }
        public static CompilationBean getCompilationMXBean() { return null; }
        public static List<?> getGarbageCollectorMXBeans() { return new ArrayList<>(); }
        public static List<?> getMemoryManagerMXBeans() { return new ArrayList<>(); }
        public static List<?> getMemoryPoolMXBeans() { return new ArrayList<>(); }

        public static List<Managed> getPlatformMXBeans(Class<?> type) {
            List<Managed> beans = new ArrayList<>(List.of(new OfRuntime(), new OfMemory(), new OfThreads(), new OfSystem(), new OfClasses()));
            beans.removeIf(bean -> !type.isInstance(bean));
            return beans;
        }

        public static Managed getPlatformMXBean(Class<?> type) {
            List<Managed> beans = getPlatformMXBeans(type);
            return beans.isEmpty() ? null : beans.get(0);
        }

        /** It starts with none of the platform's beans. */
        public static synchronized Server getPlatformMBeanServer() {
            return platformMBeanServer != null ? platformMBeanServer : (platformMBeanServer = Servers.createMBeanServer());
        }
    }

    static final class OfRuntime implements RuntimeBean {
        public long getPid() { return Builtins.processId(); }
        public String getName() { return getPid() + "@" + Builtins.hostProperty("host.name"); }
        public String getVmName() { return System.getProperty("java.vm.name"); }
        public String getVmVendor() { return System.getProperty("java.vm.vendor"); }
        public String getVmVersion() { return System.getProperty("java.vm.version"); }
        public String getSpecName() { return "Java Virtual Machine Specification"; }
        public String getSpecVersion() { return System.getProperty("java.vm.specification.version"); }
        public String getClassPath() { return System.getProperty("java.class.path"); }
        public boolean isBootClassPathSupported() { return false; }
        public long getUptime() { return System.nanoTime() / 1_000_000; }
        public long getStartTime() { return START_MILLIS; }

        public List<String> getInputArguments() {
            List<String> options = Text.split(Builtins.propertyNames(), '\0');
            options.replaceAll(name -> "-D" + name + "=" + Builtins.property(name));
            return options;
        }

        public Map<String, String> getSystemProperties() {
            Map<String, String> properties = new TreeMap<>();
            System.getProperties().stringPropertyNames().forEach(name -> properties.put(name, System.getProperty(name)));
            return properties;
        }
    }

    static final class OfMemory implements MemoryBean {
        public Usage getHeapMemoryUsage() {
            long committed = Builtins.heapCommitted();
            return new Usage(-1, Math.min(Builtins.heapUsed(), committed), committed, Math.max(Builtins.heapMax(), committed));
        }

        public Usage getNonHeapMemoryUsage() { throw Unsupported.missing("The usage outside the heap, which VM.native_memory reports,"); }
        public int getObjectPendingFinalizationCount() { return 0; }
        public boolean isVerbose() { return false; }
        public void gc() { Builtins.collect(); }
    }

    static final class OfThreads implements ThreadBean {
        private static List<Thread> live() { return new ArrayList<>(Thread.getAllStackTraces().keySet()); }

        public int getThreadCount() { return live().size(); }
        public int getDaemonThreadCount() { return (int) live().stream().filter(Thread::isDaemon).count(); }
        public long[] getAllThreadIds() { return live().stream().mapToLong(Thread::getId).toArray(); }
        public long getCurrentThreadCpuTime() { return Builtins.threadCpuTime(); }
        public boolean isCurrentThreadCpuTimeSupported() { return true; }
        public boolean isThreadCpuTimeEnabled() { return true; }
        public boolean isThreadCpuTimeSupported() { return false; }
        public boolean isThreadContentionMonitoringSupported() { return false; }
        public boolean isObjectMonitorUsageSupported() { return false; }
        public boolean isSynchronizerUsageSupported() { return false; }
    }

    static final class OfSystem implements SystemBean {
        public String getName() { return System.getProperty("os.name"); }
        public String getArch() { return System.getProperty("os.arch"); }
        public String getVersion() { return System.getProperty("os.version"); }
        public int getAvailableProcessors() { return Builtins.processorCount(); }
        /** Negative, for not available. */
        public double getSystemLoadAverage() { return -1; }
    }

    static final class OfClasses implements ClassBean {
        public long getTotalLoadedClassCount() { return getLoadedClassCount(); }
        public long getUnloadedClassCount() { return 0; }
        public boolean isVerbose() { return false; }

        public int getLoadedClassCount() {
            int count = 0;
            for (int id = 0; id < Builtins.typeCount(); id++) {
                count += Builtins.typeAttributes(id) == 0 ? 0 : 1;
            }
            return count;
        }
    }
}
