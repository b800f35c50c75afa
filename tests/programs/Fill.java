import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.FileInputStream;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import sun.misc.Unsafe;

/**
 * Each argument is a mix such as `arrays+direct`. The program takes equal parts of those kinds of memory until it
 * gets an OutOfMemoryError, frees them, and prints a line: the mix, the megabytes that it counted as live, those that
 * were resident then, the process's peak less its files, the pieces of each kind, the milliseconds, and the error's
 * message. `hold` waits for a line of input with the next mix still in memory, `limit=N` stops the following mixes at
 * N megabytes, and `holes` tells how many small blocks fit, and how many more once every other one has been freed.
 */
public class Fill {
    static final int MB = 1 << 20;
    static final long PID = ProcessHandle.current().pid();
    static final int PIECE = 256 << 10;
    static final Unsafe UNSAFE = unsafe();
    /** Its threads outlive a mix, so their stacks have to shrink. */
    static final ExecutorService POOL = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        return thread;
    });

    record Node(Node next, Object item) {}

    static Node kept;
    /** Each block starts with the address of the one before. */
    static long lastBlock;
    static CountDownLatch release;
    static final Semaphore arrived = new Semaphore(0), ended = new Semaphore(0);
    static int waiting, names;
    static volatile OutOfMemoryError failure;
    static Object garbage, referent;

    public static void main(String[] mixes) throws Exception {
        long limit = Long.MAX_VALUE;
        boolean holds = false;
        for (String mix : mixes) {
            if (mix.startsWith("limit=")) {
                limit = Long.parseLong(mix.substring(6)) * MB;
            } else if (mix.equals("hold")) {
                holds = true;
            } else if (mix.equals("holes")) {
                holes();
            } else {
                fill(mix, limit, holds);
            }
        }
    }

    static void fill(String mix, long limit, boolean holds) throws Exception {
        String[] kinds = mix.split("\\+");
        byte[] status = new byte[4096];
        FileInputStream file = new FileInputStream("/proc/self/status");
        release = new CountDownLatch(1);
        referent = new Object();
        long live = 0, start = System.nanoTime();
        String message = "no error";
        int pieces = 0;
        try {
            while (live < limit) {
                for (String kind : kinds) live += take(kind);
                pieces++;
            }
        } catch (OutOfMemoryError error) {
            message = error.getMessage();
        } catch (IOException mapFailed) {
            message = mapFailed.getCause().getMessage();
        }
        long millis = (System.nanoTime() - start) / 1_000_000;
        file.read(status);
        file.close();
        if (holds) {
            System.out.println(PID);
            System.in.read();
        }
        if (mix.contains("cleared")) {
            referent = null;
            System.gc();
        }
        free();
        System.out.println(mix + " live=" + live / MB + " resident=" + megabytes(status, "RssAnon") + " peak=" + peak()
                + " pieces=" + pieces + " ms=" + millis + " " + message);
    }

    /** Takes about one piece, and gives the bytes that a programmer would count. */
    static long take(String kind) throws Exception {
        switch (kind) {
            case "nodes" -> {
                for (int i = 0; i < PIECE / 16; i++) keep(null);
            }
            case "arrays" -> {
                for (int i = 0; i < PIECE / 4096; i++) {
                    keep(new byte[4096]);
                    garbage = new byte[8192];
                }
            }
            case "large" -> {
                byte[] array = new byte[4 * MB];
                Arrays.fill(array, (byte) 1);
                keep(array);
                return array.length;
            }
            case "weak" -> {
                for (int i = 0; i < PIECE / 48; i++) keep(new WeakReference<>(kept));
            }
            case "interned" -> {
                for (int i = 0; i < PIECE / 64; i++) keep(Integer.toString(names++).intern());
            }
            case "direct" -> {
                ByteBuffer buffer = ByteBuffer.allocateDirect(PIECE);
                for (int i = 0; i < PIECE; i += 4096) buffer.put(i, (byte) 1);
                keep(buffer);
                garbage = ByteBuffer.allocateDirect(PIECE / 4);
            }
            case "buffers" -> {
                for (int i = 0; i < PIECE / 128; i++) keep(ByteBuffer.allocateDirect(16));
            }
            case "copies" -> {
                Path path = Files.createTempFile("fill", null);
                try (FileChannel file = FileChannel.open(path, READ, WRITE, DELETE_ON_CLOSE)) {
                    file.write(ByteBuffer.allocate(1), 4 * MB - 1);
                    ByteBuffer copy = file.map(FileChannel.MapMode.PRIVATE, 0, 4 * MB);
                    for (int i = 0; i < 4 * MB; i += 4096) copy.put(i, (byte) 1);
                    keep(copy);
                }
                return 4 * MB;
            }
            case "cleared" -> {
                // The references all lose their object at once, when the heap is full.
                for (int i = 0; i < PIECE / 40; i++) keep(new WeakReference<>(referent));
            }
            case "crowd" -> {
                Thread[] crowd = new Thread[16];
                Arrays.setAll(crowd, i -> new Thread(Fill::hoard));
                for (Thread thread : crowd) thread.start();
                for (Thread thread : crowd) thread.join();
                throw failure;
            }
            case "virtual", "deep" -> {
                int depth = kind.equals("deep") ? 2000 : 0;
                int batch = depth == 0 ? 256 : 4;
                for (int i = 0; i < batch; i++) {
                    Thread.startVirtualThread(() -> descend(depth));
                    waiting++;
                }
                // Threads that had yet to run would go on taking memory after the error, and leave none to report it.
                arrived.acquire(batch);
                await(0);
                return 0;
            }
            case "unsafe" -> block(PIECE);
            case "small" -> {
                for (int i = 0; i < PIECE / 512; i++) block(512);
            }
            case "tiny" -> {
                for (int i = 0; i < PIECE / 32; i++) block(32);
            }
            case "zlib" -> {
                Deflater deflater = new Deflater();
                keep(deflater);
                deflater.setInput(new byte[100]);
                deflater.finish();
                deflater.deflate(new byte[100]);
                garbage = new Inflater();
            }
            case "stacks" -> {
                POOL.execute(() -> descend(20_000));
                await(1);
                return 0;
            }
            case "racing" -> {
                for (int i = 0; i < 32; i++) {
                    POOL.execute(() -> descend(20_000));
                    waiting++;
                }
                arrived.acquire(32);
                await(0);
                return 0;
            }
            case "threads" -> {
                POOL.execute(() -> descend(0));
                await(1);
                return 0;
            }
            default -> throw new IllegalArgumentException(kind);
        }
        return PIECE;
    }

    static void hoard() {
        try {
            while (true) {
                byte[] array = new byte[4096];
                synchronized (Fill.class) {
                    keep(array);
                }
            }
        } catch (OutOfMemoryError error) {
            synchronized (Fill.class) {
                if (failure == null || error.getMessage().length() < failure.getMessage().length()) failure = error;
            }
        }
    }

    static void holes() {
        int first = blocksThatFit();
        for (long block = lastBlock, next; block != 0 && (next = UNSAFE.getLong(block)) != 0; block = UNSAFE.getLong(block)) {
            UNSAFE.putLong(block, UNSAFE.getLong(next));
            UNSAFE.freeMemory(next);
        }
        int second = blocksThatFit();
        freeBlocks();
        System.out.println("holes first=" + first + " second=" + second);
    }

    static int blocksThatFit() {
        int count = 0;
        try {
            for (; true; count++) block(512);
        } catch (OutOfMemoryError error) {
            return count;
        }
    }

    static void keep(Object item) {
        kept = new Node(kept, item);
    }

    static void block(int size) {
        long block = UNSAFE.allocateMemory(size);
        UNSAFE.setMemory(block, size, (byte) 1);
        UNSAFE.putLong(block, lastBlock);
        lastBlock = block;
    }

    static void await(int threads) throws InterruptedException {
        waiting += threads;
        arrived.acquire(threads);
        if (failure != null) throw failure;
    }

    static void descend(int depth) {
        try {
            recurse(depth, 1, 2, 3);
        } catch (OutOfMemoryError error) {
            failure = error;
            arrived.release();
        } catch (StackOverflowError | InterruptedException unexpected) {
            System.err.println(unexpected);
            Runtime.getRuntime().halt(1);
        }
        ended.release();
    }

    static long recurse(int depth, long a, long b, long c) throws InterruptedException {
        if (depth > 0) return recurse(depth - 1, b, c, a + b) * a + b * c;
        arrived.release();
        release.await();
        return 1;
    }

    static void freeBlocks() {
        while (lastBlock != 0) {
            long block = lastBlock;
            lastBlock = UNSAFE.getLong(block);
            UNSAFE.freeMemory(block);
        }
    }

    static void free() throws InterruptedException {
        kept = null;
        freeBlocks();
        release.countDown();
        ended.acquire(waiting);
        arrived.drainPermits();
        waiting = 0;
        failure = null;
    }

    static long peak() throws IOException {
        try (FileInputStream file = new FileInputStream("/proc/self/status")) {
            byte[] status = file.readAllBytes();
            return megabytes(status, "VmHWM") - megabytes(status, "RssFile");
        }
    }

    /** Rounded up. */
    static long megabytes(byte[] status, String field) {
        String rest = new String(status).split(field + ":")[1];
        return (Long.parseLong(rest.substring(0, rest.indexOf("kB")).trim()) + 1023) / 1024;
    }

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }
}
