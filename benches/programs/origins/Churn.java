// Takes one kind of thing and gives it back, over and over, with no work between.
import java.io.FileInputStream;

public class Churn {
    public static void main(String[] args) throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        sun.misc.Unsafe unsafe = (sun.misc.Unsafe) field.get(null);
        switch (args[0]) {
            case "unsafe" -> {
                for (int count = 0; count < 3_000_000; count++) unsafe.freeMemory(unsafe.allocateMemory(64));
            }
            case "files" -> {
                for (int count = 0; count < 100_000; count++) new FileInputStream("/dev/null").close();
            }
            default -> {
                Thread[] threads = new Thread[1000];
                for (int round = 0; round < 300; round++) {
                    for (int at = 0; at < threads.length; at++) threads[at] = Thread.startVirtualThread(() -> {});
                    for (Thread thread : threads) thread.join();
                }
            }
        }
    }
}
