package java.security;

import java.util.Locale;
import sun.security.provider.MD5;
import sun.security.provider.SHA;
import vm.Alias;
import vm.Named;
import vm.Needs;
import vm.Patch;

/** A program that uses no other cryptography gets the common digests from a list, and links no provider. */
@Patch("java.security.MessageDigest")
final class MessageDigestPatch {
    @Alias public static native MessageDigest getInstance$original(String algorithm) throws NoSuchAlgorithmException;
    @Alias public static native MessageDigest getInstance$original(String algorithm, String provider) throws NoSuchAlgorithmException;

    @Named("<clinit>")
    static void initialize() {}

    public static MessageDigest getInstance(String algorithm, String provider) throws NoSuchAlgorithmException {
        return Needs.cryptography() ? getInstance$original(algorithm, provider) : getInstance(algorithm);
    }

    public static MessageDigest getInstance(String algorithm) throws NoSuchAlgorithmException {
        if (Needs.cryptography()) {
            return getInstance$original(algorithm);
        }
        Object engine = switch (algorithm.toUpperCase(Locale.ROOT)) {
            case "MD5" -> new MD5();
            case "SHA", "SHA1", "SHA-1" -> new SHA();
            case "SHA224", "SHA-224" -> new Sha224();
            case "SHA256", "SHA-256" -> new Sha256();
            case "SHA384", "SHA-384" -> new Sha384();
            case "SHA512", "SHA-512" -> new Sha512();
            default -> throw new NoSuchAlgorithmException(algorithm + " MessageDigest not available");
        };
        return (MessageDigest) (Object) new Delegate((MessageDigestSpi) engine, algorithm, null);
    }

    @Patch("java.security.MessageDigest$Delegate$CloneableDelegate")
    private static final class Delegate {
        @Alias Delegate(MessageDigestSpi engine, String algorithm, Provider provider) {}
    }

    @Patch("sun.security.provider.SHA2$SHA224") private static final class Sha224 {}
    @Patch("sun.security.provider.SHA2$SHA256") private static final class Sha256 {}
    @Patch("sun.security.provider.SHA5$SHA384") private static final class Sha384 {}
    @Patch("sun.security.provider.SHA5$SHA512") private static final class Sha512 {}
}
