package java.util.zip;

import vm.Builtins;
import vm.Named;
import vm.Patch;

/** The two checksums that the JDK takes from zlib. */
final class ChecksumPatches {
    private static final int ADLER_MODULUS = 65521;

    private ChecksumPatches() {}

    @Patch("java.util.zip.CRC32")
    static final class Crc {
        @Named("<clinit>")
        static void initialize() {}

        private static int update(int crc, int value) {
            return updateBytes0(crc, new byte[] {(byte) value}, 0, 1);
        }

        private static int updateBytes0(int crc, byte[] bytes, int start, int count) {
            return Builtins.crc32(crc, bytes, start, count);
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
