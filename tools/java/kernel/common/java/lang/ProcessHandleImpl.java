package java.lang;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import vm.Builtins;
import vm.Proc;
import vm.Text;

/** A process, as /proc describes it. The VM lets a program stop only its own children. */
final class ProcessHandleImpl implements ProcessHandle {
    private static final long POLL_NANOS = 20_000_000;

    private final long pid;

    ProcessHandleImpl(long pid) {
        this.pid = pid;
    }

    static ProcessHandleImpl current() {
        return new ProcessHandleImpl(Builtins.processId());
    }

    static Optional<ProcessHandle> get(long pid) {
        return Optional.<ProcessHandle>of(new ProcessHandleImpl(pid)).filter(ProcessHandle::isAlive);
    }

    /** Of 0: all processes. */
    static Stream<ProcessHandle> children(long parent) {
        String names = Builtins.pathList("/proc");
        return Text.split(names == null ? "" : names, '/').stream()
                .filter(name -> Character.isDigit(name.charAt(0)) && (parent == 0 || Proc.number(Proc.stat(name), Proc.PARENT) == parent))
                .map(name -> new ProcessHandleImpl(Long.parseLong(name)));
    }

    private boolean isCurrent() { return pid == Builtins.processId(); }

    public long pid() { return pid; }
    public boolean isAlive() { return isCurrent() || !Proc.stat(toString()).isEmpty(); }
    public boolean supportsNormalTermination() { return true; }
    public int compareTo(ProcessHandle other) { return Long.compare(pid, other.pid()); }
    public boolean equals(Object other) { return other instanceof ProcessHandleImpl handle && handle.pid == pid; }
    public int hashCode() { return Long.hashCode(pid); }
    public String toString() { return Long.toString(pid); }

    public Optional<ProcessHandle> parent() { return get(Proc.number(Proc.stat(toString()), Proc.PARENT)); }
    public Stream<ProcessHandle> children() { return children(pid); }
    public Stream<ProcessHandle> descendants() { return children().flatMap(child -> Stream.concat(Stream.of(child), child.descendants())); }
    public boolean destroy() { return stop(false); }
    public boolean destroyForcibly() { return stop(true); }
    public Info info() { return new Description(toString()); }

    private boolean stop(boolean forces) {
        if (isCurrent()) {
            throw new IllegalStateException("destroy of current process not allowed");
        }
        boolean isChild = parent().equals(Optional.of(current()));
        Builtins.processStop(pid, forces);
        return isChild;
    }

    public CompletableFuture<ProcessHandle> onExit() {
        if (isCurrent()) {
            throw new IllegalStateException("onExit for current process not allowed");
        }
        CompletableFuture<ProcessHandle> exit = new CompletableFuture<>();
        Thread watcher = new Thread(() -> {
            while (isAlive() && !exit.isDone()) {
                LockSupport.parkNanos(POLL_NANOS);
            }
            exit.complete(this);
        }, "process reaper");
        watcher.setDaemon(true);
        watcher.start();
        return exit;
    }

    private static final class Description implements Info {
        private final String command;
        private final List<String> words;
        private final long startTicks;
        private final long cpuNanos;
        private final long user;

        Description(String process) {
            command = Builtins.pathReadLink("/proc/" + process + "/exe");
            words = Text.split(Proc.text(process + "/cmdline"), '\0');
            startTicks = Proc.number(Proc.stat(process), Proc.START_TICKS);
            cpuNanos = Proc.cpuNanos(process);
            user = Proc.number(Proc.after(process + "/status", "Uid:"), 0);
        }

        public Optional<String> command() { return Optional.ofNullable(command); }
        public Optional<String[]> arguments() { return Optional.of(words.stream().skip(1).toArray(String[]::new)).filter(all -> all.length > 0); }
        public Optional<String> commandLine() { return command().map(start -> start + arguments().map(all -> " " + String.join(" ", all)).orElse("")); }
        public Optional<Duration> totalCpuDuration() { return Optional.of(cpuNanos).filter(nanos -> nanos >= 0).map(Duration::ofNanos); }
        public Optional<String> user() { return Optional.of(user).filter(id -> id >= 0).map(id -> Builtins.accountName(id.intValue(), false)); }

        public Optional<Instant> startInstant() {
            long boot = Proc.number(Proc.after("stat", "btime"), 0);
            return Optional.of(startTicks).filter(ticks -> ticks >= 0).map(ticks -> Instant.ofEpochSecond(boot, ticks * Proc.NANOS_PER_TICK));
        }

        @Override
        public String toString() {
            return "[user: " + user() + ", cmd: " + command + ", args: " + words.stream().skip(1).toList() + ", startTime: " + startInstant()
                    + ", totalTime: " + totalCpuDuration() + "]";
        }
    }
}
