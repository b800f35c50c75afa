package vm.files;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.NonReadableChannelException;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import vm.OpenFile;

/** A channel to an open file. */
public final class OpenChannel extends FileChannel {
    private final OpenFile file;
    private final int flags;
    /** Unset for the channels under the streams of {@code Files}. */
    boolean isInterruptible = true;

    public OpenChannel(OpenFile file, int flags) {
        this.file = file;
        this.flags = flags;
    }

    private OpenFile open() throws IOException {
        if (!file.isOpen()) {
            throw new ClosedChannelException();
        }
        if (isInterruptible && Thread.currentThread().isInterrupted()) {
            close();
            throw new ClosedByInterruptException();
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
        if (target.isReadOnly()) {
            throw new IllegalArgumentException("Read-only buffer");
        }
        return move(open(), target, true);
    }

    public synchronized int write(ByteBuffer source) throws IOException {
        return move(writable(), source, false);
    }

    private int move(OpenFile open, ByteBuffer buffer, boolean reading) throws IOException {
        boolean isDone = false;
        if (isInterruptible) {
            begin();
        }
        try {
            int count = buffer.remaining();
            if (reading) {
                count = open.read(BufferPlace.holder(buffer), BufferPlace.offset(buffer), count);
            } else {
                open.write(BufferPlace.holder(buffer), BufferPlace.offset(buffer), count);
            }
            isDone = true;
            return BufferPlace.advance(buffer, count);
        } finally {
            end(isDone);
        }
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
            if (file.isOpen()) {
                file.seek(saved);
            }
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

    /** Stops where a target that does not block has no more room. */
    public long transferTo(long position, long count, WritableByteChannel target) throws IOException {
        ByteBuffer chunk = Staging.take(0);
        long moved = 0;
        while (moved < count && !chunk.hasRemaining() && read(chunk.clear().limit((int) Math.min(count - moved, Staging.SIZE)), position + moved) > 0) {
            moved += target.write(chunk.flip());
        }
        Staging.give(chunk);
        return moved;
    }

    public long transferFrom(ReadableByteChannel source, long position, long count) throws IOException {
        ByteBuffer chunk = Staging.take(0);
        long moved = 0;
        while (moved < count && source.read(chunk.clear().limit((int) Math.min(count - moved, Staging.SIZE))) > 0) {
            moved += write(chunk.flip(), position + moved);
        }
        Staging.give(chunk);
        return moved;
    }

    public MappedByteBuffer map(MapMode mode, long position, long size) throws IOException {
        return Mappings.map(open(), flags, mode, position, size);
    }

    public FileLock lock(long position, long size, boolean isShared) throws IOException {
        return FileLocks.lock(this, position, size, isShared);
    }

    public FileLock tryLock(long position, long size, boolean isShared) throws IOException {
        if (isShared && (flags & OpenFile.READ) == 0) {
            throw new NonReadableChannelException();
        }
        return FileLocks.tryLock(this, isShared ? open() : writable(), position, size == 0 ? Long.MAX_VALUE - position : size, isShared);
    }

    @Override
    protected void implCloseChannel() throws IOException {
        file.close();
    }
}
