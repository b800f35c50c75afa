package vm;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.IntConsumer;
import sun.nio.ch.Poller;

/** One of the VM's open files, with its error numbers turned into exceptions. */
public final class OpenFile {
    // Flags of the built-in file_open.
    public static final int READ = 1;
    public static final int WRITE = 2;
    public static final int APPEND = 4;
    public static final int TRUNCATE = 8;
    public static final int CREATE = 16;
    public static final int CREATE_NEW = 32;
    public static final int OWNER_ONLY = 64;

    // Events of the built-in file_await.
    public static final int READABLE = 1;
    public static final int WRITABLE = 4;

    // Origins of the built-in file_seek.
    private static final int START = 0;
    private static final int CURRENT = 1;

    private static final int CLOSED = -1;

    /** Told of each number that has become free, once there is a poller. */
    public static volatile IntConsumer afterClosing;

    /** By number, the files that have been opened and not closed. */
    private static Owner[] owners;

    private static final class Owner {
        @Weak OpenFile file;
    }

    /** Negative once closed, and the negated {@code errno} if it could not be opened. */
    private volatile int number;
    /** Whether closing it gives a waiting reader the end of the file, and not an exception. */
    public boolean endsQuietly;

    public OpenFile(int number) {
        this.number = number;
    }

    /** Files that the program dropped without closing are closed here, when the system allows no more. */
    public static OpenFile open(String path, int flags) {
        int number = Builtins.fileOpen(path, flags);
        if (number == Errors.TOO_MANY_OPEN) {
            closeDropped();
            number = Builtins.fileOpen(path, flags);
        }
        return adopt(number);
    }

    /** Takes over a number that a built-in has just given out. */
    public static OpenFile adopt(int number) {
        OpenFile file = new OpenFile(number);
        if (file.isOpen()) {
            Owner owner = new Owner();
            owner.file = file;
            setOwner(file.number, owner);
        }
        return file;
    }

    private static synchronized void setOwner(int number, Owner owner) {
        if (owners == null || number >= owners.length) {
            owners = Arrays.copyOf(owners == null ? new Owner[0] : owners, 2 * number + 1);
        }
        owners[number] = owner;
    }

    private static synchronized void closeDropped() {
        Builtins.collect();
        for (int number = 0; owners != null && number < owners.length; number++) {
            if (owners[number] != null && owners[number].file == null) {
                owners[number] = null;
                release(number);
            }
        }
    }

    /** Opens a file, failing as {@code java.io} does. */
    public static OpenFile forStream(String path, int flags) throws FileNotFoundException {
        OpenFile file = open(path, flags);
        if (!file.isOpen()) {
            throw new FileNotFoundException(path + " (" + Builtins.errorText(file.number) + ")");
        }
        return file;
    }

    /** Negative if opening failed. */
    public int result() {
        return number;
    }

    public static long checked(long result) throws IOException {
        if (result < 0) {
            throw new IOException(Builtins.errorText((int) result));
        }
        return result;
    }

    public boolean isOpen() {
        return number >= 0;
    }

    private int number() throws IOException {
        int current = number;
        if (current < 0) {
            throw new IOException("Stream Closed");
        }
        return current;
    }

    /** Gives -1 at the end of the file. */
    public int read(byte[] bytes, int start, int count) throws IOException {
        Objects.checkFromIndexSize(start, count, bytes.length);
        return read((Object) bytes, start, count);
    }

    /** The same for any place that the built-ins can name. */
    public int read(Object target, long to, int count) throws IOException {
        if (count == 0) {
            return 0;
        }
        int read;
        while ((read = Builtins.fileReadSome(number(), target, to, count)) == Errors.AGAIN) {
            await(READABLE);
            if (endsQuietly && !isOpen()) {
                return -1;
            }
        }
        return read == 0 ? -1 : (int) checked(read);
    }

    /** Returns once the file may be ready, or has been closed. */
    private void await(int event) throws IOException {
        int current = number;
        if (current >= 0 && Needs.virtualThreads() && Thread.currentThread().isVirtual()) {
            // A stream ignores an interrupt, which would keep the thread from parking.
            boolean wasInterrupted = Thread.interrupted();
            try {
                Poller.poll(current, event, 0, this::isOpen);
            } finally {
                if (wasInterrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        } else {
            Builtins.fileAwait(current, event, -1);
        }
    }

    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    public void write(byte[] bytes, int start, int count) throws IOException {
        Objects.checkFromIndexSize(start, count, bytes.length);
        write((Object) bytes, start, count);
    }

    public void write(Object source, long from, int count) throws IOException {
        for (int done = 0; done < count; ) {
            int written = Builtins.fileWriteSome(number(), source, from + done, count - done);
            if (written == Errors.AGAIN) {
                await(WRITABLE);
            } else {
                done += (int) checked(written);
            }
        }
    }

    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    public void print(String text, boolean newline) throws IOException {
        checked(Builtins.filePrint(number(), text, newline));
    }

    /** Zero for a pipe or terminal, which has no position. */
    public long position() throws IOException {
        return Math.max(Builtins.fileSeek(number(), 0, CURRENT), 0);
    }

    public void seek(long position) throws IOException {
        checked(Builtins.fileSeek(number(), position, START));
    }

    public long skip(long count) throws IOException {
        checked(Builtins.fileSeek(number(), count, CURRENT));
        return count;
    }

    public long size() throws IOException {
        return checked(Builtins.fileSize(number()));
    }

    public int available() throws IOException {
        return (int) Math.min(checked(Builtins.fileAvailable(number())), Integer.MAX_VALUE);
    }

    /** Leaves the position within the file. */
    public void resize(long size) throws IOException {
        checked(Builtins.fileResize(number(), size));
        seek(Math.min(position(), size));
    }

    public void sync() throws IOException {
        checked(Builtins.fileSync(number()));
    }

    public synchronized void close() throws IOException {
        int closing = number;
        number = CLOSED;
        if (closing >= 0) {
            setOwner(closing, null);
            checked(release(closing));
        }
    }

    private static int release(int number) {
        int result = Builtins.fileClose(number);
        IntConsumer listener = afterClosing;
        if (listener != null) {
            listener.accept(number);
        }
        return result;
    }
}
