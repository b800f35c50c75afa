package vm.files;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.CompletionHandler;
import java.nio.channels.FileLock;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** A file channel whose waiting is done by an executor's threads. */
final class BackgroundChannel extends AsynchronousFileChannel {
    private static final ExecutorService SHARED = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        return thread;
    });

    private final OpenChannel channel;
    private final ExecutorService executor;

    BackgroundChannel(OpenChannel channel, ExecutorService executor) {
        this.channel = channel;
        this.executor = executor != null ? executor : SHARED;
        channel.isInterruptible = false;
    }

    private <V, A> void start(Callable<V> work, A attachment, CompletionHandler<V, ? super A> handler) {
        Objects.requireNonNull(handler, "'handler' is null");
        executor.execute(() -> {
            V result;
            try {
                result = work.call();
            } catch (Exception failure) {
                handler.failed(failure, attachment);
                return;
            }
            handler.completed(result, attachment);
        });
    }

    public Future<Integer> read(ByteBuffer target, long position) { return executor.submit(() -> channel.read(target, position)); }
    public Future<Integer> write(ByteBuffer source, long position) { return executor.submit(() -> channel.write(source, position)); }
    public Future<FileLock> lock(long position, long size, boolean isShared) { return executor.submit(() -> channel.lock(position, size, isShared)); }
    public FileLock tryLock(long position, long size, boolean isShared) throws IOException { return channel.tryLock(position, size, isShared); }
    public long size() throws IOException { return channel.size(); }
    public void force(boolean metadata) throws IOException { channel.force(metadata); }
    public boolean isOpen() { return channel.isOpen(); }
    public void close() throws IOException { channel.close(); }

    public AsynchronousFileChannel truncate(long size) throws IOException {
        channel.truncate(size);
        return this;
    }

    public <A> void read(ByteBuffer target, long position, A attachment, CompletionHandler<Integer, ? super A> handler) {
        start(() -> channel.read(target, position), attachment, handler);
    }

    public <A> void write(ByteBuffer source, long position, A attachment, CompletionHandler<Integer, ? super A> handler) {
        start(() -> channel.write(source, position), attachment, handler);
    }

    public <A> void lock(long position, long size, boolean isShared, A attachment, CompletionHandler<FileLock, ? super A> handler) {
        start(() -> channel.lock(position, size, isShared), attachment, handler);
    }
}
