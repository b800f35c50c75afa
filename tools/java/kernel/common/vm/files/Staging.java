package vm.files;

import java.nio.ByteBuffer;

/** A few direct buffers that all threads share, for bytes on their way between a channel and somewhere else. */
public final class Staging {
    /** Enough for any datagram. */
    public static final int SIZE = 64 * 1024;

    private static final ByteBuffer[] SPARE = new ByteBuffer[16];
    private static int count;

    private Staging() {}

    /** A buffer with this much room. */
    public static ByteBuffer take(int size) {
        ByteBuffer spare = pop();
        return spare != null && spare.capacity() >= size ? spare.clear().limit(size) : ByteBuffer.allocateDirect(Math.max(size, SIZE)).limit(size);
    }

    private static synchronized ByteBuffer pop() {
        if (count == 0) {
            return null;
        }
        ByteBuffer last = SPARE[--count];
        SPARE[count] = null;
        return last;
    }

    public static synchronized void give(ByteBuffer buffer) {
        if (count < SPARE.length) {
            SPARE[count++] = buffer;
        }
    }
}
