package vm.management;

import java.util.List;
import vm.Builtins;
import vm.Proc;
import vm.Text;
import vm.management.Jdk.*;

/** The machine and this process. Under a budget, that is the total memory, as a container's limit is to HotSpot. */
final class HostSystem implements FullSystemBean {
    private static final int IDLE = 3;
    private static final int WAITING = 4;
    private static final int TICK_KINDS = 8;

    private final Load process = new Load();
    private final Load machine = new Load();

    /** The busy share of the time since it was last asked. */
    private static final class Load {
        private long lastBusy;
        private long lastTotal;

        synchronized double next(long busy, long total) {
            double share = total > lastTotal ? (double) (busy - lastBusy) / (total - lastTotal) : 0;
            lastBusy = busy;
            lastTotal = total;
            return Math.max(0, Math.min(share, 1));
        }
    }

    static long userNanos(String process) {
        return Math.max(-1, Proc.number(Proc.stat(process), Proc.USER_TICKS) * Proc.NANOS_PER_TICK);
    }

    private static long bytes(String file, String label) {
        return Math.max(-1, Proc.number(Proc.after(file, label), 0) * 1024);
    }

    public Name getObjectName() { return Name.getInstance("java.lang:type=OperatingSystem"); }
    public String getName() { return System.getProperty("os.name"); }
    public String getArch() { return System.getProperty("os.arch"); }
    public String getVersion() { return System.getProperty("os.version"); }
    public int getAvailableProcessors() { return Builtins.processorCount(); }
    public long getProcessCpuTime() { return Proc.cpuNanos("self"); }
    public double getProcessCpuLoad() { return process.next(getProcessCpuTime(), System.nanoTime() * getAvailableProcessors()); }
    public long getCommittedVirtualMemorySize() { return bytes("self/status", "VmSize:"); }
    public long getTotalSwapSpaceSize() { return bytes("meminfo", "SwapTotal:"); }
    public long getFreeSwapSpaceSize() { return bytes("meminfo", "SwapFree:"); }
    public long getMaxFileDescriptorCount() { return Proc.number(Proc.after("self/limits", "Max open files"), 0); }

    public long getTotalMemorySize() {
        long budget = Builtins.gauge("budget");
        return budget < 0 ? bytes("meminfo", "MemTotal:") : budget;
    }

    public long getFreeMemorySize() {
        long budget = Builtins.gauge("budget");
        return budget < 0 ? bytes("meminfo", "MemFree:") : Math.max(0, budget - bytes("self/status", "RssAnon:"));
    }

    /** Less the one through which they are listed. */
    public long getOpenFileDescriptorCount() {
        String names = Builtins.pathList("/proc/self/fd");
        return names == null ? -1 : Text.split(names, '/').size() - 1;
    }

    public double getSystemLoadAverage() {
        List<String> loads = Proc.after("loadavg", "");
        return loads.isEmpty() ? -1 : Double.parseDouble(loads.get(0));
    }

    public double getCpuLoad() {
        List<String> ticks = Proc.after("stat", "cpu ");
        long total = 0;
        for (int kind = 0; kind < TICK_KINDS; kind++) {
            total += Proc.number(ticks, kind);
        }
        return ticks.isEmpty() ? -1 : machine.next(total - Proc.number(ticks, IDLE) - Proc.number(ticks, WAITING), total);
    }
}
