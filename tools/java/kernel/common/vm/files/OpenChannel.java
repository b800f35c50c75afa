package vm.files;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.NonReadableChannelException;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import vm.OpenFile;
import vm.Unsupported;

/** A channel to an open file. Interrupting a thread does not close it. */
public final class OpenChannel extends FileChannel {
    /** The most that is staged on the heap at once, for a direct buffer or a transfer. */
    private static final int CHUNK = 64 * 1024;

    private final OpenFile file;
    private final int flags;

    public OpenChannel(OpenFile file, int flags) {
        this.file = file;
        this.flags = flags;
    }

    private OpenFile open() throws IOException {
        if (!file.isOpen()) {
            throw new ClosedChannelException();
        }
        return file;
    }

    private OpenFile writable() throws IOException {
        if ((flags & OpenFile.WRITE) == 0) {
            throw new NonWritableChannelException();
        }
        return open();
    }

    private static long notNegative(long position) {
        if (position < 0) {
            throw new IllegalArgumentException("Negative position");
        }
        return position;
    }

    public synchronized int read(ByteBuffer target) throws IOException {
        if ((flags & OpenFile.READ) == 0) {
            throw new NonReadableChannelException();
        }
        int before = target.position();
        if (target.hasArray()) {
            int count = open().read(target.array(), target.arrayOffset() + before, target.remaining());
            target.position(before + Math.max(count, 0));
            return count;
        }
        byte[] chunk = new byte[Math.min(target.remaining(), CHUNK)];
        int count;
        do {
            count = open().read(chunk, 0, Math.min(target.remaining(), CHUNK));
            target.put(chunk, 0, Math.max(count, 0));
        } while (count == CHUNK);
        return target.position() == before ? count : target.position() - before;
    }

    public synchronized int write(ByteBuffer source) throws IOException {
        int total = source.remaining();
        if (source.hasArray()) {
            writable().write(source.array(), source.arrayOffset() + source.position(), total);
            source.position(source.limit());
            return total;
        }
        byte[] chunk = new byte[Math.min(total, CHUNK)];
        while (source.hasRemaining()) {
            int count = Math.min(source.remaining(), CHUNK);
            source.get(chunk, 0, count);
            writable().write(chunk, 0, count);
        }
        return total;
    }

    public synchronized long read(ByteBuffer[] targets, int start, int count) throws IOException {
        long total = 0;
        for (int i = start; i < start + count; i++) {
            int read = read(targets[i]);
            if (read < 0) {
                return total == 0 ? -1 : total;
            }
            total += read;
            if (targets[i].hasRemaining()) {
                break;
            }
        }
        return total;
    }

    public synchronized long write(ByteBuffer[] sources, int start, int count) throws IOException {
        long total = 0;
        for (int i = start; i < start + count; i++) {
            total += write(sources[i]);
        }
        return total;
    }

    public int read(ByteBuffer target, long position) throws IOException {
        return moveAt(position, target, true);
    }

    public int write(ByteBuffer source, long position) throws IOException {
        return moveAt(position, source, false);
    }

    private synchronized int moveAt(long position, ByteBuffer buffer, boolean reading) throws IOException {
        long saved = open().position();
        file.seek(notNegative(position));
        try {
            return reading ? read(buffer) : write(buffer);
        } finally {
            file.seek(saved);
        }
    }

    public synchronized long position() throws IOException {
        return (flags & OpenFile.APPEND) != 0 ? size() : open().position();
    }

    public synchronized FileChannel position(long position) throws IOException {
        open().seek(notNegative(position));
        return this;
    }

    public long size() throws IOException {
        return open().size();
    }

    public synchronized FileChannel truncate(long size) throws IOException {
        writable().resize(Math.min(notNegative(size), size()));
        return this;
    }

    public void force(boolean metadata) throws IOException {
        open().sync();
    }

    public long transferTo(long position, long count, WritableByteChannel target) throws IOException {
        ByteBuffer chunk = ByteBuffer.allocate((int) Math.min(count, CHUNK));
        long moved = 0;
        while (moved < count && read(chunk.clear().limit((int) Math.min(count - moved, CHUNK)), position + moved) > 0) {
            moved += target.write(chunk.flip());
        }
        return moved;
    }

    public long transferFrom(ReadableByteChannel source, long position, long count) throws IOException {
        ByteBuffer chunk = ByteBuffer.allocate((int) Math.min(count, CHUNK));
        long moved = 0;
        while (moved < count && source.read(chunk.clear().limit((int) Math.min(count - moved, CHUNK))) > 0) {
            moved += write(chunk.flip(), position + moved);
        }
        return moved;
    }

    /** A copy in a direct buffer, so nothing written to it could reach the file. */
    public MappedByteBuffer map(MapMode mode, long position, long size) throws IOException {
        if (mode == MapMode.READ_WRITE) {
            throw Unsupported.missing("Mapping a file for writing");
        }
        if (position < 0 || size < 0 || size > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("Cannot map " + size + " bytes at position " + position);
        }
        ByteBuffer copy = ByteBuffer.allocateDirect((int) size);
        while (copy.hasRemaining()) {
            if (read(copy, position + copy.position()) < 0) {
                throw new IOException("Channel not open for writing - cannot extend file to required size");
            }
        }
        copy.flip();
        return (MappedByteBuffer) (mode == MapMode.READ_ONLY ? copy.asReadOnlyBuffer() : copy);
    }

    public FileLock lock(long position, long size, boolean shared) { throw Unsupported.missing("Locking a file"); }
    public FileLock tryLock(long position, long size, boolean shared) { throw Unsupported.missing("Locking a file"); }

    @Override
    protected void implCloseChannel() throws IOException {
        file.close();
    }
}
