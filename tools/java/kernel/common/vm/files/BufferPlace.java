package vm.files;

import java.nio.ByteBuffer;
import vm.Alias;
import vm.Memory;
import vm.Patch;

/** Names the bytes at a buffer's position as the built-ins do. The caller must keep the buffer alive meanwhile. */
public final class BufferPlace {
    private BufferPlace() {}

    public static Object holder(ByteBuffer buffer) {
        return ((Fields) (Object) buffer).hb;
    }

    public static long offset(ByteBuffer buffer) {
        return start(buffer) + buffer.position();
    }

    /** The offset of its first byte. */
    public static long start(ByteBuffer buffer) {
        return Memory.within(((Fields) (Object) buffer).hb, ((Fields) (Object) buffer).address);
    }

    /** Moves the position past bytes that were transferred, which also keeps the buffer alive until then. */
    public static int advance(ByteBuffer buffer, int count) {
        buffer.position(buffer.position() + Math.max(count, 0));
        return count;
    }

    @Patch("java.nio.ByteBuffer")
    private static final class Fields {
        @Alias byte[] hb;
        @Alias long address;
    }
}
