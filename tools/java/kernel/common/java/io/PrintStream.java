package java.io;

import java.nio.charset.Charset;
import java.util.Formatter;
import java.util.Locale;
import java.util.Objects;

/** Turns each call into one write, with no buffers between it and the stream beneath. */
public class PrintStream extends FilterOutputStream implements Appendable, Closeable {
    private final boolean autoFlush;
    /** Null for the default, so that the standard streams need no charset. */
    private final Charset charset;
    private boolean failed;
    private boolean closed;
    private boolean hasText;
    /** The first half of a surrogate pair whose second has not been printed yet, or 0. */
    private char heldSurrogate;

    public PrintStream(OutputStream out) {
        this(out, false);
    }

    public PrintStream(OutputStream out, boolean autoFlush) {
        super(Objects.requireNonNull(out, "Null output stream"));
        this.autoFlush = autoFlush;
        charset = null;
    }

    public PrintStream(OutputStream out, boolean autoFlush, Charset charset) {
        super(Objects.requireNonNull(out, "Null output stream"));
        this.autoFlush = autoFlush;
        this.charset = Objects.requireNonNull(charset, "charset");
    }

    public PrintStream(OutputStream out, boolean autoFlush, String charset) throws UnsupportedEncodingException {
        this(out, autoFlush, named(charset));
    }

    public PrintStream(String path) throws FileNotFoundException {
        this(new FileOutputStream(path));
    }

    public PrintStream(String path, Charset charset) throws IOException {
        this(new FileOutputStream(path), false, charset);
    }

    public PrintStream(String path, String charset) throws IOException {
        this(path, named(charset));
    }

    public PrintStream(File file) throws FileNotFoundException {
        this(new FileOutputStream(file));
    }

    public PrintStream(File file, Charset charset) throws IOException {
        this(new FileOutputStream(file), false, charset);
    }

    public PrintStream(File file, String charset) throws IOException {
        this(file, named(charset));
    }

    private static Charset named(String charset) throws UnsupportedEncodingException {
        if (!Charset.isSupported(charset)) {
            throw new UnsupportedEncodingException(charset);
        }
        return Charset.forName(charset);
    }

    public Charset charset() {
        return charset == null ? Charset.defaultCharset() : charset;
    }

    @Override
    public synchronized void flush() {
        try {
            open().flush();
        } catch (IOException failure) {
            failed = true;
        }
    }

    @Override
    public synchronized void close() {
        try {
            if (!closed) {
                closed = true;
                out.flush();
                out.close();
            }
        } catch (IOException failure) {
            failed = true;
        }
    }

    private OutputStream open() throws IOException {
        if (closed) {
            throw new IOException("Stream closed");
        }
        return out;
    }

    public boolean checkError() {
        if (!closed) {
            flush();
        }
        return failed || out instanceof PrintStream inner && inner.checkError();
    }

    protected void setError() {
        failed = true;
    }

    protected void clearError() {
        failed = false;
    }

    @Override
    public synchronized void write(int value) {
        try {
            open().write(value);
            if (autoFlush && value == '\n') {
                out.flush();
            }
        } catch (IOException failure) {
            failed = true;
        }
    }

    @Override
    public synchronized void write(byte[] bytes, int start, int count) {
        try {
            open().write(bytes, start, count);
            if (autoFlush) {
                out.flush();
            }
        } catch (IOException failure) {
            failed = true;
        }
    }

    @Override
    public void write(byte[] bytes) throws IOException {
        write(bytes, 0, bytes.length);
    }

    public void writeBytes(byte[] bytes) {
        write(bytes, 0, bytes.length);
    }

    /** Encodes whole characters and writes them. */
    void encode(String text, boolean newline) throws IOException {
        byte[] bytes = (newline ? text.concat("\n") : text).getBytes(charset());
        // Java's UTF-16 puts a byte order mark before each text, and a stream needs only the first.
        int start = hasText && bytes.length > 0 && charset != null && charset.name().equals("UTF-16") ? 2 : 0;
        hasText |= bytes.length > 0;
        write(bytes, start, bytes.length - start);
    }

    private synchronized void emit(String text, boolean newline) {
        if (heldSurrogate != 0) {
            text = String.valueOf(heldSurrogate).concat(text);
            heldSurrogate = 0;
        }
        int last = text.length() - 1;
        if (!newline && last >= 0 && (text.charAt(last) & 0xfc00) == Character.MIN_HIGH_SURROGATE) {
            heldSurrogate = text.charAt(last);
            text = text.substring(0, last);
        }
        try {
            open();
            encode(text, newline);
        } catch (IOException failure) {
            failed = true;
        }
    }

    /** A subclass that overrides {@code print} expects {@code println} to go through it. */
    boolean isPlain() {
        return getClass() == PrintStream.class;
    }

    public void print(String text) { emit(text == null ? "null" : text, false); }
    public void print(Object value) { emit(textOf(value), false); }
    public void print(boolean value) { emit(String.valueOf(value), false); }
    public void print(char value) { emit(String.valueOf(value), false); }
    public void print(int value) { emit(String.valueOf(value), false); }
    public void print(long value) { emit(String.valueOf(value), false); }
    public void print(float value) { emit(String.valueOf(value), false); }
    public void print(double value) { emit(String.valueOf(value), false); }
    public void print(char[] chars) { emit(String.valueOf(chars), false); }

    public void println() { emit("", true); }
    public void println(String text) { line(text == null ? "null" : text); }
    public void println(Object value) { line(textOf(value)); }
    public void println(boolean value) { line(String.valueOf(value)); }
    public void println(char value) { line(String.valueOf(value)); }
    public void println(int value) { line(String.valueOf(value)); }
    public void println(long value) { line(String.valueOf(value)); }
    public void println(float value) { line(String.valueOf(value)); }
    public void println(double value) { line(String.valueOf(value)); }
    public void println(char[] chars) { line(String.valueOf(chars)); }

    private static String textOf(Object value) {
        String text = String.valueOf(value);
        return text == null ? "null" : text;
    }

    private void line(String text) {
        if (isPlain()) {
            emit(text, true);
            return;
        }
        synchronized (this) {
            print(text);
            emit("", true);
        }
    }

    public PrintStream printf(String format, Object... arguments) {
        return format(format, arguments);
    }

    public PrintStream printf(Locale locale, String format, Object... arguments) {
        return format(locale, format, arguments);
    }

    public PrintStream format(String format, Object... arguments) {
        return format(Locale.getDefault(Locale.Category.FORMAT), format, arguments);
    }

    public PrintStream format(Locale locale, String format, Object... arguments) {
        StringBuilder text = new StringBuilder();
        try {
            new Formatter(text, locale).format(format, arguments);
        } finally {
            // What came before a bad specifier is still printed.
            print(text.toString());
        }
        return this;
    }

    @Override
    public PrintStream append(CharSequence text) {
        print(String.valueOf(text));
        return this;
    }

    @Override
    public PrintStream append(CharSequence text, int start, int end) {
        return append((text == null ? "null" : text).subSequence(start, end));
    }

    @Override
    public PrintStream append(char value) {
        print(value);
        return this;
    }
}
