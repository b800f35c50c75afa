package java.lang;

import java.util.ArrayList;
import java.util.List;
import vm.Builtins;

/** Ends the program, once, after its hooks. */
final class Shutdown {
    private static Hooks hooks;
    private static boolean begun;

    private Shutdown() {}

    static synchronized Hooks hooks() {
        if (begun) {
            throw new IllegalStateException("Shutdown in progress");
        }
        if (hooks == null) {
            hooks = new Hooks();
            Thread dispatcher = new Thread(ThreadGroup.MAIN.getParent(), Shutdown::awaitSignal, "Signal Dispatcher", 0, false);
            dispatcher.setDaemon(true);
            dispatcher.start();
            Builtins.exitRequest(dispatcher.vmId);
        }
        return hooks;
    }

    private static void awaitSignal() {
        int status;
        while ((status = Builtins.exitRequest(Builtins.threadId())) == 0) {
            Builtins.clearInterrupt();
            Builtins.park(-1);
        }
        exit(status);
    }

    /** Whether the caller is the first to ask, and so the one that ends the program. */
    private static synchronized boolean begin() {
        boolean first = !begun;
        begun = true;
        return first;
    }

    /** Returns only if another thread is already ending the program. */
    static void tryExit(int status) {
        if (begin()) {
            if (hooks != null) {
                hooks.run();
            }
            Builtins.exit(status);
        }
    }

    static void exit(int status) {
        tryExit(status);
        while (true) {
            Builtins.clearInterrupt();
            Builtins.park(-1);
        }
    }

    /** An object, so that programs without hooks link none of this. */
    static final class Hooks {
        private final List<Thread> threads = new ArrayList<>();
        private final List<Runnable> afterThreads = new ArrayList<>();

        synchronized void add(Thread hook) {
            if (hook.isAlive()) {
                throw new IllegalArgumentException("Hook already running");
            }
            if (threads.contains(hook)) {
                throw new IllegalArgumentException("Hook previously registered");
            }
            threads.add(hook);
        }

        synchronized boolean remove(Thread hook) {
            return threads.remove(hook);
        }

        synchronized void addLast(Runnable action) {
            afterThreads.add(action);
        }

        synchronized void run() {
            for (Thread hook : threads) {
                if (hook.getState() == Thread.State.NEW) {
                    hook.start();
                }
            }
            for (Thread hook : threads) {
                while (hook.isAlive()) {
                    try {
                        hook.join();
                    } catch (InterruptedException ignored) {
                        // The program is ending whatever the interrupter wanted.
                    }
                }
            }
            for (Runnable action : afterThreads) {
                action.run();
            }
        }
    }
}
