// jdk: 25
// stress: 5000
// Virtual threads give their carriers up inside monitors, and while another initialises a class.
import java.lang.ref.*;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

public class VirtualMonitors {
    static int arrived;
    static boolean isOpen;

    static class Slow {
        static final int VALUE;

        static {
            try {
                Thread.sleep(50);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            VALUE = 3;
        }
    }

    interface Work {
        void run() throws InterruptedException;
    }

    static List<Thread> start(int count, Work work) {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(Thread.startVirtualThread(() -> {
                try {
                    work.run();
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }));
        }
        return threads;
    }

    public static void main(String[] args) throws InterruptedException {
        Object gate = new Object();
        CountDownLatch all = new CountDownLatch(5000);
        List<Thread> waiters = start(5000, () -> {
            synchronized (gate) {
                all.countDown();
                while (!isOpen) gate.wait();
                arrived++;
            }
        });
        all.await();
        synchronized (gate) {
            System.gc();
            isOpen = true;
            gate.notifyAll();
            System.out.println(waiters.getFirst().getState());
        }
        for (Thread thread : waiters) thread.join();
        System.out.println("arrived " + arrived);

        AtomicInteger sum = new AtomicInteger();
        for (Thread thread : start(500, () -> sum.addAndGet(Slow.VALUE))) thread.join();
        System.out.println("sum " + sum);

        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        List<Thread> reapers = start(300, queue::remove);
        List<Reference<Object>> references = new ArrayList<>();
        for (int i = 0; i < 300; i++) references.add(new WeakReference<>(new Object(), queue));
        System.gc();
        for (Thread thread : reapers) thread.join();
        System.out.println("cleared " + references.stream().filter(it -> it.get() == null).count());
    }
}
