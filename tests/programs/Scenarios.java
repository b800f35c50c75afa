import java.io.FileInputStream;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;

// Situations that try the collector. The first argument picks one.
public class Scenarios {
    static final class Node {
        Node next;
        Object payload;

        Node(Node next, Object payload) {
            this.next = next;
            this.payload = payload;
        }
    }

    static Node kept;
    static volatile Object sink;

    // Runs `work` among 200 threads that started together and allocated one object each.
    static void amongACrowd(Runnable work) throws InterruptedException {
        Object gate = new Object();
        CountDownLatch arrived = new CountDownLatch(200);
        synchronized (gate) {
            for (int i = 0; i < 200; i++) {
                new Thread(() -> {
                    sink = new Object();
                    arrived.countDown();
                    synchronized (gate) {
                        sink = null;
                    }
                }).start();
            }
            arrived.await();
            work.run();
        }
    }

    static void churn(long bytes) {
        for (long done = 0; done < bytes; done += 64) {
            sink = new long[6];
        }
    }

    static void printFootprint() throws IOException {
        try (FileInputStream file = new FileInputStream("/proc/self/status")) {
            String status = new String(file.readAllBytes());
            int start = status.indexOf("VmRSS:") + "VmRSS:".length();
            long resident = Long.parseLong(status.substring(start, status.indexOf("kB", start)).trim()) << 10;
            System.out.println(Runtime.getRuntime().totalMemory() + " " + resident);
        }
    }

    static void dropAGigabyte() throws IOException {
        printFootprint();
        for (int i = 0; i < 1 << 20; i++) {
            kept = new Node(kept, new byte[1000]);
        }
        printFootprint();
        kept = null;
        System.gc();
        printFootprint();
    }

    static void collectHugeGraphs() {
        for (int i = 0; i < 10_000_000; i++) {
            kept = new Node(kept, null);
        }
        Object[] array = new Object[100_000_000];
        int length = 0;
        for (Node node = kept; node != null; node = node.next) {
            array[10 * length++] = node;
        }
        System.gc();
        int intact = 0;
        for (Node node = kept; node != null && array[10 * intact] == node; node = node.next) {
            intact++;
        }
        System.out.println(intact);
    }

    static void runOut() {
        try {
            while (true) {
                kept = new Node(kept, new byte[1000]);
            }
        } catch (OutOfMemoryError error) {
            kept = null;
            churn(64 << 20);
            System.out.println(error.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "crowd" -> amongACrowd(() -> {});
            case "hot" -> amongACrowd(() -> churn(48 << 20));
            case "drop" -> dropAGigabyte();
            case "huge" -> collectHugeGraphs();
            default -> runOut();
        }
    }
}
