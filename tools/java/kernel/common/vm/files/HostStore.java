package vm.files;

import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttributeView;
import java.nio.file.attribute.FileStoreAttributeView;
import java.util.ArrayList;
import java.util.List;
import vm.Builtins;
import vm.OpenFile;
import vm.Text;

/** A mounted file system, as {@code /proc/mounts} lists it. */
final class HostStore extends FileStore {
    // The kinds of the built-in path_space.
    private static final int TOTAL = 0;
    private static final int FREE = 1;
    private static final int USABLE = 2;

    private final String device;
    private final String place;
    private final String type;
    private final String options;

    private HostStore(List<String> columns) {
        device = columns.get(0);
        place = columns.get(1).replace("\\040", " ");
        type = columns.get(2);
        options = columns.get(3);
    }

    static List<FileStore> all() {
        List<FileStore> stores = new ArrayList<>();
        try {
            for (String line : Files.readAllLines(HostPath.of("/proc/mounts"))) {
                stores.add(new HostStore(Text.split(line, ' ')));
            }
        } catch (IOException unlisted) {
            // Then none is known.
        }
        return stores;
    }

    static FileStore holding(Path path) throws IOException {
        Path real = path.toRealPath();
        HostStore nearest = null;
        for (FileStore store : all()) {
            String place = ((HostStore) store).place;
            nearest = real.startsWith(place) && (nearest == null || place.length() >= nearest.place.length()) ? (HostStore) store : nearest;
        }
        if (nearest == null) {
            throw new IOException("Mount point not found");
        }
        return nearest;
    }

    public String name() { return device; }
    public String type() { return type; }
    public boolean isReadOnly() { return Text.split(options, ',').contains("ro"); }
    public long getTotalSpace() throws IOException { return OpenFile.checked(Builtins.pathSpace(place, TOTAL)); }
    public long getUnallocatedSpace() throws IOException { return OpenFile.checked(Builtins.pathSpace(place, FREE)); }
    public long getUsableSpace() throws IOException { return OpenFile.checked(Builtins.pathSpace(place, USABLE)); }
    public boolean supportsFileAttributeView(String name) { return NamedAttributes.VIEWS.contains(name); }
    public boolean supportsFileAttributeView(Class<? extends FileAttributeView> type) { return type.isAssignableFrom(PosixView.class); }
    public <V extends FileStoreAttributeView> V getFileStoreAttributeView(Class<V> type) { return null; }
    public Object getAttribute(String name) { throw new UnsupportedOperationException("'" + name + "' not recognized"); }
    @Override public boolean equals(Object other) { return other instanceof HostStore store && place.equals(store.place); }
    @Override public int hashCode() { return place.hashCode(); }
    @Override public String toString() { return place + " (" + device + ")"; }
}
