package java.io;

import java.nio.channels.FileChannel;
import vm.Alias;
import vm.Named;
import vm.OpenFile;
import vm.Patch;
import vm.files.OpenChannel;

/** The native halves of the file streams. Where JDKs name one differently, both names are here. */
final class FileStreamPatches {
    private FileStreamPatches() {}

    @Patch("java.io.FileInputStream")
    static final class Input {
        @Alias private FileDescriptor fd;
        @Alias private volatile FileChannel channel;

        @Named("<clinit>")
        static void initialize() {}

        private void open0(String path) throws FileNotFoundException { fd.file = OpenFile.forStream(path, OpenFile.READ); }
        private int read0() throws IOException { return fd.file.read(); }
        private int readBytes(byte[] bytes, int start, int count) throws IOException { return fd.file.read(bytes, start, count); }
        private long length0() throws IOException { return fd.file.size(); }
        private long position0() throws IOException { return fd.file.position(); }
        private long skip0(long count) throws IOException { return fd.file.skip(count); }
        private int available0() throws IOException { return fd.file.available(); }
        private boolean isRegularFile() throws IOException { return fd.file.size() > 0; }

        public synchronized FileChannel getChannel() {
            return channel != null ? channel : (channel = new OpenChannel(fd.file, OpenFile.READ));
        }
    }

    @Patch("java.io.FileOutputStream")
    static final class Output {
        @Alias private FileDescriptor fd;
        @Alias private volatile FileChannel channel;

        private static void initIDs() {}

        private void open0(String path, boolean append) throws FileNotFoundException {
            fd.file = OpenFile.forStream(path, OpenFile.WRITE | OpenFile.CREATE | (append ? OpenFile.APPEND : OpenFile.TRUNCATE));
        }

        private void write(int value, boolean append) throws IOException { fd.file.write(value); }
        private void writeBytes(byte[] bytes, int start, int count, boolean append) throws IOException { fd.file.write(bytes, start, count); }

        public synchronized FileChannel getChannel() {
            return channel != null ? channel : (channel = new OpenChannel(fd.file, OpenFile.WRITE));
        }
    }

    @Patch("java.io.RandomAccessFile")
    static final class Seekable {
        @Alias private FileDescriptor fd;
        @Alias private volatile FileChannel channel;
        @Alias private boolean rw;

        @Named("<clinit>")
        static void initialize() {}

        private int access() { return rw ? OpenFile.READ | OpenFile.WRITE | OpenFile.CREATE : OpenFile.READ; }
        private void open0(String path, int mode) throws FileNotFoundException { fd.file = OpenFile.forStream(path, access()); }
        private int read0() throws IOException { return fd.file.read(); }
        private int readBytes(byte[] bytes, int start, int count) throws IOException { return fd.file.read(bytes, start, count); }
        private void write0(int value) throws IOException { fd.file.write(value); }
        private void writeBytes(byte[] bytes, int start, int count) throws IOException { fd.file.write(bytes, start, count); }
        private void seek0(long position) throws IOException { fd.file.seek(position); }
        public long getFilePointer() throws IOException { return fd.file.position(); }
        public long length() throws IOException { return fd.file.size(); }
        public void setLength(long length) throws IOException { fd.file.resize(length); }

        public final synchronized FileChannel getChannel() {
            return channel != null ? channel : (channel = new OpenChannel(fd.file, access()));
        }
    }
}
