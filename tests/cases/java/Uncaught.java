// exit: 1
// stderr: Exception in thread "worker" java.lang.ArithmeticException: / by zero
// stderr: Exception in thread "main" java.lang.IllegalStateException: cannot load
// stderr: at Uncaught.load(Uncaught.java:22)
// stderr: Caused by: java.io.IOException: disk
// Uncaught exceptions, their traces, and the order in which a program ends.
import java.io.*;

public class Uncaught {
    static class Resource implements AutoCloseable {
        public void close() { throw new UnsupportedOperationException("close"); }
    }

    static void read() throws IOException {
        try (Resource resource = new Resource()) {
            throw new IOException("disk");
        }
    }

    static void load() {
        try { read(); } catch (IOException e) {
            throw new IllegalStateException("cannot load", e);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Thread worker = new Thread(() -> System.out.println(1 / args.length), "worker");
        worker.start();
        worker.join();
        Thread handled = new Thread(() -> { throw new Error("mine"); });
        handled.setUncaughtExceptionHandler((thread, e) -> System.out.println(thread.getName() + " " + e));
        handled.start();
        handled.join();
        try {
            Runnable indirect = () -> load();
            indirect.run();
        } catch (RuntimeException e) {
            e.printStackTrace(System.out);
        }
        System.out.println(Thread.currentThread().getStackTrace()[1]);

        Thread main = Thread.currentThread();
        new Thread(() -> {
            try {
                main.join();
            } catch (InterruptedException e) {
                return;
            }
            System.out.println("outlived main");
        }).start();
        load();
    }
}
