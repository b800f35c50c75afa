package vm.files;

import java.io.IOException;
import java.net.URI;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.*;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.nio.file.attribute.FileOwnerAttributeView;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.spi.FileSystemProvider;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import vm.Builtins;
import vm.FileStatus;
import vm.OpenFile;

/** What {@code java.nio.file.Files} does to the host's files. */
final class HostFileProvider extends FileSystemProvider {
    // Error numbers that all Unixes share.
    private static final int NO_SUCH_FILE = -2;
    private static final int ACCESS_DENIED = -13;
    private static final int EXISTS = -17;
    private static final int CROSSES_DEVICES = -18;
    private static final int IS_DIRECTORY = -21;

    static String name(Path path) {
        return HostPath.cast(path).forSystem();
    }

    static int checked(int result, Path path) throws IOException {
        if (result >= 0) {
            return result;
        }
        throw switch (result) {
            case NO_SUCH_FILE -> new NoSuchFileException(path.toString());
            case ACCESS_DENIED -> new AccessDeniedException(path.toString());
            case EXISTS -> new FileAlreadyExistsException(path.toString());
            default -> new FileSystemException(path.toString(), null, Builtins.errorText(result));
        };
    }

    static FileStatus status(Path path, Object[] options) throws IOException {
        FileStatus status = new FileStatus(name(path), !Arrays.asList(options).contains(LinkOption.NOFOLLOW_LINKS));
        checked(status.result, path);
        return status;
    }

    private static void refuse(FileAttribute<?>[] attributes) {
        if (attributes.length > 0) {
            throw new UnsupportedOperationException("'" + attributes[0].name() + "' not supported as initial attribute");
        }
    }

    /** The permissions that a new file is asked to have. */
    private static int mode(FileAttribute<?>[] attributes, int otherwise) {
        if (attributes.length != 1 || !attributes[0].name().equals("posix:permissions")) {
            refuse(attributes);
            return otherwise;
        }
        int mode = 0;
        for (Object permission : (Set<?>) attributes[0].value()) {
            mode |= 0400 >> ((Enum<?>) permission).ordinal();
        }
        return mode;
    }

    public String getScheme() { return "file"; }
    public FileSystem newFileSystem(URI uri, Map<String, ?> settings) { throw new FileSystemAlreadyExistsException(); }
    public FileSystem getFileSystem(URI uri) { return HostFileSystem.INSTANCE; }
    public Path getPath(URI uri) { return HostPath.of(uri.getPath()); }
    public FileStore getFileStore(Path path) throws IOException { return HostStore.holding(path); }
    public boolean isHidden(Path path) { return path.getFileName() != null && path.getFileName().toString().startsWith("."); }

    public SeekableByteChannel newByteChannel(Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
            throws IOException {
        OpenChannel channel = newFileChannel(path, options, attributes);
        channel.isInterruptible = false;
        return channel;
    }

    @Override
    public OpenChannel newFileChannel(Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
            throws IOException {
        int mode = mode(attributes, -1);
        boolean isNew = mode >= 0 && !new FileStatus(name(path), true).exists();
        int flags = (options.contains(StandardOpenOption.READ) ? OpenFile.READ : 0)
                | (options.contains(StandardOpenOption.WRITE) ? OpenFile.WRITE : 0)
                | (options.contains(StandardOpenOption.APPEND) ? OpenFile.WRITE | OpenFile.APPEND : 0);
        if ((flags & OpenFile.WRITE) == 0) {
            flags = OpenFile.READ;
        } else {
            flags |= (options.contains(StandardOpenOption.TRUNCATE_EXISTING) ? OpenFile.TRUNCATE : 0)
                    | (options.contains(StandardOpenOption.CREATE) ? OpenFile.CREATE : 0)
                    | (options.contains(StandardOpenOption.CREATE_NEW) ? OpenFile.CREATE_NEW : 0);
        }
        if ((flags & OpenFile.APPEND) != 0 && (flags & (OpenFile.READ | OpenFile.TRUNCATE)) != 0) {
            throw new IllegalArgumentException(
                    (flags & OpenFile.READ) != 0 ? "READ + APPEND not allowed" : "APPEND + TRUNCATE_EXISTING not allowed");
        }
        OpenChannel channel = open(path, isNew ? flags | OpenFile.OWNER_ONLY : flags);
        if (isNew) {
            checked(Builtins.pathSetMode(name(path), mode), path);
        }
        if (options.contains(StandardOpenOption.DELETE_ON_CLOSE)) {
            delete(path);
        }
        return channel;
    }

    @Override
    public AsynchronousFileChannel newAsynchronousFileChannel(Path path, Set<? extends OpenOption> options, ExecutorService executor,
            FileAttribute<?>... attributes) throws IOException {
        return new BackgroundChannel(newFileChannel(path, options, attributes), executor);
    }

    static OpenChannel open(Path path, int flags) throws IOException {
        OpenFile file = OpenFile.open(name(path), flags);
        if (file.result() == IS_DIRECTORY && flags == OpenFile.READ) {
            file = OpenFile.adopt(Builtins.fileOpenDirectory(name(path)));
        }
        checked(file.result(), path);
        return new OpenChannel(file, flags);
    }

    public DirectoryStream<Path> newDirectoryStream(Path directory, DirectoryStream.Filter<? super Path> filter)
            throws IOException {
        return new Listing(directory, directory, Objects.requireNonNull(filter));
    }

    public void createDirectory(Path directory, FileAttribute<?>... attributes) throws IOException {
        createDirectory(directory, mode(attributes, 0777));
    }

    static void createDirectory(Path directory, int mode) throws IOException {
        checked(Builtins.pathCreateDirectory(name(directory), mode), directory);
    }

    @Override
    public void createSymbolicLink(Path link, Path target, FileAttribute<?>... attributes) throws IOException {
        refuse(attributes);
        checked(Builtins.pathLink(name(link), target.toString(), true), link);
    }

    @Override
    public void createLink(Path link, Path existing) throws IOException {
        checked(Builtins.pathLink(name(link), name(existing), false), link);
    }

    @Override
    public Path readSymbolicLink(Path link) throws IOException {
        String target = Builtins.pathReadLink(name(link));
        if (target == null) {
            status(link, new Object[] {LinkOption.NOFOLLOW_LINKS});
            throw new NotLinkException(link.toString());
        }
        return HostPath.of(target);
    }

    public void delete(Path path) throws IOException {
        int result = Builtins.pathRemove(name(path));
        if (result < 0) {
            String names = Builtins.pathList(name(path));
            if (names != null && !names.isEmpty()) {
                throw new DirectoryNotEmptyException(path.toString());
            }
        }
        checked(result, path);
    }

    /** Whether there is anything to do: not if source and target are one file. */
    private boolean checkTarget(FileStatus source, Path target, CopyOption[] options) throws IOException {
        FileStatus existing = new FileStatus(name(target), false);
        if (existing.exists() && existing.fileKey().equals(source.fileKey())) {
            return false;
        }
        List<CopyOption> chosen = Arrays.asList(options);
        if (existing.exists() && !chosen.contains(StandardCopyOption.REPLACE_EXISTING)
                && !chosen.contains(StandardCopyOption.ATOMIC_MOVE)) {
            throw new FileAlreadyExistsException(target.toString());
        }
        return true;
    }

    public void copy(Path source, Path target, CopyOption... options) throws IOException {
        FileStatus status = status(source, options);
        if (!checkTarget(status, target, options)) {
            return;
        }
        if (status.isSymbolicLink()) {
            deleteIfExists(target);
            createSymbolicLink(target, readSymbolicLink(source));
            return;
        }
        if (status.isDirectory()) {
            deleteIfExists(target);
            createDirectory(target, status.permissions());
        } else {
            try (OpenChannel from = open(source, OpenFile.READ)) {
                deleteIfExists(target);
                try (OpenChannel to = open(target, OpenFile.WRITE | OpenFile.CREATE_NEW | OpenFile.OWNER_ONLY)) {
                    from.transferTo(0, Long.MAX_VALUE, to);
                }
            }
            checked(Builtins.pathSetMode(name(target), status.permissions() & 0777), target);
        }
        if (Arrays.asList(options).contains(StandardCopyOption.COPY_ATTRIBUTES)) {
            Files.setLastModifiedTime(target, status.lastModifiedTime());
        }
    }

    public void move(Path source, Path target, CopyOption... options) throws IOException {
        FileStatus status = status(source, new Object[] {LinkOption.NOFOLLOW_LINKS});
        if (!checkTarget(status, target, options)) {
            return;
        }
        boolean atomic = Arrays.asList(options).contains(StandardCopyOption.ATOMIC_MOVE);
        if (!atomic && (status.isDirectory() || new FileStatus(name(target), false).isDirectory())) {
            deleteIfExists(target);
        }
        int result = Builtins.pathRename(name(source), name(target));
        if (result != CROSSES_DEVICES) {
            checked(result, source);
        } else if (atomic) {
            throw new AtomicMoveNotSupportedException(source.toString(), target.toString(), Builtins.errorText(result));
        } else {
            copy(source, target, StandardCopyOption.REPLACE_EXISTING, StandardCopyOption.COPY_ATTRIBUTES, LinkOption.NOFOLLOW_LINKS);
            delete(source);
        }
    }

    public boolean isSameFile(Path first, Path second) throws IOException {
        return first.equals(second) || status(first, new Object[0]).fileKey().equals(status(second, new Object[0]).fileKey());
    }

    public void checkAccess(Path path, AccessMode... modes) throws IOException {
        int bits = 0;
        for (AccessMode mode : modes) {
            bits |= mode == AccessMode.READ ? 4 : mode == AccessMode.WRITE ? 2 : 1;
        }
        checked(Builtins.pathAccess(name(path), bits), path);
    }

    public <V extends FileAttributeView> V getFileAttributeView(Path path, Class<V> type, LinkOption... options) {
        String name = type == BasicFileAttributeView.class ? "basic" : type == PosixFileAttributeView.class ? "posix"
                : type == FileOwnerAttributeView.class ? "owner" : null;
        return name == null ? null : type.cast(new PosixView(path, name, options));
    }

    public <A extends BasicFileAttributes> A readAttributes(Path path, Class<A> type, LinkOption... options) throws IOException {
        if (type == PosixFileAttributes.class) {
            return type.cast(new PosixView(path, "posix", options).readAttributes());
        }
        if (type != BasicFileAttributes.class) {
            throw new UnsupportedOperationException();
        }
        return type.cast(status(path, options));
    }

    public Map<String, Object> readAttributes(Path path, String attributes, LinkOption... options) throws IOException {
        return NamedAttributes.read(path, attributes, options);
    }

    public void setAttribute(Path path, String attribute, Object value, LinkOption... options) throws IOException {
        NamedAttributes.write(path, attribute, value, options);
    }
}
