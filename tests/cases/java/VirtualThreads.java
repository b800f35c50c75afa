// jdk: 21
// flags: -Djdk.virtualThreadScheduler.parallelism=2
// stress: 2000
// Far more virtual threads than carriers or stacks wait in every way, with live objects in deep frames.
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

public class VirtualThreads {
    static final int CROWD = 400;

    interface Work {
        void run(int index) throws Exception;
    }

    static List<Thread> start(int count, Work work) {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int index = i;
            threads.add(Thread.startVirtualThread(() -> {
                try {
                    work.run(index);
                } catch (Exception e) {
                    e.printStackTrace(System.out);
                }
            }));
        }
        return threads;
    }

    static void join(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) thread.join();
    }

    static void awaitState(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }

    static int descend(int depth, int index, CyclicBarrier barrier) throws Exception {
        int[] own = {depth, index};
        String text = "at " + depth;
        if (depth == 0) {
            barrier.await();
            return 0;
        }
        if (depth % 16 == 0) Thread.yield();
        return descend(depth - 1, index, barrier) + own[0] * own[1] + text.length();
    }

    static void deepFramesSurviveCollections() throws Exception {
        CyclicBarrier barrier = new CyclicBarrier(CROWD, System::gc);
        LongAdder sum = new LongAdder();
        join(start(CROWD, index -> {
            for (int round = 0; round < 3; round++) sum.add(descend(index % 50, index, barrier));
        }));
        System.out.println("deep " + sum);
    }

    static int counter;

    static void locks() throws Exception {
        ReentrantLock lock = new ReentrantLock();
        join(start(CROWD, index -> {
            lock.lock();
            try {
                int seen = counter;
                Thread.yield();
                counter = seen + 1;
            } finally {
                lock.unlock();
            }
        }));
        Object monitor = new Object();
        join(start(CROWD, index -> {
            synchronized (monitor) {
                int seen = counter;
                Thread.yield();
                counter = seen + 1;
            }
        }));
        System.out.println("locks " + counter);
    }

    static void chainOfQueues() throws Exception {
        List<SynchronousQueue<Integer>> queues = new ArrayList<>();
        for (int i = 0; i <= CROWD; i++) queues.add(new SynchronousQueue<>());
        List<Thread> chain = start(CROWD, index -> {
            for (int round = 0; round < 5; round++) queues.get(index + 1).put(queues.get(index).take() + index);
        });
        for (int round = 0; round < 5; round++) {
            queues.getFirst().put(round);
            System.out.println("chain " + queues.getLast().take());
        }
        join(chain);
    }

    static void interrupts() throws Exception {
        AtomicInteger interrupted = new AtomicInteger();
        List<Thread> threads = start(CROWD, index -> {
            try {
                switch (index % 3) {
                    case 0 -> Thread.sleep(1_000_000);
                    case 1 -> new Semaphore(0).acquire();
                    default -> new LinkedBlockingQueue<>().poll(1, TimeUnit.DAYS);
                }
            } catch (InterruptedException e) {
                interrupted.incrementAndGet();
            }
        });
        awaitState(threads.get(0), Thread.State.TIMED_WAITING);
        awaitState(threads.get(1), Thread.State.WAITING);
        threads.forEach(Thread::interrupt);
        join(threads);
        System.out.println("interrupted " + interrupted);
    }

    static void sleepsLastTheirTime() throws Exception {
        AtomicInteger early = new AtomicInteger();
        join(start(CROWD, index -> {
            long begin = System.nanoTime();
            LockSupport.unpark(Thread.currentThread());
            Thread.sleep(index % 20);
            if (System.nanoTime() - begin < index % 20 * 1_000_000L) early.incrementAndGet();
        }));
        System.out.println("early " + early);
    }

    static volatile boolean stop;

    /** Some of the sleepers share the spinner's stack. */
    static void aSpinnerHoldsNobodyUp() throws Exception {
        CountDownLatch asleep = new CountDownLatch(CROWD), go = new CountDownLatch(1), spinning = new CountDownLatch(1);
        List<Thread> sleepers = start(CROWD, index -> {
            asleep.countDown();
            go.await();
        });
        asleep.await();
        List<Thread> spinner = start(1, index -> {
            spinning.countDown();
            while (!stop) Thread.onSpinWait();
        });
        spinning.await();
        go.countDown();
        join(sleepers);
        stop = true;
        join(spinner);
        System.out.println("spinner stopped");
    }

    static int endless(int depth) {
        return endless(depth + 1) + 1;
    }

    static final ThreadLocal<Integer> OWN = new ThreadLocal<>();

    static void eachHasItsOwn() throws Exception {
        AtomicInteger kept = new AtomicInteger();
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < CROWD; i++) {
                int index = i;
                executor.submit(() -> {
                    Thread self = Thread.currentThread();
                    OWN.set(index);
                    Thread.sleep(2);
                    if (OWN.get() == index && self == Thread.currentThread()) kept.incrementAndGet();
                    return null;
                });
            }
            System.out.println(executor.submit(() -> {
                try {
                    return "returned " + endless(0);
                } catch (StackOverflowError e) {
                    Thread.sleep(1);
                    return "overflowed";
                }
            }).get());
        }
        System.out.println("kept " + kept);
    }

    static void looks() throws Exception {
        CountDownLatch done = new CountDownLatch(1);
        Thread thread = Thread.ofVirtual().name("v", 7).uncaughtExceptionHandler((failed, e) -> {
            System.out.println(failed.getName() + " threw " + e.getMessage());
        }).unstarted(() -> {
            while (done.getCount() > 0) LockSupport.park();
            throw new IllegalStateException("at last");
        });
        System.out.println(thread.toString().replaceAll("#\\d+", "#"));
        thread.setPriority(9);
        thread.start();
        awaitState(thread, Thread.State.WAITING);
        System.out.println(thread.toString().replaceAll("#\\d+", "#") + " " + thread.getThreadGroup().getName() + " "
                + thread.isVirtual() + " " + thread.isDaemon() + " " + thread.getPriority() + " "
                + Thread.getAllStackTraces().containsKey(thread));
        for (StackTraceElement frame : thread.getStackTrace()) {
            if (frame.getClassName().equals("VirtualThreads")) System.out.println("at line " + frame.getLineNumber());
        }
        try {
            thread.setDaemon(false);
        } catch (IllegalArgumentException e) {
            System.out.println(e.getMessage());
        }
        done.countDown();
        LockSupport.unpark(thread);
        thread.join();
        System.out.println(thread.toString().replaceAll("#\\d+", "#"));
    }

    public static void main(String[] args) throws Exception {
        deepFramesSurviveCollections();
        locks();
        chainOfQueues();
        interrupts();
        sleepsLastTheirTime();
        aSpinnerHoldsNobodyUp();
        eachHasItsOwn();
        looks();
        // These are still paused when the program ends.
        start(CROWD, index -> Thread.sleep(1_000_000));
    }
}
