package vm;

import java.util.List;
import java.util.Properties;

/** System properties, answered one at a time until a program asks for the table or changes it. */
public final class SystemProperties {
    private static final String STANDARD_NAMES = "file.encoding native.encoding stdin.encoding stdout.encoding stderr.encoding"
            + " sun.jnu.encoding file.separator path.separator line.separator java.io.tmpdir java.class.path java.home"
            + " java.version java.runtime.version java.specification.version java.vm.specification.version"
            + " java.class.version sun.arch.data.model java.specification.name java.vendor java.vm.vendor java.vm.name java.vm.version os.name os.arch os.version"
            + " user.dir user.home user.name user.language user.country";

    private static volatile Properties table;

    private SystemProperties() {}

    public static String get(String name) {
        Properties current = table;
        return current == null ? initial(name) : current.getProperty(name);
    }

    /** The value that the program started with. */
    public static String initial(String name) {
        String given = Builtins.property(name);
        if (given != null) {
            return given;
        }
        return switch (name) {
            case "file.encoding", "native.encoding", "stdin.encoding", "stdout.encoding", "stderr.encoding", "sun.jnu.encoding" -> "UTF-8";
            case "file.separator" -> "/";
            case "path.separator" -> ":";
            case "line.separator" -> "\n";
            case "java.io.tmpdir" -> "/tmp";
            case "java.class.path" -> "";
            // There is no JDK at run time, and none of its files is to be found.
            case "java.home" -> "/nonexistent";
            case "sun.arch.data.model" -> "64";
            case "java.specification.name" -> "Java Platform API Specification";
            case "java.version", "java.runtime.version", "java.specification.version", "java.vm.specification.version" ->
                    Builtins.longToString(Intrinsics.featureVersion());
            case "java.class.version" -> Builtins.longToString(Intrinsics.featureVersion() + 44).concat(".0");
            case "java.vendor", "java.vm.vendor", "java.vm.name" -> "vm";
            case "user.language" -> "en";
            case "user.country" -> Builtins.property("user.language") == null ? "US" : null;
            default -> Builtins.hostProperty(name);
        };
    }

    public static synchronized Properties all() {
        if (table == null) {
            List<String> names = Text.split(STANDARD_NAMES, ' ');
            names.addAll(Text.split(Builtins.propertyNames(), '\0'));
            Properties filled = new Properties();
            for (String name : names) {
                String value = initial(name);
                if (value != null) {
                    filled.put(name, value);
                }
            }
            table = filled;
        }
        return table;
    }

    public static void replace(Properties properties) {
        table = properties;
    }
}
