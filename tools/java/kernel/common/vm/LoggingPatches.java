package vm;

import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.ConcurrentHashMap;

/** {@code java.util.logging} is the JDK's, with the configuration file of the JDK that was linked. */
public final class LoggingPatches {
    private LoggingPatches() {}

    @Patch("java.util.logging.LogManager")
    static final class Manager {
        @Alias public native void readConfiguration$original() throws IOException;
        @Alias public native void readConfiguration(InputStream configuration) throws IOException;

        public void readConfiguration() throws IOException {
            if (System.getProperty("java.util.logging.config.class") != null || System.getProperty("java.util.logging.config.file") != null) {
                readConfiguration$original();
            } else {
                readConfiguration(Resources.stream("conf/logging.properties"));
            }
        }
    }

    @Patch("java.lang.System$Logger")
    public interface SystemLogger {}

    @Patch("sun.util.logging.internal.LoggingProviderImpl")
    public static final class Provider {
        @Alias public Provider() {}
        @Alias public native SystemLogger getLogger(String name, Module module);
    }

    @Patch("jdk.internal.loader.AbstractClassLoaderValue")
    static final class LoaderValues {
        private static ConcurrentHashMap<?, ?> map(ClassLoader loader) {
            return LanguageAccess.INSTANCE.createOrGetClassLoaderValueMap(loader == null ? ClassLoader.getPlatformClassLoader() : loader);
        }
    }
}
