package java.lang;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import vm.Resources;
import vm.Urls;

/** Finds what was linked. A subclass can delegate and can supply resources, but cannot define a class. */
public abstract class ClassLoader {
    private static final ClassLoader PLATFORM = new Linked("platform", null);
    private static final ClassLoader APPLICATION = new Linked("app", PLATFORM);

    private final String name;
    private final ClassLoader parent;
    private ConcurrentHashMap<?, ?> values;

    private static final class Linked extends ClassLoader {
        Linked(String name, ClassLoader parent) {
            super(name, parent);
        }

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            return Class.named(name, this == PLATFORM);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return loadClass(name);
        }

        @Override
        protected URL findResource(String name) {
            Enumeration<URL> found = findResources(name);
            return found.hasMoreElements() ? found.nextElement() : null;
        }

        @Override
        protected Enumeration<URL> findResources(String name) {
            List<URL> urls = new ArrayList<>();
            for (Resources.Entry file : this == PLATFORM ? List.<Resources.Entry>of() : Resources.withFolders(name)) {
                urls.add(Urls.of(file));
            }
            return Collections.enumeration(urls);
        }

        @Override
        public InputStream getResourceAsStream(String name) {
            return Resources.stream(name);
        }
    }

    protected ClassLoader() {
        this(null, APPLICATION);
    }

    protected ClassLoader(ClassLoader parent) {
        this(null, parent);
    }

    protected ClassLoader(String name, ClassLoader parent) {
        this.name = name;
        this.parent = parent;
    }

    public static ClassLoader getSystemClassLoader() { return APPLICATION; }
    public static ClassLoader getPlatformClassLoader() { return PLATFORM; }
    static ClassLoader getClassLoader(Class<?> type) { return type == null ? null : type.getClassLoader(); }

    public String getName() { return name; }
    public final ClassLoader getParent() { return parent; }
    public final Module getUnnamedModule() { return Module.UNNAMED; }

    public Class<?> loadClass(String name) throws ClassNotFoundException {
        return loadClass(name, false);
    }

    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        try {
            return (parent == null ? PLATFORM : parent).loadClass(name, false);
        } catch (ClassNotFoundException notInherited) {
            return findClass(name);
        }
    }

    protected Class<?> findClass(String name) throws ClassNotFoundException { throw new ClassNotFoundException(name); }
    protected final Class<?> findSystemClass(String name) throws ClassNotFoundException { return APPLICATION.loadClass(name); }
    protected final Class<?> findLoadedClass(String name) { return null; }
    protected final void resolveClass(Class<?> type) { Objects.requireNonNull(type); }
    protected Object getClassLoadingLock(String name) { return this; }
    protected static boolean registerAsParallelCapable() { return true; }

    protected final Class<?> defineClass(String name, byte[] bytes, int start, int count) {
        return defineClass(name, bytes, start, count, null);
    }

    /** Refuses as a sandbox would, since libraries that generate code have a slower way for that case. */
    protected final Class<?> defineClass(String name, byte[] bytes, int start, int count, ProtectionDomain domain) {
        throw new SecurityException("Defining a class from bytes is not available on this VM" + (name == null ? "" : ": " + name));
    }

    protected URL findResource(String name) { return null; }
    protected Enumeration<URL> findResources(String name) throws IOException { return Collections.emptyEnumeration(); }

    public URL getResource(String name) {
        URL inherited = parent == null ? null : parent.getResource(Objects.requireNonNull(name));
        return inherited != null ? inherited : findResource(name);
    }

    public Enumeration<URL> getResources(String name) throws IOException {
        List<URL> urls = parent == null ? new ArrayList<>() : Collections.list(parent.getResources(name));
        urls.addAll(Collections.list(findResources(name)));
        return Collections.enumeration(urls);
    }

    public Stream<URL> resources(String name) throws IOException {
        return Collections.list(getResources(name)).stream();
    }

    public InputStream getResourceAsStream(String name) {
        try {
            URL url = getResource(name);
            return url == null ? null : url.openStream();
        } catch (IOException unreadable) {
            return null;
        }
    }

    public static URL getSystemResource(String name) { return APPLICATION.getResource(name); }
    public static Enumeration<URL> getSystemResources(String name) throws IOException { return APPLICATION.getResources(name); }
    public static InputStream getSystemResourceAsStream(String name) { return APPLICATION.getResourceAsStream(name); }

    public final Package getDefinedPackage(String name) { return this == APPLICATION ? Package.getPackage(name) : null; }
    protected Package[] getPackages() { return Package.getPackages(); }
    protected Package getPackage(String name) { return Package.getPackage(name); }

    /** Assertions are chosen when the program starts. */
    public void setDefaultAssertionStatus(boolean enabled) {}
    public void setClassAssertionStatus(String name, boolean enabled) {}
    public void setPackageAssertionStatus(String name, boolean enabled) {}
    public void clearAssertionStatus() {}

    synchronized ConcurrentHashMap<?, ?> classLoaderValues() {
        return values != null ? values : (values = new ConcurrentHashMap<>());
    }
}
