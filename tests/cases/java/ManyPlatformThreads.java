// stress: no
// flags: -Xlog:disable
// 15,000 parked platform threads either all start or end in an OutOfMemoryError that the program survives.
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

public class ManyPlatformThreads {
    static volatile boolean released;

    public static void main(String[] args) throws InterruptedException {
        AtomicInteger finished = new AtomicInteger();
        Runnable task = () -> {
            while (!released) LockSupport.park();
            finished.incrementAndGet();
        };
        List<Thread> started = new ArrayList<>();
        try {
            for (int i = 0; i < 15_000; i++) {
                Thread thread = new Thread(null, task, "parked-" + i, 256 * 1024);
                thread.start();
                started.add(thread);
            }
        } catch (OutOfMemoryError e) {
            System.err.println("refused: " + e.getMessage());
        }
        System.err.println("started " + started.size());
        released = true;
        for (Thread thread : started) LockSupport.unpark(thread);
        for (Thread thread : started) thread.join();
        System.out.println("at least 1000 started: " + (started.size() >= 1000));
        System.out.println("all that started finished: " + (finished.get() == started.size()));
    }
}
