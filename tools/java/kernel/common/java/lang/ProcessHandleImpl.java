package java.lang;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import vm.Builtins;
import vm.Unsupported;

/** This process, so that a program can print its pid for jcmd. No other can be named. */
final class ProcessHandleImpl implements ProcessHandle {
    private static final ProcessHandleImpl CURRENT = new ProcessHandleImpl();

    static ProcessHandleImpl current() {
        return CURRENT;
    }

    public long pid() { return Builtins.processId(); }
    public boolean isAlive() { return true; }
    public boolean supportsNormalTermination() { return true; }
    public int compareTo(ProcessHandle other) { return Long.compare(pid(), other.pid()); }
    public String toString() { return Long.toString(pid()); }

    public boolean destroy() { throw new IllegalStateException("destroy of current process not allowed"); }
    public boolean destroyForcibly() { return destroy(); }
    public CompletableFuture<ProcessHandle> onExit() { throw new IllegalStateException("onExit for current process not allowed"); }

    public Optional<ProcessHandle> parent() { throw Unsupported.missing("Another process"); }
    public Stream<ProcessHandle> children() { return Stream.empty(); }
    public Stream<ProcessHandle> descendants() { return Stream.empty(); }
    public Info info() { throw Unsupported.missing("ProcessHandle.Info"); }
}
