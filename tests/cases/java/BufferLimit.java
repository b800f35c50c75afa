// vm flags: -XX:MallocLimit=8m:oom -XX:MaxDirectMemorySize=1g
// flags: -Xmx32m
// stress: no
// Native memory runs out, and the program goes on with code that has not run before.
import java.nio.ByteBuffer;
import java.util.*;

public class BufferLimit {
    public static void main(String[] args) {
        List<ByteBuffer> held = new ArrayList<>();
        try {
            while (true) {
                held.add(ByteBuffer.allocateDirect(4096));
            }
        } catch (OutOfMemoryError error) {
            System.out.println(String.format("%s after %b", error.getClass().getSimpleName(), held.size() > 100));
        }
        held.clear();
        System.gc();
        System.out.println(ByteBuffer.allocateDirect(1 << 20).capacity());
    }
}
