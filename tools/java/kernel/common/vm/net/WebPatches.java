package vm.net;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.security.KeyStore;
import java.util.Properties;
import vm.Alias;
import vm.LoggingPatches.SystemLogger;
import vm.Named;
import vm.Needs;
import vm.Patch;
import vm.Unsupported;

/** What the JDK's HTTP and TLS look for in an installed JDK. */
final class WebPatches {
    private WebPatches() {}

    @Patch("sun.security.ssl.TrustStoreManager$TrustStoreDescriptor")
    private static final class Store {
        @Alias String storeName;
        @Alias File storeFile;
    }

    /** Where no store is given, the program trusts those that the JDK did when it was linked. */
    @Patch("sun.security.ssl.TrustStoreManager$TrustAnchorManager")
    static final class Anchors {
        @Alias private static native KeyStore loadKeyStore$original(Store store) throws Exception;

        private static KeyStore loadKeyStore(Store store) throws Exception {
            if (store.storeFile != null || store.storeName.equals("NONE")) {
                return loadKeyStore$original(store);
            }
            KeyStore anchors = KeyStore.getInstance(KeyStore.getDefaultType());
            anchors.load(Object.class.getResourceAsStream("/lib/security/cacerts"), null);
            return anchors;
        }
    }

    @Patch("sun.security.util.UntrustedCertificates")
    static final class Blocked {
        @Alias private static Properties props;
        @Alias private static String algorithm;

        @Named("<clinit>")
        static void initialize() throws IOException {
            props = new Properties();
            InputStream list = Object.class.getResourceAsStream("/lib/security/blocked.certs");
            if (list != null) {
                props.load(list);
            }
            algorithm = props.getProperty("Algorithm");
        }
    }

    /** Tells which wildcards in a certificate are too wide. */
    @Patch("sun.security.util.DomainName$Rules")
    static final class Suffixes {
        private static InputStream getPubSuffixStream() { return Object.class.getResourceAsStream("/lib/security/public_suffix_list.dat"); }
    }

    @Patch("sun.net.www.protocol.http.NTLMAuthenticationProxy")
    static final class Windows {
        private static Windows tryLoadNTLMAuthentication() { return null; }
    }

    @Patch("sun.util.logging.PlatformLogger$Bridge")
    private interface Bridge {
        @Alias static Bridge convert(SystemLogger logger) { return null; }
    }

    /** Other parts of the JDK log only on paths where they fail, which is not worth linking all of logging for. */
    @Patch("sun.util.logging.PlatformLogger")
    static final class Log {
        @Alias private Log(Bridge bridge) {}

        public static Log getLogger(String name) {
            if (!Needs.network()) {
                throw Unsupported.missing("The JDK's own log (left out with HotSpot's own services)");
            }
            return new Log(Bridge.convert(System.getLogger(name)));
        }
    }
}
