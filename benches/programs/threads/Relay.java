import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** Numbers pass through a chain of a thousand virtual threads, each of which waits at a queue of one. */
public class Relay {
    public static void main(String[] args) throws InterruptedException {
        BlockingQueue<Integer> first = new ArrayBlockingQueue<>(1), last = first;
        for (int i = 0; i < 1_000; i++) {
            BlockingQueue<Integer> from = last, to = last = new ArrayBlockingQueue<>(1);
            Thread.startVirtualThread(() -> {
                try {
                    while (true) to.put(from.take() + 1);
                } catch (InterruptedException stopped) {
                    // Nothing is left to pass on.
                }
            });
        }
        long sum = 0;
        for (int i = 0; i < 3_000; i++) {
            first.put(i);
            if (i >= 100) sum += last.take();
        }
        System.out.println(sum);
    }
}
