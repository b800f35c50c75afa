package java.lang;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import vm.Builtins;
import vm.OpenFile;

/** A child process. A daemon thread waits for its end, so that waiting for that can be interrupted. */
final class ProcessImpl extends Process {
    private static final int INPUT = 0;
    private static final int OUTPUT = 1;
    private static final int ERROR = 2;

    private final long pid;
    /** This side of each of the child's streams that is a pipe. */
    private final OpenFile[] pipes;
    private final OutputStream input;
    private InputStream output;
    private final InputStream error;
    private Integer status;

    private ProcessImpl(long pid, OpenFile[] pipes) {
        this.pid = pid;
        this.pipes = pipes;
        input = pipes[INPUT] == null ? ProcessBuilder.NullOutputStream.INSTANCE : new BufferedOutputStream(new FileOutputStream(new FileDescriptor(pipes[INPUT])));
        output = reading(pipes[OUTPUT]);
        error = reading(pipes[ERROR]);
        Thread reaper = new Thread(() -> ended(Builtins.processWait(pid)), "process reaper");
        reaper.setDaemon(true);
        reaper.start();
    }

    private static InputStream reading(OpenFile pipe) {
        return pipe == null ? ProcessBuilder.NullInputStream.INSTANCE : new BufferedInputStream(new FileInputStream(new FileDescriptor(pipe)));
    }

    static Process start(String[] command, Map<String, String> environment, String directory, Redirect[] redirects, boolean joinsErrors) throws IOException {
        StringBuilder variables = new StringBuilder();
        (environment == null ? System.getenv() : environment).forEach((name, value) -> variables.append(name).append('=').append(value).append('\0'));
        OpenFile[] pipes = new OpenFile[3];
        int[] streams = {INPUT, OUTPUT, ERROR};
        List<OpenFile> unneeded = new ArrayList<>();
        try {
            for (int stream = INPUT; stream <= (joinsErrors ? OUTPUT : ERROR); stream++) {
                Redirect redirect = redirects == null ? Redirect.PIPE : redirects[stream];
                if (redirect != Redirect.INHERIT) {
                    OpenFile given = open(redirect, stream, pipes);
                    unneeded.add(given);
                    streams[stream] = given.result();
                }
            }
            long pid = Builtins.processStart(String.join("\0", command), variables.toString(), directory == null ? "." : directory,
                    streams[INPUT], streams[OUTPUT], streams[joinsErrors ? OUTPUT : ERROR]);
            if (pid < 0) {
                unneeded.addAll(java.util.Arrays.asList(pipes));
                String reason = Builtins.errorText((int) pid);
                throw new IOException(vm.Intrinsics.featureVersion() < 25 ? "error=" + -pid + ", " + reason : "Exec failed, error: " + -pid + " (" + reason + ") ");
            }
            return new ProcessImpl(pid, pipes);
        } finally {
            for (OpenFile file : unneeded) {
                if (file != null) {
                    file.close();
                }
            }
        }
    }

    /** Gives the child's side. */
    private static OpenFile open(Redirect redirect, int stream, OpenFile[] pipes) throws IOException {
        if (redirect.file() != null) {
            int writing = OpenFile.WRITE | OpenFile.CREATE | (redirect.append() ? OpenFile.APPEND : OpenFile.TRUNCATE);
            return OpenFile.forStream(redirect.file().getPath(), stream == INPUT ? OpenFile.READ : writing);
        }
        if ((Object) redirect instanceof FromProcess earlier) {
            return earlier.output;
        }
        long ends = OpenFile.checked(Builtins.filePipe());
        OpenFile reader = OpenFile.adopt((int) ends);
        OpenFile writer = OpenFile.adopt((int) (ends >>> 32));
        reader.endsQuietly = true;
        pipes[stream] = stream == INPUT ? writer : reader;
        return stream == INPUT ? reader : writer;
    }

    /** Within a pipeline, the output of the process before. */
    @vm.Patch("java.lang.ProcessBuilder$RedirectPipeImpl")
    private static final class FromProcess {
        OpenFile output;

        @vm.Alias FromProcess() {}
    }

    private synchronized void ended(int status) {
        this.status = status;
        notifyAll();
    }

    public OutputStream getOutputStream() { return input; }
    public InputStream getInputStream() { return output; }
    public InputStream getErrorStream() { return error; }
    public long pid() { return pid; }
    public ProcessHandle toHandle() { return new ProcessHandleImpl(pid); }
    public boolean supportsNormalTermination() { return true; }
    public synchronized boolean isAlive() { return status == null; }
    public void destroy() { stop(false); }

    public Process destroyForcibly() {
        stop(true);
        return this;
    }

    private void stop(boolean forces) {
        Builtins.processStop(pid, forces);
        for (OpenFile pipe : pipes) {
            try {
                if (pipe != null) {
                    pipe.close();
                }
            } catch (IOException ignored) {
                // The process is going, and its streams with it.
            }
        }
    }

    public synchronized int waitFor() throws InterruptedException {
        while (status == null) {
            wait();
        }
        return status;
    }

    public synchronized boolean waitFor(long time, TimeUnit unit) throws InterruptedException {
        for (long start = System.nanoTime(), left; status == null && (left = unit.toNanos(time) - (System.nanoTime() - start)) > 0; ) {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        return status != null;
    }

    public synchronized int exitValue() {
        if (status == null) {
            throw new IllegalThreadStateException("process hasn't exited");
        }
        return status;
    }

    @Override
    public synchronized String toString() {
        return "Process[pid=" + pid + ", exitValue=" + (status == null ? "\"not exited\"" : status) + "]";
    }

    /** Without the JDK's logging and events. */
    @vm.Patch("java.lang.ProcessBuilder")
    static final class Builder {
        @vm.Alias private List<String> command;
        @vm.Alias private java.io.File directory;
        @vm.Alias private Map<String, String> environment;
        @vm.Alias private boolean redirectErrorStream;

        @vm.Alias native Redirect[] redirects();

        public static List<Process> startPipeline(List<Builder> builders) throws IOException {
            List<Process> started = new ArrayList<>();
            try {
                for (Builder builder : builders) {
                    Redirect[] redirects = builder.redirects().clone();
                    ProcessImpl before = started.isEmpty() ? null : (ProcessImpl) started.get(started.size() - 1);
                    if (before != null && redirects[INPUT] != Redirect.PIPE || started.size() < builders.size() - 1 && redirects[OUTPUT] != Redirect.PIPE) {
                        throw new IllegalArgumentException("The streams between the processes of a pipeline must be PIPE");
                    }
                    if (before != null) {
                        FromProcess link = new FromProcess();
                        link.output = before.pipes[OUTPUT];
                        redirects[INPUT] = (Redirect) (Object) link;
                        before.output = ProcessBuilder.NullInputStream.INSTANCE;
                    }
                    started.add(builder.start(redirects));
                }
                return started;
            } catch (IOException | RuntimeException failure) {
                started.forEach(Process::destroyForcibly);
                throw failure;
            }
        }

        private Process start(Redirect[] redirects) throws IOException {
            String[] words = command.toArray(new String[0]);
            String place = directory == null ? null : directory.toString();
            for (String word : words) {
                if (word.indexOf(0) >= 0) {
                    throw new IOException("invalid null character in command");
                }
            }
            try {
                return ProcessImpl.start(words, environment, place, redirects, redirectErrorStream);
            } catch (IOException failure) {
                throw new IOException("Cannot run program \"" + words[0] + "\"" + (place == null ? "" : " (in directory \"" + place + "\")")
                        + ": " + failure.getMessage(), failure);
            }
        }
    }
}
