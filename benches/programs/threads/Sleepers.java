import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;

/** A hundred thousand virtual threads, or as many as the argument says, each sleep for a second. */
public class Sleepers {
    public static void main(String[] args) {
        int count = args.length == 0 ? 100_000 : Integer.parseInt(args[0]);
        LongAdder woken = new LongAdder();
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < count; i++) {
                executor.submit(() -> {
                    Thread.sleep(1000);
                    woken.increment();
                    return null;
                });
            }
        }
        System.out.println(woken);
    }
}
