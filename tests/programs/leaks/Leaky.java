// A service that does honest work on each request, and besides that has the leak that its argument names.
// A comment `// leak: NAME` marks the line that must be blamed.
import java.io.FileInputStream;
import java.lang.ref.SoftReference;
import java.net.*;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.zip.Deflater;

public class Leaky {
    record Session(int id, byte[] state) {}

    static final class Bus {
        final List<Runnable> listeners = new LinkedList<>();
    }

    /** Hands out slices of large blocks, and has a block again once all its slices are garbage. */
    static final class Slabs {
        private ByteBuffer block = ByteBuffer.allocateDirect(0);

        ByteBuffer take(int size) {
            if (block.remaining() < size) {
                block = ByteBuffer.allocateDirect(1 << 20);
            }
            ByteBuffer slice = block.slice(block.position(), size);
            block.position(block.position() + size);
            return slice;
        }
    }

    static final Map<Integer, Session> sessions = new HashMap<>();
    static final ThreadLocal<List<long[]>> history = ThreadLocal.withInitial(ArrayList::new);
    static final List<Object> kept = new ArrayList<>();

    static sun.misc.Unsafe unsafe;
    static ServerSocket server;
    static FileChannel file;

    final Map<Object, byte[]> notes = new WeakHashMap<>();
    final Bus bus = new Bus();
    final Slabs slabs = new Slabs();
    final String[] catalogue = new String[50_000];
    final ExecutorService workers = Executors.newFixedThreadPool(4);
    final Map<Integer, byte[]> cache = new LinkedHashMap<>() {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Integer, byte[]> eldest) {
            return size() > 100;
        }
    };

    void work(int id) throws Exception {
        cache.put(id, new byte[8192]);
        workers.submit(() -> String.join(",", Arrays.copyOf(catalogue, 2000)).length()).get();
        ByteBuffer.allocateDirect(16 << 10).putInt(id);
        new FileInputStream("/dev/null").close();
        new Deflater().end();
        unsafe.freeMemory(unsafe.allocateMemory(32 << 10));
        notes.put(new Object(), new byte[1000]);
    }

    void leak(String kind, int id, Queue<String> backlog) throws Exception {
        switch (kind) {
            case "map" -> sessions.put(id, new Session(id, new byte[4000])); // leak: map
            case "listener" -> {
                int[] counts = new int[1000]; // leak: listener
                bus.listeners.add(() -> counts[0]++);
            }
            case "local" -> workers.submit(() -> history.get().add(new long[500])); // leak: local
            case "queue" -> backlog.add("request ".repeat(500) + id); // leak: queue
            case "direct" -> kept.add(ByteBuffer.allocateDirect(8 << 10)); // leak: direct
            case "unsafe" -> unsafe.allocateMemory(8 << 10); // leak: unsafe
            case "soft" -> kept.add(new SoftReference<>(new char[2000])); // leak: soft
            case "virtual" -> Thread.startVirtualThread(() -> new Semaphore(0).acquireUninterruptibly()); // leak: virtual
            case "slice" -> {
                slabs.take(60_000).putInt(id);
                for (int part = 0; part < 20; part++) {
                    kept.add(slabs.take(16)); // leak: slice
                }
            }
            default -> {
                if (id % 5 == 0) {
                    leakRarely(kind);
                }
            }
        }
    }

    void leakRarely(String kind) throws Exception {
        switch (kind) {
            case "zlib" -> kept.add(new Deflater()); // leak: zlib
            case "executor" -> Executors.newSingleThreadExecutor().submit(() -> history.get().size()); // leak: executor
            case "file" -> new FileInputStream("/dev/null").read(); // leak: file
            case "socket" -> {
                kept.add(new Socket(server.getInetAddress(), server.getLocalPort())); // leak: socket
                server.accept().close();
            }
            case "mapping" -> kept.add(file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16).put((byte) 1)); // leak: mapping
            default -> {}
        }
    }

    public static void main(String[] args) throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (sun.misc.Unsafe) field.get(null);
        server = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
        file = FileChannel.open(Files.createTempFile("leaky", null), StandardOpenOption.READ, StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        Leaky service = new Leaky();
        Arrays.setAll(service.catalogue, index -> "item " + index);
        Queue<String> backlog = new ArrayDeque<>();
        for (int id = 0; id < 100; id++) {
            service.work(id);
        }
        System.out.println("ready");
        for (int id = 100; ; id++) {
            service.work(id);
            service.leak(args[0], id, backlog);
            Thread.sleep(10);
        }
    }
}
