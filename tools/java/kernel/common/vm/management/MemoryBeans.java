package vm.management;

import java.util.List;
import vm.Builtins;
import vm.management.Jdk.*;

/** The heap's spaces and collections, under the names that the Serial collector has for them; code; and buffers. */
final class MemoryBeans {
    private static final String EDEN = "Eden Space";
    private static final String SURVIVOR = "Survivor Space";
    private static final String OLD = "Tenured Gen";
    private static final Pool CODE = new Pool("CodeCache", "code");

    static final List<Pool> POOLS = List.of(CODE, new Pool(EDEN, "eden"), new Pool(SURVIVOR, "survivor"), new Pool(OLD, "old"));
    static final List<Collector> COLLECTORS = List.of(
            new Collector("Copy", "young", List.of(EDEN, SURVIVOR)), new Collector("MarkSweepCompact", "full", List.of(EDEN, SURVIVOR, OLD)));
    static final List<Buffers> BUFFERS = List.of(new Buffers("mapped"), new Buffers("direct"));

    private MemoryBeans() {}

    /** The figures are read one after another, and must agree although a collection may come between. */
    private static Usage usage(long used, long committed, long max) {
        return new Usage(-1, Math.min(used, committed), committed, max < 0 ? max : Math.max(max, committed));
    }

    static final class Whole implements MemoryBean {
        public Name getObjectName() { return Name.getInstance("java.lang:type=Memory"); }
        public Usage getHeapMemoryUsage() { return usage(Builtins.heapUsed(), Builtins.heapCommitted(), Builtins.heapMax()); }
        public Usage getNonHeapMemoryUsage() { return CODE.getUsage(); }
        public int getObjectPendingFinalizationCount() { return 0; }
        public boolean isVerbose() { return false; }
        public void setVerbose(boolean verbose) {}
        public void gc() { Builtins.collect(); }
    }

    static final class Pool implements PoolBean {
        private final String name;
        private final String gauge;
        /** The most that anyone has been told. */
        private long peakUsed;
        private long peakCommitted;

        Pool(String name, String gauge) {
            this.name = name;
            this.gauge = gauge;
        }

        public Name getObjectName() { return Name.getInstance("java.lang:type=MemoryPool,name=" + name); }
        public String getName() { return name; }
        public PoolType getType() { return PoolType.valueOf(this == CODE ? "NON_HEAP" : "HEAP"); }
        public boolean isValid() { return true; }

        public String[] getMemoryManagerNames() {
            return COLLECTORS.stream().filter(collector -> collector.pools.contains(name)).map(Collector::getName).toArray(String[]::new);
        }

        /** The spaces share the heap's limit, and the old one can grow into nearly all of it. */
        private long max() { return name.equals(OLD) ? Builtins.heapMax() : -1; }

        public synchronized Usage getUsage() {
            Usage usage = usage(Builtins.gauge(gauge + ".used"), Builtins.gauge(gauge + ".committed"), max());
            peakUsed = Math.max(peakUsed, usage.getUsed());
            peakCommitted = Math.max(peakCommitted, usage.getCommitted());
            return usage;
        }

        public synchronized Usage getPeakUsage() {
            getUsage();
            return usage(peakUsed, peakCommitted, max());
        }

        public synchronized void resetPeakUsage() { peakUsed = peakCommitted = 0; }
        public Usage getCollectionUsage() { return null; }

        private static RuntimeException noThresholds() { return new UnsupportedOperationException("Usage thresholds are not supported"); }

        public boolean isUsageThresholdSupported() { return false; }
        public boolean isUsageThresholdExceeded() { throw noThresholds(); }
        public long getUsageThreshold() { throw noThresholds(); }
        public long getUsageThresholdCount() { throw noThresholds(); }
        public void setUsageThreshold(long threshold) { throw noThresholds(); }
        public boolean isCollectionUsageThresholdSupported() { return false; }
        public boolean isCollectionUsageThresholdExceeded() { throw noThresholds(); }
        public long getCollectionUsageThreshold() { throw noThresholds(); }
        public long getCollectionUsageThresholdCount() { throw noThresholds(); }
        public void setCollectionUsageThreshold(long threshold) { throw noThresholds(); }
    }

    static final class Collector implements CollectorBean {
        private final String name;
        private final String gauge;
        private final List<String> pools;

        Collector(String name, String gauge, List<String> pools) {
            this.name = name;
            this.gauge = gauge;
            this.pools = pools;
        }

        public Name getObjectName() { return Name.getInstance("java.lang:type=GarbageCollector,name=" + name); }
        public String getName() { return name; }
        public boolean isValid() { return true; }
        public String[] getMemoryPoolNames() { return pools.toArray(new String[0]); }
        public long getCollectionCount() { return Builtins.gauge(gauge + ".count"); }
        public long getCollectionTime() { return Builtins.gauge(gauge + ".millis"); }
    }

    static final class Buffers implements BufferBean {
        private final String name;

        Buffers(String name) {
            this.name = name;
        }

        public Name getObjectName() { return Name.getInstance("java.nio:type=BufferPool,name=" + name); }
        public String getName() { return name; }
        public long getCount() { return Builtins.gauge(name + ".count"); }
        public long getTotalCapacity() { return Builtins.gauge(name + ".used"); }
        public long getMemoryUsed() { return getTotalCapacity(); }
    }
}
