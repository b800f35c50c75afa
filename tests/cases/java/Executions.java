// flags: -Djava.util.concurrent.ForkJoinPool.common.parallelism=3
// java.util.concurrent: executors, futures, fork/join, queues, locks and synchronisers.
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

public class Executions {
    static class Fibonacci extends RecursiveTask<Integer> {
        final int n;

        Fibonacci(int n) { this.n = n; }

        protected Integer compute() {
            if (n < 2) return n;
            ForkJoinTask<Integer> left = new Fibonacci(n - 1).fork();
            return new Fibonacci(n - 2).compute() + left.join();
        }
    }

    static final InheritableThreadLocal<String> USER = new InheritableThreadLocal<>();

    public static void main(String[] args) throws Exception {
        USER.set("ada");
        ExecutorService pool = Executors.newFixedThreadPool(3);
        ConcurrentMap<Integer, LongAdder> tally = new ConcurrentHashMap<>();
        AtomicLongArray cells = new AtomicLongArray(4);
        AtomicReference<String> longest = new AtomicReference<>("");
        List<Callable<Integer>> tasks = new ArrayList<>();
        for (int t = 1; t <= 6; t++) {
            int id = t;
            tasks.add(() -> {
                for (int i = 0; i < 100; i++) {
                    tally.computeIfAbsent(i % 3, k -> new LongAdder()).increment();
                    cells.addAndGet(ThreadLocalRandom.current().nextInt(1), id);
                }
                longest.accumulateAndGet("x".repeat(id), (a, b) -> a.length() > b.length() ? a : b);
                return id * id;
            });
        }
        int sum = 0;
        for (Future<Integer> future : pool.invokeAll(tasks)) sum += future.get();
        System.out.println(sum + " " + tally + " " + cells + " " + longest + " " + pool.submit(USER::get).get());
        System.out.println(pool.submit(() -> Thread.currentThread().getName()).get().matches("pool-1-thread-[123]"));
        try {
            pool.submit(() -> 1 / (args.length)).get();
        } catch (ExecutionException e) {
            System.out.println(e.getMessage());
        }
        Future<?> slow = pool.submit(() -> { Thread.sleep(600_000); return null; });
        try {
            slow.get(10, TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            System.out.println("timed out " + slow.cancel(true));
        }

        System.out.println(CompletableFuture.supplyAsync(() -> 6).thenCombine(CompletableFuture.supplyAsync(() -> 7, pool), (a, b) -> a * b)
                .thenComposeAsync(n -> CompletableFuture.completedFuture("answer " + n)).join());
        System.out.println(CompletableFuture.runAsync(() -> { throw new IllegalStateException("no"); }).handle((v, e) -> e).get());
        System.out.println(new CompletableFuture<String>().completeOnTimeout("late", 5, TimeUnit.MILLISECONDS).get());
        CountDownLatch ranOnWorker = new CountDownLatch(1);
        ForkJoinPool.commonPool().execute(ranOnWorker::countDown);
        ranOnWorker.await();
        System.out.println(new ForkJoinPool(2).invoke(new Fibonacci(12)));

        BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(2);
        SynchronousQueue<Integer> result = new SynchronousQueue<>();
        pool.submit(() -> {
            int total = 0;
            for (int item; (item = queue.take()) >= 0; ) total += item;
            result.put(total);
            return null;
        });
        for (int i = 20; i >= -1; i--) queue.put(i);
        System.out.println(result.take());

        CyclicBarrier barrier = new CyclicBarrier(3, () -> System.out.println("all arrived"));
        CountDownLatch done = new CountDownLatch(3);
        Semaphore permits = new Semaphore(1);
        ReadWriteLock lock = new ReentrantReadWriteLock();
        Set<Integer> seen = new ConcurrentSkipListSet<>();
        Queue<Integer> order = new ConcurrentLinkedQueue<>();
        for (int i = 0; i < 3; i++) {
            pool.submit(() -> {
                int place = barrier.await();
                permits.acquire();
                lock.writeLock().lock();
                seen.add(place);
                order.add(order.size());
                lock.writeLock().unlock();
                permits.release();
                done.countDown();
                return null;
            });
        }
        done.await();
        StampedLock stamped = new StampedLock();
        System.out.println(seen + " " + new CopyOnWriteArrayList<>(order) + " " + stamped.validate(stamped.tryOptimisticRead()) + " " + new Phaser(1).arriveAndAwaitAdvance());
        pool.shutdown();
        System.out.println(pool.awaitTermination(5, TimeUnit.MINUTES));

        ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
        System.out.println(clock.schedule(() -> "tick", 5, TimeUnit.MILLISECONDS).get() + " " + clock.shutdownNow());
        Timer timer = new Timer();
        timer.schedule(new TimerTask() {
            public void run() {
                System.out.println(Thread.currentThread().getName());
                timer.cancel();
            }
        }, 5);
    }
}
