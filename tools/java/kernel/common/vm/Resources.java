package vm;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The files that the linker has put into the program. */
public final class Resources {
    private static Map<String, List<Entry>> byName;

    private Resources() {}

    /** A file. Its URL is its location and its name; the JDK's have an empty location. */
    public static final class Entry {
        public final String location;
        public final String name;
        private final int number;

        Entry(String location, String name, int number) {
            this.location = location;
            this.name = name;
            this.number = number;
        }

        public InputStream open() {
            return Resources.open(number < 0 ? "" : contents(number));
        }
    }

    /** The location and the name of each file, each ended by U+0000. */
    @Table private static String index(int zero) { return ""; }

    @Table private static String contents(int number) { return null; }

    private static synchronized Map<String, List<Entry>> byName() {
        if (byName == null) {
            byName = new HashMap<>();
            String index = index(0);
            for (int start = 0, number = 0; start < index.length(); number++) {
                int middle = index.indexOf(0, start);
                int end = index.indexOf(0, middle + 1);
                Entry entry = new Entry(index.substring(start, middle), index.substring(middle + 1, end), number);
                byName.putIfAbsent(entry.name, new ArrayList<>(1));
                List<Entry> namesakes = byName.get(entry.name);
                namesakes.add(entry.location.isEmpty() ? 0 : namesakes.size(), entry);
                start = end + 1;
            }
        }
        return byName;
    }

    /** The JDK's first, and then in the order of the class path. */
    public static List<Entry> named(String name) {
        List<Entry> files = byName().get(name.contains("./") ? withoutDots(name) : name);
        return files != null ? files : new ArrayList<>(0);
    }

    /** As {@link #named}, or else each folder of that name that holds a file. */
    public static List<Entry> withFolders(String name) {
        List<Entry> found = named(name);
        if (found.isEmpty() && !name.startsWith("/")) {
            String prefix = name.isEmpty() || name.endsWith("/") ? name : name + "/";
            List<String> locations = new ArrayList<>();
            for (List<Entry> files : byName().values()) {
                for (Entry file : files) {
                    boolean isFolder = !file.location.isEmpty() && (!name.isEmpty() || file.location.startsWith("file:"));
                    if (isFolder && file.name.startsWith(prefix) && !locations.contains(file.location)) {
                        locations.add(file.location);
                        found.add(new Entry(file.location, name, -1));
                    }
                }
            }
        }
        return found;
    }

    private static String withoutDots(String name) {
        List<String> kept = new ArrayList<>();
        for (String part : Text.split(name, '/')) {
            if (part.equals("..") && !kept.isEmpty()) {
                kept.remove(kept.size() - 1);
            } else if (!part.equals(".")) {
                kept.add(part);
            }
        }
        return String.join("/", kept);
    }

    /** Null if there is no such file. */
    public static InputStream stream(String name) {
        List<Entry> files = named(name);
        return files.isEmpty() ? null : files.get(0).open();
    }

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
