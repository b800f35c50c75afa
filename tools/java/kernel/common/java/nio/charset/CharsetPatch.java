package java.nio.charset;

import java.nio.charset.spi.CharsetProvider;
import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;
import vm.Alias;
import vm.Named;
import vm.Needs;
import vm.Patch;
import vm.Unsupported;

/** The default charset is UTF-8 on every JDK, and the common ones are found in a list instead of by class name. */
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
        if (Needs.charsets()) {
            new sun.nio.cs.StandardCharsets().charsets().forEachRemaining(charset -> byName.put(charset.name(), charset));
            ((CharsetProvider) (Object) new Extended()).charsets().forEachRemaining(charset -> byName.put(charset.name(), charset));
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
        return Needs.charsets() ? other(name) : null;
    }

    private static Charset other(String name) {
        Charset standard = new sun.nio.cs.StandardCharsets().charsetForName(name);
        return standard != null ? standard : ((CharsetProvider) (Object) new Extended()).charsetForName(name);
    }

    @Patch("sun.nio.cs.ext.ExtendedCharsets")
    private static final class Extended {
        @Alias Extended() {}
    }

    public static Charset forName(String name) {
        Charset charset = lookup(name);
        if (charset != null) {
            return charset;
        }
        UnsupportedCharsetException failure = new UnsupportedCharsetException(name);
        if (!Needs.allCharsets()) {
            failure.addSuppressed(Unsupported.unlinked("The charset " + name + ", if the JDK has it,", "charsets"));
        }
        throw failure;
    }
}
