import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.zip.GZIPOutputStream;

/** Busy and bounded: it churns a cache, so that old objects die, and closes its zlib streams. */
public class Healthy {
    static volatile Object scratch;
    static final Object[] cache = new Object[10_000];
    static final Random random = new Random(1);

    static Object serve() throws Exception {
        for (int i = 0; i < 100; i++) {
            cache[random.nextInt(cache.length)] = new byte[1000];
            scratch = String.format("%d %s", i, List.of(i, "x").stream().map(Object::toString).toList());
        }
        try (var zipped = new GZIPOutputStream(new ByteArrayOutputStream())) {
            zipped.write(new byte[5000]);
        }
        return null;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < cache.length; i++) cache[i] = new byte[1000];
        var pool = Executors.newFixedThreadPool(4);
        System.gc();
        System.out.println("ready");
        for (int request = 0; request < 10_000; request++) {
            pool.submit(Healthy::serve).get();
            Thread.sleep(10);
        }
        System.exit(0);
    }
}
