import java.util.HashMap;
import java.util.Map;

/** Keeps what it allocates. With HeapTouch's options no collection runs, and the heap's figures are the same. */
public class HeapLeak {
    static final Map<Integer, byte[]> kept = new HashMap<>();

    public static void main(String[] args) throws Exception {
        Thread.sleep(3000);
        for (int tick = 1; tick <= 300; tick++) {
            for (int i = 0; i < 450; i++) kept.put(kept.size(), new byte[1024]);
            Thread.sleep(100);
        }
        System.in.read();
    }
}
