package vm.files;

import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.FileLockInterruptionException;
import java.nio.channels.OverlappingFileLockException;
import java.util.ArrayList;
import java.util.List;
import vm.Builtins;
import vm.OpenFile;

/** The system's locks belong to the process, so those of its own threads are kept apart here. */
final class FileLocks {
    // The modes of the built-in file_lock.
    private static final int UNLOCK = 0;
    private static final int SHARED = 1;
    private static final int EXCLUSIVE = 2;
    private static final int RETRY_MILLIS = 20;

    private static final List<Held> HELD = new ArrayList<>();

    private FileLocks() {}

    private static final class Held extends FileLock {
        private final OpenFile file;
        private final long identity;

        Held(FileChannel channel, OpenFile file, long start, long size, boolean isShared) throws IOException {
            super(channel, start, size, isShared);
            this.file = file;
            this.identity = OpenFile.checked(Builtins.fileIdentity(file.result()));
        }

        long change(int mode) throws IOException {
            return OpenFile.checked(Builtins.fileLock(file.result(), position(), size() == Long.MAX_VALUE ? 0 : size(), mode));
        }

        public boolean isValid() {
            synchronized (HELD) {
                return file.isOpen() && HELD.contains(this);
            }
        }

        public void release() throws IOException {
            if (!file.isOpen()) {
                throw new ClosedChannelException();
            }
            synchronized (HELD) {
                if (HELD.remove(this)) {
                    change(UNLOCK);
                }
            }
        }
    }

    /** Null if another process holds the range. */
    static FileLock tryLock(FileChannel channel, OpenFile file, long start, long size, boolean isShared) throws IOException {
        Held lock = new Held(channel, file, start, size, isShared);
        synchronized (HELD) {
            HELD.removeIf(other -> !other.file.isOpen());
            for (Held other : HELD) {
                if (other.identity == lock.identity && other.overlaps(start, size)) {
                    throw new OverlappingFileLockException();
                }
            }
            return lock.change(isShared ? SHARED : EXCLUSIVE) == 1 && HELD.add(lock) ? lock : null;
        }
    }

    static FileLock lock(FileChannel channel, long start, long size, boolean isShared) throws IOException {
        FileLock lock;
        while ((lock = channel.tryLock(start, size, isShared)) == null) {
            try {
                Thread.sleep(RETRY_MILLIS);
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
                channel.close();
                throw new FileLockInterruptionException();
            }
        }
        return lock;
    }
}
