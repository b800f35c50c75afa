package java.util;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.util.ResourceBundle.Control;
import java.util.concurrent.ConcurrentHashMap;
import jdk.internal.access.JavaUtilResourceBundleAccess;
import vm.Alias;
import vm.Named;
import vm.Patch;

/** Finds bundles as on a class path, the JDK's own among them. One that is found stays, as its classes do. */
public final class BundlePatches {
    private static final Map<List<Object>, ResourceBundle> FOUND = new ConcurrentHashMap<>();

    private BundlePatches() {}

    static ResourceBundle find(String name, Locale locale, ClassLoader loader, Control control) {
        List<Object> key = List.of(name, locale, Locale.getDefault(), loader, control);
        ResourceBundle known = FOUND.get(key);
        if (known != null) {
            return known;
        }
        ResourceBundle root = null;
        for (Locale tried = locale; tried != null; tried = control.getFallbackLocale(name, tried)) {
            ResourceBundle chain = chain(name, control.getCandidateLocales(name, tried), loader, control);
            root = chain == null ? root : chain;
            if (chain != null && (!chain.getLocale().equals(Locale.ROOT) || tried.equals(Locale.ROOT))) {
                break;
            }
        }
        if (root == null) {
            throw new MissingResourceException("Can't find bundle for base name " + name + ", locale " + locale, name + "_" + locale, "");
        }
        if (control.getTimeToLive(name, locale) != Control.TTL_DONT_CACHE) {
            FOUND.put(key, root);
        }
        return root;
    }

    /** The most specific bundle that exists, with the others as its parents. */
    private static ResourceBundle chain(String name, List<Locale> candidates, ClassLoader loader, Control control) {
        ResourceBundle chain = null;
        for (int i = candidates.size() - 1; i >= 0; i--) {
            for (String format : control.getFormats(name)) {
                ResourceBundle bundle;
                try {
                    bundle = control.newBundle(name, candidates.get(i), format, loader, false);
                } catch (ReflectiveOperationException | IOException | ClassCastException | LinkageError unusable) {
                    continue;
                }
                if (bundle != null) {
                    ((Bundle) (Object) bundle).place(name, chain, candidates.get(i));
                    chain = bundle;
                    break;
                }
            }
        }
        return chain;
    }

    @Patch("java.util.ResourceBundle")
    public static final class Bundle {
        @Alias private ResourceBundle parent;
        @Alias private Locale locale;
        @Alias private String name;

        @Named("<clinit>")
        static void initialize() {}

        public void place(String name, ResourceBundle parent, Locale locale) {
            this.name = name;
            this.parent = this.parent != null ? this.parent : parent;
            this.locale = locale;
        }

        public static ResourceBundle getBundle(String name) { return getBundle(name, Locale.getDefault()); }
        public static ResourceBundle getBundle(String name, Module module) { return getBundle(name); }
        public static ResourceBundle getBundle(String name, Locale locale, Module module) { return getBundle(name, locale); }
        public static ResourceBundle getBundle(String name, Control control) { return getBundle(name, Locale.getDefault(), control); }
        public static ResourceBundle getBundle(String name, Locale locale) { return getBundle(name, locale, ClassLoader.getSystemClassLoader()); }
        public static ResourceBundle getBundle(String name, Locale locale, Control control) { return find(name, locale, ClassLoader.getSystemClassLoader(), control); }
        public static ResourceBundle getBundle(String name, Locale locale, ClassLoader loader) { return find(name, locale, loader, Control.getControl(Control.FORMAT_DEFAULT)); }
        public static ResourceBundle getBundle(String name, Locale locale, ClassLoader loader, Control control) { return find(name, locale, loader, control); }
        public static void clearCache() { FOUND.clear(); }
        public static void clearCache(ClassLoader loader) { FOUND.clear(); }
    }

    @Patch("java.util.ResourceBundle$Control")
    static final class Loading {
        public ResourceBundle newBundle(String base, Locale locale, String format, ClassLoader loader, boolean reload)
                throws ReflectiveOperationException, IOException {
            Control self = (Control) (Object) this;
            String name = self.toBundleName(base, locale);
            if (format.equals("java.properties")) {
                String file = name.contains("://") ? null : self.toResourceName(name, "properties");
                try (InputStream contents = file == null ? null : loader.getResourceAsStream(file)) {
                    return contents == null ? null : new PropertyResourceBundle(contents);
                }
            }
            if (!format.equals("java.class")) {
                throw new IllegalArgumentException("unknown format: " + format);
            }
            try {
                return (ResourceBundle) Class.forName(name.replace('/', '.'), false, loader).getDeclaredConstructor().newInstance();
            } catch (ClassNotFoundException absent) {
                return null;
            } catch (InvocationTargetException thrown) {
                throw thrown.getCause() instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(thrown.getCause());
            }
        }
    }

    @Patch("jdk.internal.access.SharedSecrets")
    static final class Secrets {
        public static JavaUtilResourceBundleAccess getJavaUtilResourceBundleAccess() {
            return (JavaUtilResourceBundleAccess) new Access();
        }
    }

    @Patch("jdk.internal.access.JavaUtilResourceBundleAccess")
    interface Secret {}

    private static class Access implements Secret {
        public ResourceBundle getBundle(String name, Locale locale, Module module) {
            return ResourceBundle.getBundle(name, locale);
        }
    }
}
