package vm.files;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.ProviderMismatchException;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import vm.Builtins;
import vm.FileStatus;
import vm.SystemProperties;
import vm.Text;

/** A Unix path, kept as text with no doubled or trailing slash. */
public final class HostPath implements Path {
    private final String text;

    private HostPath(String text) {
        this.text = text;
    }

    public static HostPath of(String text) {
        if (text.indexOf('\0') >= 0) {
            throw new InvalidPathException(text, "Nul character not allowed");
        }
        return join(text.startsWith("/"), Text.split(text, '/'));
    }

    private static HostPath join(boolean absolute, List<String> names) {
        return new HostPath((absolute ? "/" : "") + String.join("/", names));
    }

    static HostPath cast(Path path) {
        if (Objects.requireNonNull(path) instanceof HostPath host) {
            return host;
        }
        throw new ProviderMismatchException();
    }

    /** As the system takes it: the empty path is the working directory. */
    String forSystem() {
        return text.isEmpty() ? "." : text;
    }

    /** The empty path has one name, which is empty. */
    private List<String> names() {
        return text.isEmpty() ? List.of("") : Text.split(text, '/');
    }

    public FileSystem getFileSystem() {
        return HostFileSystem.INSTANCE;
    }

    public boolean isAbsolute() {
        return text.startsWith("/");
    }

    public Path getRoot() {
        return isAbsolute() ? new HostPath("/") : null;
    }

    public Path getFileName() {
        return text.equals("/") ? null : new HostPath(text.substring(text.lastIndexOf('/') + 1));
    }

    public Path getParent() {
        int slash = text.lastIndexOf('/');
        return slash < 0 || text.equals("/") ? null : new HostPath(text.substring(0, Math.max(slash, 1)));
    }

    public int getNameCount() {
        return names().size();
    }

    public Path getName(int index) {
        return subpath(index, index + 1);
    }

    public Path subpath(int begin, int end) {
        List<String> names = names();
        if (begin < 0 || begin >= end || end > names.size()) {
            throw new IllegalArgumentException();
        }
        return join(false, names.subList(begin, end));
    }

    public boolean startsWith(Path other) {
        return Objects.requireNonNull(other) instanceof HostPath prefix && (text.equals(prefix.text)
                || !prefix.text.isEmpty() && text.startsWith(prefix.text.equals("/") ? "/" : prefix.text + "/"));
    }

    public boolean endsWith(Path other) {
        return Objects.requireNonNull(other) instanceof HostPath suffix && (text.equals(suffix.text)
                || !suffix.text.isEmpty() && text.endsWith("/" + suffix.text));
    }

    public HostPath normalize() {
        return join(isAbsolute(), essentialNames());
    }

    private List<String> essentialNames() {
        List<String> kept = new ArrayList<>();
        for (String name : Text.split(text, '/')) {
            boolean up = name.equals("..");
            if (up && !kept.isEmpty() && !kept.get(kept.size() - 1).equals("..")) {
                kept.remove(kept.size() - 1);
            } else if (!name.equals(".") && !(up && isAbsolute())) {
                kept.add(name);
            }
        }
        return kept;
    }

    public HostPath resolve(Path other) {
        HostPath child = cast(other);
        return child.isAbsolute() || text.isEmpty() ? child : of(text + "/" + child.text);
    }

    public Path relativize(Path other) {
        HostPath target = cast(other);
        if (target.isAbsolute() != isAbsolute()) {
            throw new IllegalArgumentException("'other' is different type of Path");
        }
        List<String> from = essentialNames();
        List<String> to = target.essentialNames();
        int shared = 0;
        while (shared < from.size() && shared < to.size() && from.get(shared).equals(to.get(shared))) {
            shared++;
        }
        if (from.subList(shared, from.size()).contains("..")) {
            throw new IllegalArgumentException("Unable to compute relative  path from " + this + " to " + other);
        }
        List<String> steps = new ArrayList<>(Collections.nCopies(from.size() - shared, ".."));
        steps.addAll(to.subList(shared, to.size()));
        return join(false, steps);
    }

    public URI toUri() {
        String absolute = toAbsolutePath().text;
        boolean needsSlash = !absolute.endsWith("/") && new FileStatus(absolute, true).isDirectory();
        try {
            return new URI("file", "", needsSlash ? absolute + "/" : absolute, null, null);
        } catch (URISyntaxException failure) {
            throw new IllegalArgumentException(failure);
        }
    }

    public HostPath toAbsolutePath() {
        return of(SystemProperties.initial("user.dir")).resolve(this);
    }

    public Path toRealPath(LinkOption... options) throws IOException {
        HostFileProvider.status(this, options);
        String real = options.length == 0 ? Builtins.pathResolve(forSystem()) : null;
        return real == null ? toAbsolutePath().normalize() : of(real);
    }

    public WatchKey register(WatchService watcher, WatchEvent.Kind<?>[] events, WatchEvent.Modifier... modifiers) throws IOException {
        if (!(watcher instanceof sun.nio.fs.DirectoryWatcher own)) {
            throw watcher == null ? new NullPointerException() : new ProviderMismatchException();
        }
        return own.register(this, events, modifiers);
    }

    public int compareTo(Path other) {
        return text.compareTo(((HostPath) other).text);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof HostPath path && text.equals(path.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
