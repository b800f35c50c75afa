// jdk: 21
// stress: no
// 100,000 virtual threads are alive at once, and each sleeps for a second.
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;

public class ManyVirtualThreads {
    public static void main(String[] args) throws InterruptedException {
        CountDownLatch allStarted = new CountDownLatch(1);
        LongAdder finished = new LongAdder();
        LongAdder sum = new LongAdder();
        Thread[] threads = new Thread[100_000];
        for (int i = 0; i < threads.length; i++) {
            int id = i;
            threads[i] = Thread.startVirtualThread(() -> {
                try {
                    allStarted.await();
                    Thread.sleep(1000);
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
                sum.add(id);
                finished.increment();
            });
        }
        allStarted.countDown();
        for (Thread thread : threads) thread.join();
        System.out.println("finished " + finished.sum());
        System.out.println("sum " + sum.sum());
    }
}
