package java.lang;

import java.io.BufferedInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import vm.Builtins;
import vm.LoggingPatches;
import vm.SystemProperties;
import vm.Text;

/** The standard streams, clocks, properties and environment. */
public final class System {
    public static InputStream in = new BufferedInputStream(new FileInputStream(FileDescriptor.in));
    public static PrintStream out = new java.io.StandardOutput(1);
    public static PrintStream err = new java.io.StandardOutput(2);

    private static Map<String, String> environment;

    private System() {}

    public static void setIn(InputStream stream) {
        in = stream;
    }

    public static void setOut(PrintStream stream) {
        out = stream;
    }

    public static void setErr(PrintStream stream) {
        err = stream;
    }

    /** There is never a console: programs fall back to the standard streams. */
    public static java.io.Console console() {
        return null;
    }

    @SuppressWarnings("removal")
    public static java.nio.channels.Channel inheritedChannel() {
        return null;
    }

    public static SecurityManager getSecurityManager() {
        return null;
    }

    public static long currentTimeMillis() {
        return Builtins.wallTime() / 1_000_000;
    }

    public static long nanoTime() {
        return Builtins.nanoTime();
    }

    public static void arraycopy(Object source, int from, Object target, int to, int count) {
        Builtins.arrayCopy(source, from, target, to, count);
    }

    public static int identityHashCode(Object object) {
        return Builtins.identityHash(object);
    }

    public static String lineSeparator() {
        return "\n";
    }

    public static String getProperty(String key) {
        return SystemProperties.get(checked(key));
    }

    public static String getProperty(String key, String fallback) {
        String value = getProperty(key);
        return value == null ? fallback : value;
    }

    public static String setProperty(String key, String value) {
        return (String) getProperties().setProperty(checked(key), value);
    }

    public static String clearProperty(String key) {
        return (String) getProperties().remove(checked(key));
    }

    public static Properties getProperties() {
        return SystemProperties.all();
    }

    public static void setProperties(Properties properties) {
        SystemProperties.replace(properties);
    }

    private static String checked(String key) {
        if (Objects.requireNonNull(key, "key can't be null").isEmpty()) {
            throw new IllegalArgumentException("key can't be empty");
        }
        return key;
    }

    public static String getenv(String name) {
        return getenv().get(Objects.requireNonNull(name));
    }

    public static synchronized Map<String, String> getenv() {
        if (environment == null) {
            Map<String, String> variables = new HashMap<>();
            for (String entry : Text.split(Builtins.environment(), '\0')) {
                int equals = entry.indexOf('=');
                variables.put(entry.substring(0, equals), entry.substring(equals + 1));
            }
            environment = Collections.unmodifiableMap(variables);
        }
        return environment;
    }

    public static LoggingPatches.SystemLogger getLogger(String name) {
        return new LoggingPatches.Provider().getLogger(Objects.requireNonNull(name), Module.UNNAMED);
    }

    public static String mapLibraryName(String name) {
        return "lib" + name + ".so";
    }

    public static void loadLibrary(String name) {
        // The kernel stands in for these libraries of the JDK.
        if (name.equals("prefs") || name.equals("awt")) {
            return;
        }
        throw new UnsatisfiedLinkError("no " + name + " in java.library.path: this VM loads no native code");
    }

    public static void load(String path) {
        throw new UnsatisfiedLinkError("Can't load library: " + path + ": this VM loads no native code");
    }

    public static void exit(int status) {
        Shutdown.exit(status);
    }

    public static void gc() {
        Builtins.collect();
    }

    /** Finalizers never run, so none is pending. */
    public static void runFinalization() {}
}
