// Leaks of Netty's buffers, beside an innocent line that takes far more and so is the one that grows the pool.
// A comment `// leak: NAME` marks the line that must be blamed.
import io.netty.buffer.*;
import java.util.ArrayList;
import java.util.List;

public class Pooled {
    static final ByteBufAllocator pool = new PooledByteBufAllocator(true, 1, 1, 8192, 8);
    static final List<ByteBuf> kept = new ArrayList<>();

    static void work(boolean onHeap) {
        for (int part = 0; part < 10; part++) {
            (onHeap ? pool.heapBuffer(1 << 20) : pool.directBuffer(1 << 20)).writeZero(4096).release(); // innocent
        }
    }

    static void leak(String kind) {
        switch (kind) {
            case "kept" -> kept.add(pool.directBuffer(16 << 10).writeZero(16 << 10)); // leak: kept
            case "dropped" -> pool.directBuffer(16 << 10).writeZero(16 << 10); // leak: dropped
            case "heap" -> pool.heapBuffer(16 << 10).writeZero(16 << 10); // leak: heap
            case "unpooled" -> kept.add(Unpooled.directBuffer(256 << 10)); // leak: unpooled
            default -> {}
        }
    }

    public static void main(String[] args) throws InterruptedException {
        work(args[0].equals("heap"));
        System.out.println("ready");
        while (true) {
            work(args[0].equals("heap"));
            leak(args[0]);
            Thread.sleep(args[0].equals("unpooled") ? 100 : 10);
        }
    }
}
