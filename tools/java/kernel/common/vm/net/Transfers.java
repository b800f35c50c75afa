package vm.net;

import java.io.FileDescriptor;
import java.io.IOException;
import java.net.PortUnreachableException;
import java.nio.ByteBuffer;
import sun.net.ConnectionResetException;
import sun.nio.ch.IOStatus;
import vm.Alias;
import vm.Builtins;
import vm.Errors;
import vm.Named;
import vm.OpenFile;
import vm.Patch;
import vm.files.BufferPlace;
import vm.files.Staging;

/** Reading and writing sockets and pipes. The built-ins take arrays too, so no direct buffer stands in for one. */
final class Transfers {
    private Transfers() {}

    private static int read(FileDescriptor source, Object target, long to, int count) throws IOException {
        int result = Builtins.fileReadSome(Sockets.number(source), target, to, count);
        if (result == Errors.RESET) {
            throw new ConnectionResetException("Connection reset");
        }
        return result == 0 ? IOStatus.EOF : status(result);
    }

    private static int write(FileDescriptor target, Object source, long from, int count) throws IOException {
        return status(Builtins.fileWriteSome(Sockets.number(target), source, from, count));
    }

    private static int status(int result) throws IOException {
        if (result == Errors.REFUSED) {
            throw new PortUnreachableException();
        }
        return result == Errors.AGAIN ? IOStatus.UNAVAILABLE : (int) OpenFile.checked(result);
    }

    private static int read(FileDescriptor source, ByteBuffer target) throws IOException {
        int room = checkWritable(target).remaining();
        return room == 0 ? 0 : BufferPlace.advance(target, read(source, BufferPlace.holder(target), BufferPlace.offset(target), room));
    }

    private static ByteBuffer checkWritable(ByteBuffer buffer) {
        if (buffer.isReadOnly()) {
            throw new IllegalArgumentException("Read-only buffer");
        }
        return buffer;
    }

    /** A channel in blocking mode writes everything, unless it is closed meanwhile. */
    private static int write(FileDescriptor target, ByteBuffer source) throws IOException {
        int total = 0;
        while (source.hasRemaining()) {
            int count = write(target, BufferPlace.holder(source), BufferPlace.offset(source), source.remaining());
            total += Math.max(BufferPlace.advance(source, count), 0);
            if (target.isNonBlocking || count < 0 && Builtins.fileAwait(Sockets.number(target), OpenFile.WRITABLE, -1) < 0) {
                return total > 0 ? total : count;
            }
        }
        return total;
    }

    private static long remaining(ByteBuffer[] buffers, int start, int end) {
        long total = 0;
        for (int i = start; i < end; i++) {
            total += buffers[i].remaining();
        }
        return total;
    }

    /** One read, so that a datagram is spread over the buffers. */
    private static long scatter(FileDescriptor source, ByteBuffer[] targets, int start, int end) throws IOException {
        for (int i = start; i < end; i++) {
            checkWritable(targets[i]);
        }
        ByteBuffer staged = Staging.take((int) Math.min(remaining(targets, start, end), Staging.SIZE));
        try {
            int count = read(source, staged);
            for (int i = start, done = 0; done < count; i++) {
                int part = Math.min(targets[i].remaining(), count - done);
                done += BufferPlace.advance(targets[i].put(targets[i].position(), staged, done, part), part);
            }
            return count;
        } finally {
            Staging.give(staged);
        }
    }

    /** Small buffers are copied together, so that they make one call and one packet. */
    private static long gather(FileDescriptor target, ByteBuffer[] sources, int start, int end) throws IOException {
        long total = 0;
        while (true) {
            while (start < end && !sources[start].hasRemaining()) {
                start++;
            }
            if (start == end) {
                return total;
            }
            boolean isAlone = start == end - 1 || sources[start].remaining() >= Staging.SIZE;
            int wanted = isAlone ? sources[start].remaining() : (int) Math.min(remaining(sources, start, end), Staging.SIZE);
            int count = isAlone ? write(target, sources[start]) : writeTogether(target, sources, start, wanted);
            total += Math.max(count, 0);
            if (count < wanted) {
                return total > 0 ? total : count;
            }
        }
    }

    private static int writeTogether(FileDescriptor target, ByteBuffer[] sources, int start, int size) throws IOException {
        ByteBuffer staged = Staging.take(size);
        try {
            for (int i = start, done = 0; done < size; i++) {
                int part = Math.min(sources[i].remaining(), size - done);
                staged.put(done, sources[i], sources[i].position(), part);
                done += part;
            }
            int count = write(target, staged);
            for (int i = start, done = 0; done < count; i++) {
                done += BufferPlace.advance(sources[i], Math.min(sources[i].remaining(), count - done));
            }
            return count;
        } finally {
            Staging.give(staged);
        }
    }

    @Patch("sun.nio.ch.NativeDispatcher")
    private static final class Dispatcher {}

    @Patch("sun.nio.ch.IOUtil")
    static final class Buffers {
        static int read(FileDescriptor source, ByteBuffer target, long position, boolean isUncached, boolean isAsync, int alignment, Dispatcher unused) throws IOException {
            return Transfers.read(source, target);
        }

        static int write(FileDescriptor target, ByteBuffer source, long position, boolean isUncached, boolean isAsync, int alignment, Dispatcher unused) throws IOException {
            return Transfers.write(target, source);
        }

        static long read(FileDescriptor source, ByteBuffer[] targets, int start, int count, boolean isUncached, boolean isAsync, int alignment, Dispatcher unused) throws IOException {
            return scatter(source, targets, start, start + count);
        }

        static long write(FileDescriptor target, ByteBuffer[] sources, int start, int count, boolean isUncached, boolean isAsync, int alignment, Dispatcher unused) throws IOException {
            return gather(target, sources, start, start + count);
        }

        /** Only foreign memory has a scope. */
        static Runnable acquireScopes(ByteBuffer buffer, ByteBuffer[] buffers) { return null; }
    }

    @Patch("sun.nio.ch.NioSocketImpl")
    static final class Streams {
        private int tryRead(FileDescriptor socket, byte[] bytes, int start, int count) throws IOException { return read(socket, bytes, start, count); }
        private int tryWrite(FileDescriptor socket, byte[] bytes, int start, int count) throws IOException { return write(socket, bytes, start, count); }
    }

    @Patch("sun.nio.ch.SocketChannelImpl")
    static final class ChannelStreams {
        @Alias private FileDescriptor fd;

        private int tryRead(byte[] bytes, int start, int count) throws IOException { return read(fd, bytes, start, count); }
        private int tryWrite(byte[] bytes, int start, int count) throws IOException { return write(fd, bytes, start, count); }
    }

    /** Datagrams do pass through a direct buffer. */
    @Patch("sun.nio.ch.Util")
    static final class Temporary {
        @Named("<clinit>")
        static void initialize() {}

        public static ByteBuffer getTemporaryDirectBuffer(int size) { return Staging.take(size); }
        static void offerFirstTemporaryDirectBuffer(ByteBuffer buffer) { Staging.give(buffer); }
    }
}
