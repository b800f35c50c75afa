// A service whose resident size keeps growing while its heap stays flat. `vm nmt explain -d 10s` names the line.
// Argument: how many requests to serve, at about fifty a second.
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

public class DirectBufferLeak {
    private static final Map<Integer, ByteBuffer> uploads = new HashMap<>();

    static void receive(int id) {
        ByteBuffer body = ByteBuffer.allocateDirect(256 * 1024);
        uploads.put(id, body);
        byte[] packet = new byte[4096];
        while (body.hasRemaining()) {
            body.put(packet);
        }
    }

    static void reply(int id) {
        if (id % 4 == 0) {
            throw new IllegalStateException("the client hung up");
        }
        ByteBuffer.allocateDirect(1024).putInt(uploads.remove(id).position());
    }

    public static void main(String[] args) throws InterruptedException {
        int requests = args.length > 0 ? Integer.parseInt(args[0]) : 3000;
        int failed = 0;
        for (int id = 1; id <= requests; id++) {
            try {
                receive(id);
                reply(id);
            } catch (IllegalStateException e) {
                failed++;
            }
            Thread.sleep(20);
        }
        System.out.println(requests + " requests, " + failed + " failed");
    }
}
