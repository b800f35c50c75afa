// flags: -Xmx32m -XX:MaxDirectMemorySize=8m
// stress: no
// Memory that goes away: weak maps, reference queues, cleaners, soft references and direct buffers.
import java.lang.ref.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;

public class Caches {
    public static void main(String[] args) throws InterruptedException {
        Map<Object, String> labels = new WeakHashMap<>();
        Object kept = new Object();
        labels.put(kept, "kept");
        labels.put(new Object(), "dropped");
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Reference<Object> phantom = new PhantomReference<>(new Object(), queue);
        CountDownLatch cleaned = new CountDownLatch(1);
        Cleaner.create().register(new Object(), cleaned::countDown);
        System.gc();
        System.out.println((queue.remove() == phantom) + " " + cleaned.await(5, TimeUnit.MINUTES));
        while (labels.size() > 1) Thread.sleep(1);
        System.out.println(labels.values() + " " + labels.containsKey(kept));

        List<SoftReference<byte[]>> soft = new ArrayList<>();
        for (int i = 0; i < 100; i++) soft.add(new SoftReference<>(new byte[1 << 20]));
        System.out.println(soft.get(0).get() == null);

        long sum = 0;
        for (int i = 0; i < 100; i++) sum += ByteBuffer.allocateDirect(1 << 20).putInt(8, i).getInt(8);
        System.out.println(sum);
        List<ByteBuffer> slices = new ArrayList<>();
        try {
            while (true) slices.add(ByteBuffer.allocateDirect(3 << 20).put(5, (byte) 9).slice(5, 1));
        } catch (OutOfMemoryError e) {
            System.out.println(slices.size() + " " + slices.get(0).get(0));
        }

        Map<String, Integer> recent = new LinkedHashMap<>(4, 0.75f, true) {
            @Override
            protected boolean removeEldestEntry(Map.Entry<String, Integer> eldest) { return size() > 3; }
        };
        for (String key : "a b c a d e a".split(" ")) recent.merge(key, 1, Integer::sum);
        System.out.println(recent);
    }
}
