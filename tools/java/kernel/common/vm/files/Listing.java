package vm.files;

import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.*;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import vm.Builtins;
import vm.FileStatus;
import vm.OpenFile;
import vm.Text;

/** A directory's entries, read at once. It holds the directory open only from the first operation that is relative to it. */
final class Listing implements SecureDirectoryStream<Path> {
    private final Path directory;
    /** Where the directory was found, which for a nested listing is under its parent's descriptor. */
    private final Path place;
    private final FileStatus status;
    private final List<Path> entries = new ArrayList<>();
    private OpenFile opened;
    private boolean isClosed;

    Listing(Path directory, Path place, Filter<? super Path> filter, LinkOption... options) throws IOException {
        this.directory = directory;
        this.place = place;
        status = HostFileProvider.status(place, options);
        String names = status.isDirectory() ? Builtins.pathList(HostFileProvider.name(place)) : null;
        if (names == null) {
            throw status.isDirectory() ? new AccessDeniedException(directory.toString()) : new NotDirectoryException(directory.toString());
        }
        for (String name : Text.split(names, '/')) {
            Path entry = directory.resolve(name);
            if (filter == null || filter.accept(entry)) {
                entries.add(entry);
            }
        }
    }

    /** A path that leads into this very directory, whatever has been renamed since it was listed. */
    private synchronized Path inside(Path path) throws IOException {
        if (isClosed) {
            throw new ClosedDirectoryStreamException();
        }
        if (opened == null) {
            opened = OpenFile.adopt(HostFileProvider.checked(Builtins.fileOpenDirectory(HostFileProvider.name(place)), directory));
        }
        String anchor = Builtins.filePath(opened.result());
        if (!new FileStatus(anchor, true).fileKey().equals(status.fileKey())) {
            throw new FileSystemException(directory.toString(), null, "The directory has been replaced");
        }
        return HostPath.of(anchor).resolve(path);
    }

    public Iterator<Path> iterator() { return entries.iterator(); }
    public void deleteFile(Path path) throws IOException { Files.delete(inside(path)); }
    public void deleteDirectory(Path path) throws IOException { deleteFile(path); }
    public <V extends FileAttributeView> V getFileAttributeView(Class<V> type) { return getFileAttributeView(HostPath.of("."), type); }

    public SecureDirectoryStream<Path> newDirectoryStream(Path path, LinkOption... options) throws IOException {
        Listing nested = new Listing(directory.resolve(path), inside(path), null, options);
        // It must outlive this one.
        nested.inside(path);
        return nested;
    }

    public SeekableByteChannel newByteChannel(Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes) throws IOException {
        return Files.newByteChannel(inside(path), options, attributes);
    }

    public void move(Path source, SecureDirectoryStream<Path> other, Path target) throws IOException {
        Files.move(inside(source), ((Listing) other).inside(target), StandardCopyOption.ATOMIC_MOVE);
    }

    public <V extends FileAttributeView> V getFileAttributeView(Path path, Class<V> type, LinkOption... options) {
        try {
            return Files.getFileAttributeView(inside(path), type, options);
        } catch (IOException failure) {
            throw new java.io.UncheckedIOException(failure);
        }
    }

    public synchronized void close() throws IOException {
        isClosed = true;
        if (opened != null) {
            opened.close();
        }
    }
}
