package java.lang;

import java.util.Objects;
import vm.Builtins;
import vm.Intrinsics;

/** The heap's figures and the ways to end the program. */
public class Runtime {
    private static final Runtime CURRENT = new Runtime();

    private Runtime() {}

    public static Runtime getRuntime() {
        return CURRENT;
    }

    public int availableProcessors() {
        return Builtins.processorCount();
    }

    public long totalMemory() {
        return Builtins.heapCommitted();
    }

    public long freeMemory() {
        return Math.max(Builtins.heapCommitted() - Builtins.heapUsed(), 0);
    }

    public long maxMemory() {
        return Builtins.heapMax();
    }

    public void gc() {
        Builtins.collect();
    }

    /** Finalizers never run, so none is pending. */
    public void runFinalization() {}

    public void exit(int status) {
        Shutdown.exit(status);
    }

    public void halt(int status) {
        Builtins.exit(status);
    }

    public void addShutdownHook(Thread hook) {
        Shutdown.hooks().add(hook);
    }

    public boolean removeShutdownHook(Thread hook) {
        return Shutdown.hooks().remove(Objects.requireNonNull(hook));
    }

    public static RuntimeVersion version() {
        return RuntimeVersion.parse(Integer.toString(Intrinsics.featureVersion()));
    }
}
