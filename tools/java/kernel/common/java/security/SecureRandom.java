package java.security;

import java.io.IOException;
import java.util.Random;
import vm.OpenFile;

/** Random numbers from the operating system. */
public class SecureRandom extends Random {
    private static OpenFile source;

    public SecureRandom() {
        super(0);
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
        nextBytes(seed);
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
        int value = 0;
        for (byte part : generateSeed(4)) {
            value = value << 8 | part & 0xff;
        }
        return value >>> (32 - bits);
    }
}
