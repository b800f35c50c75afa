package sun.nio.fs;

import static java.nio.file.StandardWatchEventKinds.*;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.*;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import vm.Builtins;
import vm.OpenFile;

/** Watches directories through inotify. A daemon thread reads its events. */
public final class DirectoryWatcher extends AbstractWatchService {
    // Masks of inotify.
    private static final int MODIFIED = 0x2 | 0x4;
    private static final int DELETED = 0x40 | 0x200;
    private static final int CREATED = 0x80 | 0x100;
    private static final int OVERFLOWED = 0x4000;
    private static final int ENDED = 0x8000;

    private final OpenFile file = OpenFile.adopt((int) OpenFile.checked(Builtins.watchOpen()));
    private final Map<Integer, Key> keys = new HashMap<>();

    public DirectoryWatcher() throws IOException {
        Thread reader = new Thread(this::readEvents, "FileSystemWatchService");
        reader.setDaemon(true);
        reader.start();
    }

    private final class Key extends AbstractWatchKey {
        private final int watch;

        Key(Path directory, int watch) {
            super(directory, DirectoryWatcher.this);
            this.watch = watch;
        }

        public boolean isValid() {
            synchronized (keys) {
                return keys.get(watch) == this;
            }
        }

        public void cancel() {
            synchronized (keys) {
                if (keys.remove(watch, this)) {
                    Builtins.watchRemove(file.result(), watch);
                }
            }
        }
    }

    @Override
    public WatchKey register(Path directory, WatchEvent.Kind<?>[] kinds, WatchEvent.Modifier... modifiers) throws IOException {
        int mask = 0;
        for (WatchEvent.Kind<?> kind : kinds) {
            int bits = kind == ENTRY_CREATE ? CREATED : kind == ENTRY_DELETE ? DELETED : kind == ENTRY_MODIFY ? MODIFIED : 0;
            if (bits == 0 && Objects.requireNonNull(kind) != OVERFLOW) {
                throw new UnsupportedOperationException(kind.name());
            }
            mask |= bits;
        }
        if (mask == 0) {
            throw new IllegalArgumentException("No events to register");
        }
        if (!Files.readAttributes(directory, BasicFileAttributes.class).isDirectory()) {
            throw new NotDirectoryException(directory.toString());
        }
        synchronized (keys) {
            if (!isOpen()) {
                throw new ClosedWatchServiceException();
            }
            int watch = (int) OpenFile.checked(Builtins.watchAdd(file.result(), directory.toAbsolutePath().toString(), mask));
            return keys.computeIfAbsent(watch, unused -> new Key(directory, watch));
        }
    }

    private void readEvents() {
        byte[] bytes = new byte[8192];
        try {
            for (int count; (count = file.read(bytes, 0, bytes.length)) > 0; ) {
                ByteBuffer events = ByteBuffer.wrap(bytes, 0, count).order(ByteOrder.nativeOrder());
                while (events.hasRemaining()) {
                    int watch = events.getInt();
                    int mask = events.getInt();
                    events.getInt();
                    byte[] name = new byte[events.getInt()];
                    events.get(name);
                    deliver(watch, mask, new String(name).replace("\0", ""));
                }
            }
        } catch (IOException closed) {
            // Closing the service is what ends this thread.
        }
    }

    /** Keys are signalled outside the lock, since a key asks whether it is valid while it holds its own. */
    private void deliver(int watch, int mask, String name) {
        Key[] concerned;
        synchronized (keys) {
            concerned = (mask & OVERFLOWED) != 0 ? keys.values().toArray(new Key[0])
                    : new Key[] {(mask & ENDED) != 0 ? keys.remove(watch) : keys.get(watch)};
        }
        for (Key key : concerned) {
            if (key == null) {
                continue;
            } else if ((mask & OVERFLOWED) != 0) {
                key.signalEvent(OVERFLOW, null);
            } else if ((mask & ENDED) != 0) {
                key.signal();
            } else if (!name.isEmpty()) {
                key.signalEvent((mask & CREATED) != 0 ? ENTRY_CREATE : (mask & DELETED) != 0 ? ENTRY_DELETE : ENTRY_MODIFY, Path.of(name));
            }
        }
    }

    @Override
    void implClose() throws IOException {
        synchronized (keys) {
            keys.clear();
            file.close();
        }
    }
}
