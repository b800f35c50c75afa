package vm.management;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import vm.*;
import vm.management.Jdk.*;

/** The platform's management beans, and the server that has them. */
final class Platform {
    private static final long START_MILLIS = System.currentTimeMillis() - System.nanoTime() / 1_000_000;
    private static HostSystem system;

    private Platform() {}

    @Patch("java.lang.management.ManagementFactory")
    static final class Factory {
        @Alias private static Server platformMBeanServer;

        @Named("<clinit>")
        static void initialize() {}

        public static RuntimeBean getRuntimeMXBean() { return new OfRuntime(); }
        public static MemoryBean getMemoryMXBean() { return new MemoryBeans.Whole(); }
        public static ThreadBean getThreadMXBean() { return new Threads(); }
        public static synchronized SystemBean getOperatingSystemMXBean() { return system != null ? system : (system = new HostSystem()); }
        public static ClassBean getClassLoadingMXBean() { return new OfClasses(); }
        public static CompilationBean getCompilationMXBean() { return null; }
        public static List<?> getGarbageCollectorMXBeans() { return new ArrayList<>(MemoryBeans.COLLECTORS); }
        public static List<?> getMemoryManagerMXBeans() { return getGarbageCollectorMXBeans(); }
        public static List<?> getMemoryPoolMXBeans() { return new ArrayList<>(MemoryBeans.POOLS); }

        public static List<Managed> getPlatformMXBeans(Class<?> type) {
            List<Managed> beans = new ArrayList<>(List.of(getRuntimeMXBean(), getMemoryMXBean(), getThreadMXBean(), getOperatingSystemMXBean(), getClassLoadingMXBean()));
            beans.addAll(MemoryBeans.COLLECTORS);
            beans.addAll(MemoryBeans.POOLS);
            beans.addAll(MemoryBeans.BUFFERS);
            beans.removeIf(bean -> !type.isInstance(bean));
            return beans;
        }

        public static Managed getPlatformMXBean(Class<?> type) {
            List<Managed> beans = getPlatformMXBeans(type);
            return beans.isEmpty() ? null : beans.get(0);
        }

        /** Most who want it only add beans of their own, and are spared the time that the platform's take. */
        public static synchronized Server getPlatformMBeanServer() {
            if (platformMBeanServer == null) {
                platformMBeanServer = Servers.createMBeanServer();
                if (Needs.platformBeans()) {
                    for (Managed bean : getPlatformMXBeans(Managed.class)) {
                        platformMBeanServer.registerMBean(bean, bean.getObjectName());
                    }
                }
            }
            return platformMBeanServer;
        }
    }

    static final class OfRuntime implements RuntimeBean {
        public Name getObjectName() { return Name.getInstance("java.lang:type=Runtime"); }
        public long getPid() { return Builtins.processId(); }
        public String getName() { return getPid() + "@" + Builtins.hostProperty("host.name"); }
        public String getVmName() { return System.getProperty("java.vm.name"); }
        public String getVmVendor() { return System.getProperty("java.vm.vendor"); }
        public String getVmVersion() { return System.getProperty("java.vm.version"); }
        public String getSpecName() { return "Java Virtual Machine Specification"; }
        public String getSpecVersion() { return System.getProperty("java.vm.specification.version"); }
        public String getClassPath() { return System.getProperty("java.class.path"); }
        public String getSpecVendor() { return "Oracle Corporation"; }
        public String getManagementSpecVersion() { return "2.0"; }
        public String getLibraryPath() { return System.getProperty("java.library.path", ""); }
        public boolean isBootClassPathSupported() { return false; }
        public String getBootClassPath() { throw new UnsupportedOperationException("Boot class path mechanism is not supported"); }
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

    static final class OfClasses implements ClassBean {
        public Name getObjectName() { return Name.getInstance("java.lang:type=ClassLoading"); }
        public void setVerbose(boolean verbose) {}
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
