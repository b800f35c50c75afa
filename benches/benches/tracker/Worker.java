import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.util.concurrent.atomic.AtomicLong;
import sun.misc.Unsafe;

/** HotSpot's side of the tracker benchmark. It speaks the protocol of worker.rs, for the pair alone. */
public class Worker {
    static final Unsafe UNSAFE = unsafe();

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    static void pairs(long iterations) {
        for (long i = 0; i < iterations; i++) UNSAFE.freeMemory(UNSAFE.allocateMemory(64));
    }

    static long onThreads(int count, long iterations) throws InterruptedException {
        var clock = ManagementFactory.getThreadMXBean();
        var ready = new AtomicLong();
        var firstStart = new AtomicLong(Long.MAX_VALUE);
        var lastEnd = new AtomicLong(Long.MIN_VALUE);
        var threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            threads[i] = new Thread(() -> {
                ready.incrementAndGet();
                while (ready.get() < count) Thread.onSpinWait();
                long start = System.nanoTime(), before = clock.getCurrentThreadCpuTime();
                pairs(iterations);
                long end = count == 1 ? start + clock.getCurrentThreadCpuTime() - before : System.nanoTime();
                firstStart.accumulateAndGet(start, Math::min);
                lastEnd.accumulateAndGet(end, Math::max);
            });
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
        return lastEnd.get() - firstStart.get();
    }

    public static void main(String[] arguments) throws Exception {
        for (int round = 0; round < 20_000; round++) pairs(100);
        var requests = new BufferedReader(new InputStreamReader(System.in));
        for (String request; (request = requests.readLine()) != null; ) {
            String[] words = request.split(" ");
            boolean isPair = words[0].equals("pair");
            System.out.println(isPair ? onThreads(Integer.parseInt(words[1]), Long.parseLong(words[2])) : "none");
        }
    }
}
