// hotspot: no
// flags: -XX:MaxDirectMemorySize=16m
// What would corrupt HotSpot's memory throws here, even while another thread frees the block.
import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import sun.misc.Unsafe;

public class NativeMisuse {
    static Unsafe unsafe;
    static volatile long published;
    static volatile boolean isOver;

    static void attempt(String name, Runnable misuse) {
        try {
            misuse.run();
            System.out.println(name + " went through");
        } catch (RuntimeException | InternalError e) {
            System.out.println(name + ": " + e.toString().replaceAll("0x\\p{XDigit}+", "N"));
        }
    }

    static void alone() throws Exception {
        long block = unsafe.allocateMemory(32);
        attempt("past the end", () -> unsafe.getLong(block + 25));
        attempt("before the start", () -> unsafe.putByte(block - 1, (byte) 1));
        attempt("null", () -> unsafe.getInt(0));
        attempt("long copy", () -> unsafe.copyMemory(block, block + 8, 32));
        attempt("inner free", () -> unsafe.freeMemory(block + 8));
        unsafe.freeMemory(block);
        attempt("double free", () -> unsafe.freeMemory(block));
        for (int i = 0; i < 20_000; i++) unsafe.allocateMemory(32);
        attempt("use after free", () -> unsafe.getLong(block));
        attempt("reallocation", () -> unsafe.reallocateMemory(block, 64));

        long offset = unsafe.objectFieldOffset(Buffer.class.getDeclaredField("address"));
        ByteBuffer buffer = ByteBuffer.allocateDirect(8);
        attempt("free of a buffer", () -> unsafe.freeMemory(unsafe.getLong(buffer, offset)));
        unsafe.invokeCleaner(buffer);
        attempt("cleaned buffer", () -> buffer.get(0));

        Path file = Files.write(Files.createTempFile("misuse", ".bin"), new byte[8]);
        try (FileChannel channel = FileChannel.open(file)) {
            ByteBuffer mapped = channel.map(FileChannel.MapMode.READ_ONLY, 0, 8);
            attempt("read-only mapping", () -> unsafe.putLong(unsafe.getLong(mapped, offset), 1));
            unsafe.invokeCleaner(mapped);
            attempt("unmapped", () -> mapped.get(0));
        }
        Files.delete(file);

        long large = unsafe.allocateMemory(64 << 20);
        unsafe.putInt(large + (64 << 20) - 4, 3);
        System.out.println("beyond the limit on buffers: " + unsafe.getAndAddInt(null, large + (64 << 20) - 4, 1));
    }

    /** Each block holds its own address, so a thread that reached another block would notice. */
    static void race() {
        while (!isOver) {
            long block = published;
            try {
                long held = unsafe.getLong(block);
                unsafe.putLong(block, block);
                if (held != block) throw new AssertionError("read " + held + " at " + block);
            } catch (IndexOutOfBoundsException freed) {
                Thread.yield();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        alone();
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> System.out.println(error));
        Thread[] racers = {new Thread(NativeMisuse::race), new Thread(NativeMisuse::race)};
        for (Thread racer : racers) racer.start();
        for (int i = 0; i < 50_000; i++) {
            long block = unsafe.allocateMemory(i % 64 == 0 ? 300_000 : 8);
            unsafe.putLong(block, block);
            long earlier = published;
            published = block;
            unsafe.freeMemory(earlier);
        }
        isOver = true;
        for (Thread racer : racers) racer.join();
        System.out.println("raced");
    }
}
