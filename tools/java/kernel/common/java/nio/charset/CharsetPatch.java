package java.nio.charset;

import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;
import vm.Alias;
import vm.Named;
import vm.Patch;

/** The default charset is UTF-8 on every JDK, and the others are found in a list instead of by class name. */
@Patch("java.nio.charset.Charset")
final class CharsetPatch {
    @Alias private static String[] zeroAliases;

    @Alias
    private static native void checkName(String name);

    @Named("<clinit>")
    static void initialize() {
        zeroAliases = new String[0];
    }

    public static Charset defaultCharset() {
        return sun.nio.cs.UTF_8.INSTANCE;
    }

    private static Charset[] known() {
        return new Charset[] {
            StandardCharsets.UTF_8, StandardCharsets.US_ASCII, StandardCharsets.ISO_8859_1, StandardCharsets.UTF_16,
            StandardCharsets.UTF_16BE, StandardCharsets.UTF_16LE, new sun.nio.cs.UTF_32(), new sun.nio.cs.UTF_32BE(),
            new sun.nio.cs.UTF_32LE(), new sun.nio.cs.MS1252(), new sun.nio.cs.ISO_8859_15(),
        };
    }

    public static SortedMap<String, Charset> availableCharsets() {
        SortedMap<String, Charset> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Charset charset : known()) {
            byName.put(charset.name(), charset);
        }
        return Collections.unmodifiableSortedMap(byName);
    }

    private static Charset lookup(String name) {
        if (name == null) {
            throw new IllegalArgumentException("Null charset name");
        }
        if (name.equalsIgnoreCase("UTF-8")) {
            return defaultCharset();
        }
        for (Charset charset : known()) {
            if (charset.name().equalsIgnoreCase(name)) {
                return charset;
            }
            for (String alias : charset.aliases()) {
                if (alias.equalsIgnoreCase(name)) {
                    return charset;
                }
            }
        }
        checkName(name);
        return null;
    }
}
