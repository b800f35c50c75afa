package java.security;

import java.util.Properties;
import vm.Alias;
import vm.Named;
import vm.Patch;

/** The JDK's providers that are written in Java alone, with no policy and no check of who signed a provider. */
final class ProviderPatches {
    private ProviderPatches() {}

    @Patch("java.security.Security")
    static final class Settings {
        @Alias private static Properties props;

        /** The settings of the JDK that was linked, which name the algorithms that are too weak to use. */
        private static void initialize() throws java.io.IOException {
            props = new Properties();
            props.load(Object.class.getResourceAsStream("/conf/security/java.security"));
            String[] providers = {"SUN", "SunRsaSign", "SunEC", "SunJSSE", "SunJCE"};
            for (int place = 1; props.remove("security.provider." + place) != null; ) {
                place++;
            }
            for (int place = 1; place <= providers.length; place++) {
                props.setProperty("security.provider." + place, providers[place - 1]);
            }
        }
    }

    @Patch("sun.security.ssl.SunJSSE")
    static final class Tls {
        @Alias Tls() {}
    }

    @Patch("sun.security.ec.SunEC")
    static final class Curves {
        @Alias Curves() {}
    }

    @Patch("sun.security.jca.ProviderConfig")
    static final class Configured {
        @Alias private String provName;
        @Alias private volatile Provider provider;

        synchronized Provider getProvider() {
            if (provider == null) {
                provider = switch (provName) {
                    case "SUN" -> new sun.security.provider.Sun();
                    case "SunRsaSign" -> new sun.security.rsa.SunRsaSign();
                    case "SunEC" -> (Provider) (Object) new Curves();
                    case "SunJSSE" -> vm.Needs.tls() ? (Provider) (Object) new Tls() : null;
                    case "SunJCE" -> new com.sun.crypto.provider.SunJCE();
                    default -> null;
                };
            }
            return provider;
        }
    }

    @Patch("javax.crypto.JceSecurity")
    static final class Policy {
        @Named("<clinit>")
        static void initialize() {}

        static Exception getVerificationResult(Provider provider) { return null; }
        static boolean isRestricted() { return false; }
    }

    @Patch("javax.crypto.Cipher")
    static final class Strength {
        public static int getMaxAllowedKeyLength(String transformation) { return Integer.MAX_VALUE; }
        private void initCryptoPermission() {}
        private void checkCryptoPerm(javax.crypto.CipherSpi engine, Key key) {}
        private void checkCryptoPerm(javax.crypto.CipherSpi engine, Key key, java.security.spec.AlgorithmParameterSpec parameters) {}
        private void checkCryptoPerm(javax.crypto.CipherSpi engine, Key key, AlgorithmParameters parameters) {}
    }

    @Patch("jdk.internal.event.EventHelper")
    static final class Events {
        @Named("<clinit>")
        static void initialize() {}

        public static boolean isLoggingSecurity() { return false; }
    }
}
