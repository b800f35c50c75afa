package java.security;

import java.io.IOException;
import java.util.Random;
import vm.OpenFile;

/** Random numbers from the operating system. */
public class SecureRandom extends Random {
    private static OpenFile source;

    private String algorithm = "NativePRNG";
    /** A subclass's own, or the one algorithm whose numbers follow from a seed; null for the others. */
    private SecureRandomSpi seeded;
    private Provider provider;

    public static SecureRandom getInstance(String algorithm) throws NoSuchAlgorithmException {
        SecureRandom random = new SecureRandom();
        random.algorithm = algorithm;
        if (algorithm.equalsIgnoreCase("SHA1PRNG")) {
            random.seeded = new sun.security.provider.SecureRandom();
        } else if (!algorithm.equalsIgnoreCase("DRBG") && !algorithm.regionMatches(true, 0, "NativePRNG", 0, 10)) {
            throw new NoSuchAlgorithmException(algorithm + " SecureRandom not available");
        }
        return random;
    }

    public static SecureRandom getInstance(String algorithm, String provider) throws NoSuchAlgorithmException {
        return getInstance(algorithm);
    }

    public static SecureRandom getInstance(String algorithm, Provider provider) throws NoSuchAlgorithmException {
        return getInstance(algorithm);
    }

    public String getAlgorithm() {
        return algorithm;
    }

    public void setSeed(byte[] seed) {
        if (seeded != null) {
            seeded.engineSetSeed(seed);
        }
    }

    @Override
    public void setSeed(long seed) {
        if (seeded != null && seed != 0) {
            setSeed(java.nio.ByteBuffer.allocate(Long.BYTES).putLong(Long.reverseBytes(seed)).array());
        }
    }

    @vm.Patch("sun.security.provider.SeedGenerator")
    static final class Seeds {
        @vm.Named("<clinit>")
        static void initialize() {}

        public static void generateSeed(byte[] seed) { new SecureRandom().nextBytes(seed); }
        static byte[] getSystemEntropy() { return getSeed(20); }
    }

    public SecureRandom() {
        super(0);
    }

    protected SecureRandom(SecureRandomSpi engine, Provider provider) {
        this();
        seeded = engine;
        this.provider = provider;
    }

    public final Provider getProvider() {
        return provider != null ? provider : Security.getProvider("SUN");
    }

    public void reseed() {}

    @Override
    public String toString() {
        return algorithm;
    }

    /** A seed could only add to the system's entropy, which needs none. */
    public SecureRandom(byte[] seed) {
        this();
    }

    public static SecureRandom getInstanceStrong() {
        return new SecureRandom();
    }

    public static byte[] getSeed(int length) {
        return new SecureRandom().generateSeed(length);
    }

    public byte[] generateSeed(int length) {
        byte[] seed = new byte[length];
        new SecureRandom().nextBytes(seed);
        return seed;
    }

    private static synchronized OpenFile source() throws IOException {
        if (source == null) {
            source = OpenFile.forStream("/dev/urandom", OpenFile.READ);
        }
        return source;
    }

    @Override
    public void nextBytes(byte[] bytes) {
        if (seeded != null) {
            seeded.engineNextBytes(bytes);
            return;
        }
        try {
            for (int filled = 0; filled < bytes.length; ) {
                filled += source().read(bytes, filled, bytes.length - filled);
            }
        } catch (IOException failure) {
            throw new InternalError(failure);
        }
    }

    @Override
    protected final int next(int bits) {
        byte[] bytes = new byte[(bits + 7) / 8];
        nextBytes(bytes);
        int value = 0;
        for (byte part : bytes) {
            value = value << 8 | part & 0xff;
        }
        return value >>> (8 * bytes.length - bits);
    }
}
