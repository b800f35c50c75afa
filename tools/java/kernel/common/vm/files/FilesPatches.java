package vm.files;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.security.SecureRandom;
import java.util.stream.Stream;
import vm.Named;
import vm.OpenFile;
import vm.Patch;
import vm.SystemProperties;

/** Points {@code java.nio.file} at {@link HostFileSystem}. */
final class FilesPatches {
    private FilesPatches() {}

    @Patch("java.nio.file.FileSystems")
    static final class Systems {
        public static FileSystem getDefault() {
            return HostFileSystem.INSTANCE;
        }
    }

    @Patch("sun.nio.fs.DefaultFileSystemProvider")
    static final class BuiltIn {
        public static FileSystem theFileSystem() {
            return HostFileSystem.INSTANCE;
        }
    }

    @Patch("java.nio.file.Files")
    static final class Operations {
        public static String readString(Path path, Charset charset) throws IOException {
            return LanguageAccess.INSTANCE.newStringNoRepl(Files.readAllBytes(path), charset);
        }

        public static Path writeString(Path path, CharSequence text, Charset charset, OpenOption... options) throws IOException {
            return Files.write(path, LanguageAccess.INSTANCE.getBytesNoRepl(text.toString(), charset), options);
        }

        /** The JDK would map the file, to split it among threads. */
        public static Stream<String> lines(Path path, Charset charset) throws IOException {
            BufferedReader reader = Files.newBufferedReader(path, charset);
            return reader.lines().onClose(new Closer(reader));
        }
    }

    private record Closer(Closeable resource) implements Runnable {
        @Override
        public void run() {
            try {
                resource.close();
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    @Patch("java.nio.file.TempFileHelper")
    static final class Temporary {
        @Named("<clinit>")
        static void initialize() {}

        private static Path create(Path parent, String prefix, String suffix, boolean directory, FileAttribute<?>[] attributes)
                throws IOException {
            Path place = parent != null ? parent : HostPath.of(SystemProperties.initial("java.io.tmpdir"));
            while (true) {
                String name = (prefix == null ? "" : prefix) + Long.toUnsignedString(new SecureRandom().nextLong())
                        + (suffix != null ? suffix : directory ? "" : ".tmp");
                if (name.indexOf('/') >= 0) {
                    throw new IllegalArgumentException("Invalid prefix or suffix");
                }
                Path path = place.resolve(name);
                try {
                    if (directory) {
                        HostFileProvider.createDirectory(path, 0700);
                    } else {
                        HostFileProvider.open(path, OpenFile.WRITE | OpenFile.CREATE_NEW | OpenFile.OWNER_ONLY).close();
                    }
                    return path;
                } catch (FileAlreadyExistsException taken) {
                    // Another name will be free.
                }
            }
        }
    }
}
