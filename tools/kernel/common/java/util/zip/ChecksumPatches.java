package java.util.zip;

import vm.Named;
import vm.Patch;

/** The two checksums that the JDK takes from zlib. */
final class ChecksumPatches {
    private static final int[] CRC_OF_BYTE = new int[256];
    private static final int ADLER_MODULUS = 65521;

    static {
        for (int value = 0; value < 256; value++) {
            int crc = value;
            for (int bit = 0; bit < 8; bit++) {
                crc = crc >>> 1 ^ -(crc & 1) & 0xedb88320;
            }
            CRC_OF_BYTE[value] = crc;
        }
    }

    private ChecksumPatches() {}

    @Patch("java.util.zip.CRC32")
    static final class Crc {
        @Named("<clinit>")
        static void initialize() {}

        private static int update(int crc, int value) {
            return ~(CRC_OF_BYTE[(~crc ^ value) & 0xff] ^ ~crc >>> 8);
        }

        private static int updateBytes0(int crc, byte[] bytes, int start, int count) {
            for (int i = start; i < start + count; i++) crc = update(crc, bytes[i]);
            return crc;
        }

        public void update(java.nio.ByteBuffer buffer) {
            while (buffer.hasRemaining()) ((Checksum) (Object) this).update(buffer.get());
        }
    }

    @Patch("java.util.zip.Adler32")
    static final class Adler {
        @Named("<clinit>")
        static void initialize() {}

        private static int update(int sums, int value) {
            int low = ((sums & 0xffff) + (value & 0xff)) % ADLER_MODULUS;
            return ((sums >>> 16) + low) % ADLER_MODULUS << 16 | low;
        }

        private static int updateBytes(int sums, byte[] bytes, int start, int count) {
            for (int i = start; i < start + count; i++) sums = update(sums, bytes[i]);
            return sums;
        }

        public void update(java.nio.ByteBuffer buffer) {
            while (buffer.hasRemaining()) ((Checksum) (Object) this).update(buffer.get());
        }
    }
}
