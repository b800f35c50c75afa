package vm.files;

import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.WatchService;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.nio.file.spi.FileSystemProvider;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import sun.nio.fs.DirectoryWatcher;
import vm.Alias;
import vm.Patch;

/** The default file system. */
public final class HostFileSystem extends FileSystem {
    public static final FileSystem INSTANCE = new HostFileSystem();

    private final FileSystemProvider provider = new HostFileProvider();

    private HostFileSystem() {}

    public FileSystemProvider provider() { return provider; }
    public boolean isOpen() { return true; }
    public boolean isReadOnly() { return false; }
    public String getSeparator() { return "/"; }
    public Iterable<Path> getRootDirectories() { return List.of(HostPath.of("/")); }
    public Set<String> supportedFileAttributeViews() { return NamedAttributes.VIEWS; }
    public void close() { throw new UnsupportedOperationException(); }
    public Iterable<FileStore> getFileStores() { return HostStore.all(); }
    public UserPrincipalLookupService getUserPrincipalLookupService() { return new Accounts(); }
    public WatchService newWatchService() throws IOException { return new DirectoryWatcher(); }

    public Path getPath(String first, String... more) {
        String joined = first;
        for (String part : more) {
            joined = joined.isEmpty() ? part : joined + "/" + part;
        }
        return HostPath.of(joined);
    }

    public PathMatcher getPathMatcher(String syntaxAndPattern) {
        int colon = syntaxAndPattern.indexOf(':');
        if (colon <= 0) {
            throw new IllegalArgumentException();
        }
        String syntax = syntaxAndPattern.substring(0, colon);
        String text = syntaxAndPattern.substring(colon + 1);
        if (!syntax.equalsIgnoreCase("glob") && !syntax.equalsIgnoreCase("regex")) {
            throw new UnsupportedOperationException("Syntax '" + syntax + "' not recognized");
        }
        Pattern pattern = Pattern.compile(syntax.equalsIgnoreCase("glob") ? GlobsPatch.toUnixRegexPattern(text) : text);
        return path -> pattern.matcher(path.toString()).matches();
    }

    @Patch("sun.nio.fs.Globs")
    private static final class GlobsPatch {
        @Alias
        static native String toUnixRegexPattern(String glob);
    }
}
