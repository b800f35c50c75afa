package java.io;

import java.util.Objects;
import vm.OpenFile;

/** {@code System.in}: buffered, though the buffer is made only when a program reads a little at a time. */
public final class StandardInput extends InputStream {
    private static final int BUFFER_SIZE = 8192;

    private final OpenFile file = new OpenFile(0);
    private byte[] buffer;
    private int position;
    private int limit;

    private boolean fill() throws IOException {
        if (buffer == null) {
            buffer = new byte[BUFFER_SIZE];
        }
        position = limit = 0;
        limit = Math.max(file.read(buffer, 0, BUFFER_SIZE), 0);
        return limit > 0;
    }

    @Override
    public synchronized int read() throws IOException {
        return position < limit || fill() ? buffer[position++] & 0xff : -1;
    }

    @Override
    public synchronized int read(byte[] bytes, int start, int count) throws IOException {
        Objects.checkFromIndexSize(start, count, bytes.length);
        if (position == limit) {
            if (count == 0 || count >= BUFFER_SIZE) {
                return file.read(bytes, start, count);
            }
            if (!fill()) {
                return -1;
            }
        }
        int taken = Math.min(count, limit - position);
        System.arraycopy(buffer, position, bytes, start, taken);
        position += taken;
        return taken;
    }

    @Override
    public synchronized int available() throws IOException {
        return (int) Math.min((long) file.available() + limit - position, Integer.MAX_VALUE);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
