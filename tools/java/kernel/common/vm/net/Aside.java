package vm.net;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import jdk.internal.misc.InnocuousThread;
import vm.Needs;

/** For long calls that the poller cannot watch. A virtual thread would hold up those that share its stack. */
final class Aside {
    private Aside() {}

    static boolean isNeeded() {
        return Needs.virtualThreads() && Thread.currentThread().isVirtual();
    }

    /** Makes a virtual thread's call on a platform thread. */
    static <T> T call(Supplier<T> work) {
        return Needs.virtualThreads() && isNeeded() ? CompletableFuture.supplyAsync(work, Aside::start).join() : work.get();
    }

    private static void start(Runnable task) {
        Thread thread = InnocuousThread.newSystemThread("Network call", task);
        thread.setDaemon(true);
        thread.start();
    }
}
