package vm;

import java.io.ByteArrayInputStream;
import java.io.InputStream;

/** The linker turns {@code getResourceAsStream} of a constant name into {@link #open}. */
public final class Resources {
    private Resources() {}

    /** The file's bytes come as Latin-1 text, or as null if there is no such file. */
    @SuppressWarnings("deprecation")
    public static InputStream open(String contents) {
        if (contents == null) {
            return null;
        }
        byte[] bytes = new byte[contents.length()];
        contents.getBytes(0, bytes.length, bytes, 0);
        return new ByteArrayInputStream(bytes);
    }
}
