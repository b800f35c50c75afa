package vm;

import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.net.URLStreamHandlerFactory;
import java.util.Arrays;
import java.util.Locale;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;
import sun.net.www.ParseUtil;

/** The URLs of files, of entries of jars and of resources. Those of the web are the JDK's, if the program needs them. */
public final class Urls {
    private static final String JDK = "jrt:/java.base/";

    private Urls() {}

    public static URL of(Resources.Entry file) {
        return parse((file.location.isEmpty() ? JDK : file.location) + ParseUtil.encodePath(file.name, false));
    }

    public static URL parse(String url) {
        try {
            return new URL(url);
        } catch (MalformedURLException impossible) {
            throw new InternalError(impossible);
        }
    }

    /** The program's copy of a file, which stands in for it wherever the program runs. */
    private static InputStream carried(URL url) {
        String text = url.getProtocol() + ":" + url.getPath();
        for (int slash = text.indexOf('/'); slash >= 0; slash = text.indexOf('/', slash + 1)) {
            String location = text.substring(0, slash + 1);
            for (Resources.Entry file : Resources.named(ParseUtil.decode(text.substring(slash + 1)))) {
                if (location.equals(file.location.isEmpty() ? JDK : file.location)) {
                    return file.open();
                }
            }
        }
        return null;
    }

    @Patch("java.net.URL")
    static final class Lookup {
        @Alias private static volatile URLStreamHandlerFactory factory;

        static URLStreamHandler getURLStreamHandler(String protocol) {
            URLStreamHandler chosen = factory == null ? null : factory.createURLStreamHandler(protocol);
            return chosen != null ? chosen : switch (protocol.toLowerCase(Locale.ROOT)) {
                case "file", "jar", "jrt", "mailto" -> new Handler(-1);
                case "http" -> Needs.remoteUrls() ? new sun.net.www.protocol.http.Handler() : new Handler(80);
                case "https" -> Needs.remoteUrls() ? new sun.net.www.protocol.https.Handler() : new Handler(443);
                case "ftp" -> new Handler(21);
                default -> null;
            };
        }

        private boolean isBuiltinStreamHandler(String name) {
            return name.equals(Handler.class.getName()) || name.startsWith("sun.net.www.protocol.");
        }
    }

    /** Hosts are compared by name, so that no comparison waits for a lookup. */
    @Patch("java.net.URLStreamHandler")
    static final class Hosts {
        protected java.net.InetAddress getHostAddress(URL url) {
            return null;
        }
    }

    private static final class Handler extends URLStreamHandler {
        private final int defaultPort;

        Handler(int defaultPort) {
            this.defaultPort = defaultPort;
        }

        @Override
        protected int getDefaultPort() {
            return defaultPort;
        }

        @Override
        protected void parseURL(URL url, String spec, int start, int limit) {
            String context = url.getPath();
            if (url.getProtocol().equals("jar") && context != null && spec.startsWith("/", start)) {
                String path = context.substring(0, context.indexOf("!/") + 1) + spec.substring(start, limit);
                setURL(url, "jar", "", -1, null, null, path, null, url.getRef());
            } else {
                super.parseURL(url, spec, start, limit);
            }
        }

        @Override
        protected URLConnection openConnection(URL url) throws IOException {
            return switch (url.getProtocol()) {
                case "file", "jrt" -> new FileConnection(url);
                case "jar" -> new JarConnection(url);
                case "http", "https" -> throw Unsupported.unlinked("Opening a remote URL", "network");
                default -> throw new java.net.UnknownServiceException("this VM cannot open " + url.getProtocol() + " URLs");
            };
        }
    }

    private static final class FileConnection extends URLConnection {
        private final File file = new File(ParseUtil.decode(url.getPath()));

        FileConnection(URL url) {
            super(url);
        }

        public void connect() throws IOException { getInputStream().close(); }
        @Override public long getContentLengthLong() { return file.length(); }
        @Override public long getLastModified() { return file.lastModified(); }

        @Override
        public InputStream getInputStream() throws IOException {
            String[] names = file.list();
            if (names != null) {
                Arrays.sort(names);
                return new ByteArrayInputStream((String.join("\n", names) + (names.length == 0 ? "" : "\n")).getBytes());
            }
            InputStream carried = file.exists() ? null : carried(url);
            return carried != null ? carried : new FileInputStream(file);
        }
    }

    private static final class JarConnection extends JarURLConnection {
        private JarFile jar;

        JarConnection(URL url) throws MalformedURLException {
            super(url);
        }

        public void connect() throws IOException { getInputStream().close(); }

        public JarFile getJarFile() throws IOException {
            return jar != null ? jar : (jar = new JarFile(ParseUtil.decode(getJarFileURL().getPath())));
        }

        @Override
        public long getContentLengthLong() {
            try (InputStream contents = getInputStream()) {
                return contents.available();
            } catch (IOException absent) {
                return -1;
            }
        }

        @Override
        public InputStream getInputStream() throws IOException {
            InputStream carried = carried(url);
            if (carried != null) {
                return carried;
            }
            ZipEntry entry = getEntryName() == null ? null : getJarFile().getEntry(getEntryName());
            if (entry == null) {
                throw new FileNotFoundException("JAR entry " + getEntryName() + " not found in " + getJarFileURL().getPath());
            }
            return jar.getInputStream(entry);
        }
    }
}
