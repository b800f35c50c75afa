package sun.nio.fs;

import java.nio.file.Path;
import java.nio.file.spi.FileTypeDetector;

/** Knows the host's list of endings, and then the JDK's. */
public final class DefaultFileTypeDetector {
    private DefaultFileTypeDetector() {}

    public static FileTypeDetector create() {
        return new MimeTypesFileTypeDetector(Path.of("/etc/mime.types"));
    }
}
