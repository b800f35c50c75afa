package java.lang;

import java.io.File;
import java.io.IOException;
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

    public void load(String path) { System.load(path); }
    public void loadLibrary(String name) { System.loadLibrary(name); }

    public Process exec(String command) throws IOException { return exec(command, null, null); }
    public Process exec(String command, String[] environment) throws IOException { return exec(command, environment, null); }
    public Process exec(String[] command) throws IOException { return exec(command, null, null); }
    public Process exec(String[] command, String[] environment) throws IOException { return exec(command, environment, null); }

    public Process exec(String command, String[] environment, File directory) throws IOException {
        if (command.isEmpty()) {
            throw new IllegalArgumentException("Empty command");
        }
        return exec(command.trim().split("[ \t\n\r\f]+"), environment, directory);
    }

    public Process exec(String[] command, String[] environment, File directory) throws IOException {
        return new ProcessBuilder(command).environment(environment).directory(directory).start();
    }

    public static RuntimeVersion version() {
        return RuntimeVersion.parse(Integer.toString(Intrinsics.featureVersion()));
    }
}
