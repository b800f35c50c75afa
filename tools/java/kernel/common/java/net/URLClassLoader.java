package java.net;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.security.CodeSource;
import java.security.PermissionCollection;
import java.security.SecureClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.ZipFile;
import sun.net.www.ParseUtil;
import vm.Unsupported;
import vm.Urls;

/** Delegates, and finds resources in local folders and jars. Servers make one for each application. */
public class URLClassLoader extends SecureClassLoader implements Closeable {
    private final CopyOnWriteArrayList<URL> urls = new CopyOnWriteArrayList<>();
    private volatile boolean isClosed;

    public URLClassLoader(String name, URL[] urls, ClassLoader parent) {
        super(name, parent);
        this.urls.addAll(Arrays.asList(urls));
    }

    public URLClassLoader(URL[] urls, ClassLoader parent) { this(null, urls, parent); }
    public URLClassLoader(URL[] urls) { this(urls, getSystemClassLoader()); }
    public URLClassLoader(URL[] urls, ClassLoader parent, URLStreamHandlerFactory unused) { this(urls, parent); }
    public static URLClassLoader newInstance(URL[] urls, ClassLoader parent) { return new URLClassLoader(urls, parent); }
    public static URLClassLoader newInstance(URL[] urls) { return new URLClassLoader(urls); }

    public URL[] getURLs() { return urls.toArray(new URL[0]); }
    public void close() throws IOException { isClosed = true; }
    @Override protected PermissionCollection getPermissions(CodeSource source) { return super.getPermissions(source); }

    protected void addURL(URL url) {
        if (url != null && !isClosed) {
            urls.addIfAbsent(url);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (found(name.replace('.', '/') + ".class").isEmpty()) {
            throw new ClassNotFoundException(name);
        }
        throw Unsupported.missing("Defining a class from bytes (left out with loading classes while running)");
    }

    @Override
    public URL findResource(String name) {
        List<URL> found = found(name);
        return found.isEmpty() ? null : found.get(0);
    }

    @Override
    public Enumeration<URL> findResources(String name) throws IOException {
        return Collections.enumeration(found(name));
    }

    private List<URL> found(String name) {
        List<URL> found = new ArrayList<>();
        for (URL url : urls) {
            if (!isClosed && url.getProtocol().equals("file") && holds(ParseUtil.decode(url.getPath()), name)) {
                found.add(Urls.parse((url.getPath().endsWith("/") ? url : "jar:" + url + "!/") + ParseUtil.encodePath(name, false)));
            }
        }
        return found;
    }

    private static boolean holds(String place, String name) {
        try {
            if (place.endsWith("/")) {
                File file = new File(place, name);
                return file.exists() && (!name.contains("..") || file.getCanonicalPath().startsWith(new File(place).getCanonicalPath() + "/"));
            }
            try (ZipFile jar = new ZipFile(place)) {
                return jar.getEntry(name) != null;
            }
        } catch (IOException unreadable) {
            return false;
        }
    }
}
