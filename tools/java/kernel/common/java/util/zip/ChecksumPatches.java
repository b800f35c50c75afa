package java.util.zip;

import java.nio.ByteBuffer;
import vm.Builtins;
import vm.Named;
import vm.Patch;

/** The checksums that HotSpot takes from zlib or from machine code. */
final class ChecksumPatches {
    private static final int ADLER_MODULUS = 65521;
    private static final int CHUNK = 4096;

    private ChecksumPatches() {}

    static void drain(ByteBuffer buffer, Object checksum) {
        byte[] chunk = new byte[Math.min(buffer.remaining(), CHUNK)];
        while (buffer.hasRemaining()) {
            int count = Math.min(buffer.remaining(), CHUNK);
            buffer.get(chunk, 0, count);
            ((Checksum) checksum).update(chunk, 0, count);
        }
    }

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

        public void update(ByteBuffer buffer) {
            drain(buffer, this);
        }
    }

    /** The JDK keeps this sum complemented. */
    @Patch("java.util.zip.CRC32C")
    static final class Castagnoli {
        private static int updateBytes(int crc, byte[] bytes, int start, int end) {
            return ~Builtins.crc32c(~crc, bytes, start, end - start);
        }

        public void update(ByteBuffer buffer) {
            drain(buffer, this);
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
            return Builtins.adler32(sums, bytes, start, count);
        }

        public void update(ByteBuffer buffer) {
            drain(buffer, this);
        }
    }
}
