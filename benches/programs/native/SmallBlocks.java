import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Keeps a million native blocks of 32 bytes, and then replaces each while four other threads compute. */
public class SmallBlocks {
    static volatile long sink;

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe unsafe = (Unsafe) field.get(null);
        long[] blocks = new long[1_000_000];
        for (int i = 0; i < blocks.length; i++) unsafe.putLong(blocks[i] = unsafe.allocateMemory(32), i);
        for (int i = 0; i < 4; i++) {
            Thread worker = new Thread(() -> {
                while (true) sink = Long.rotateLeft(Thread.currentThread().hashCode(), 7);
            });
            worker.setDaemon(true);
            worker.start();
        }
        long sum = 0;
        for (int i = 0; i < blocks.length; i++) {
            sum += unsafe.getLong(blocks[i]);
            unsafe.freeMemory(blocks[i]);
            blocks[i] = unsafe.allocateMemory(32);
        }
        System.out.println(sum);
    }
}
