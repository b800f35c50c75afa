package java.io;

import jdk.internal.access.JavaIOFileDescriptorAccess;
import vm.OpenFile;

/** The open file that streams and channels share. */
public final class FileDescriptor {
    public static final FileDescriptor in = new FileDescriptor(new OpenFile(0));
    public static final FileDescriptor out = new FileDescriptor(new OpenFile(1));
    public static final FileDescriptor err = new FileDescriptor(new OpenFile(2));

    /** The VM remembers whether a file appends, so the answer is never used. */
    public static final JavaIOFileDescriptorAccess ACCESS = descriptor -> false;

    public OpenFile file;
    /** The mode that a channel has asked for. The VM's own sockets and pipes never block. */
    public volatile boolean isNonBlocking;

    public FileDescriptor() {
        this(new OpenFile(-1));
    }

    public FileDescriptor(OpenFile file) {
        this.file = file;
    }

    public boolean valid() {
        return file.isOpen();
    }

    public void sync() throws SyncFailedException {
        try {
            file.sync();
        } catch (IOException failure) {
            throw new SyncFailedException("sync failed");
        }
    }

    /** Streams that share a descriptor find it closed when they next use it, so none is remembered. */
    void attach(Closeable stream) {}

    void closeAll(Closeable closer) throws IOException {
        closer.close();
    }

    void close() throws IOException {
        file.close();
    }
}
