package vm.files;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.Channel;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.Pipe;
import vm.Patch;

/** A pipe between threads, which needs nothing of the system. */
final class MemoryPipe extends Pipe {
    /** In the state for writing. Also the monitor. */
    private final ByteBuffer pending = ByteBuffer.allocate(1 << 16);

    private final SourceChannel source = new SourceChannel(null) {
        public int read(ByteBuffer target) throws IOException {
            synchronized (pending) {
                check(this);
                while (pending.position() == 0 && target.hasRemaining() && sink.isOpen() && isBlocking()) {
                    await(this);
                }
                int count = move(pending.flip(), target);
                pending.compact();
                return count == 0 && target.hasRemaining() && !sink.isOpen() ? -1 : count;
            }
        }

        public long read(ByteBuffer[] targets) throws IOException { return read(targets, 0, targets.length); }
        public long read(ByteBuffer[] targets, int start, int count) throws IOException { return read(firstWithRoom(targets, start, count)); }
        protected void implCloseSelectableChannel() { wake(); }
        protected void implConfigureBlocking(boolean blocks) {}
    };

    private final SinkChannel sink = new SinkChannel(null) {
        public int write(ByteBuffer bytes) throws IOException {
            synchronized (pending) {
                check(this);
                for (int count = 0; ; await(this)) {
                    if (!source.isOpen()) {
                        throw new IOException("Broken pipe");
                    }
                    count += move(bytes, pending);
                    if (!bytes.hasRemaining() || !isBlocking()) {
                        return count;
                    }
                }
            }
        }

        public long write(ByteBuffer[] sources, int start, int count) throws IOException {
            long total = 0;
            for (int i = start; i < start + count && (i == start || !sources[i - 1].hasRemaining()); i++) {
                total += write(sources[i]);
            }
            return total;
        }

        public long write(ByteBuffer[] sources) throws IOException { return write(sources, 0, sources.length); }
        protected void implCloseSelectableChannel() { wake(); }
        protected void implConfigureBlocking(boolean blocks) {}
    };

    public SourceChannel source() { return source; }
    public SinkChannel sink() { return sink; }

    private static ByteBuffer firstWithRoom(ByteBuffer[] buffers, int start, int count) {
        for (int i = start; i < start + count; i++) {
            if (buffers[i].hasRemaining()) {
                return buffers[i];
            }
        }
        return ByteBuffer.allocate(0);
    }

    private int move(ByteBuffer from, ByteBuffer to) {
        int count = Math.min(from.remaining(), to.remaining());
        to.put(from.slice().limit(count));
        from.position(from.position() + count);
        pending.notifyAll();
        return count;
    }

    private void wake() {
        synchronized (pending) {
            pending.notifyAll();
        }
    }

    private static void check(Channel end) throws IOException {
        if (!end.isOpen()) {
            throw new ClosedChannelException();
        }
    }

    private void await(Channel end) throws IOException {
        try {
            pending.wait();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            end.close();
            throw new ClosedByInterruptException();
        }
        if (!end.isOpen()) {
            throw new AsynchronousCloseException();
        }
    }

    @Patch("java.nio.channels.Pipe")
    static final class Opening {
        public static Pipe open() {
            return new MemoryPipe();
        }
    }
}
