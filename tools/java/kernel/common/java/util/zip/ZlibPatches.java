package java.util.zip;

import jdk.internal.misc.Unsafe;
import vm.Builtins;
import vm.Memory;
import vm.Patch;

/** The natives of {@code Inflater} and {@code Deflater}, whose address is one more than the number of a zlib stream of the VM. */
final class ZlibPatches {
    private static final long START = Unsafe.ARRAY_BYTE_BASE_OFFSET;
    /** The most input that is offered at once, since the VM copies it. */
    private static final int CHUNK = 8192;
    private static final int SAME_PARAMETERS = -1;

    // zlib's own numbers.
    private static final int NO_FLUSH = 0;
    private static final int SYNC_FLUSH = 2;
    private static final int STREAM_END = 1;
    private static final int NEED_DICTIONARY = 2;
    private static final int DATA_ERROR = -3;
    private static final int NO_PROGRESS = -5;

    private ZlibPatches() {}

    /** One call of zlib, as far as the input and the room for output allow. */
    static final class Run {
        int read;
        int written;
        int status;

        Run(long stream, byte[] input, int start, int count, byte[] output, int to, int room, int flush, int parameters) {
            int offered;
            int taken;
            int given;
            do {
                offered = Math.min(count - read, CHUNK);
                long result = Builtins.zlibRun(number(stream), input, start + read, offered, output, to + written, room - written,
                        read + offered == count ? flush : NO_FLUSH, parameters);
                read += taken = (int) result & 0xff_ffff;
                written += given = (int) (result >>> 24) & 0xff_ffff;
                status = (byte) (result >>> 48);
            } while (status == 0 && parameters == SAME_PARAMETERS && written < room && (taken > 0 && read < count || given == 1 << 16));
        }

        /** As the JDK unpacks it. */
        long packed(boolean isUnfinishedBusiness) {
            return read | (long) written << 31 | (status == STREAM_END ? 1L << 62 : 0) | (isUnfinishedBusiness ? 1L << 63 : 0);
        }
    }

    static long opened(int stream) {
        if (stream < 0) {
            throw new IllegalArgumentException("zlib refuses these parameters");
        }
        return stream + 1;
    }

    static int number(long address) {
        return (int) address - 1;
    }

    static byte[] copyOf(long address, int count) {
        byte[] bytes = new byte[count];
        Memory.copy(null, address, bytes, START, count);
        return bytes;
    }

    /** Puts what a run wrote to an array into a direct buffer. */
    static long delivered(long result, byte[] output, long address) {
        Memory.copy(output, START, null, address, result >>> 31 & Integer.MAX_VALUE);
        return result;
    }

    static void useDictionary(long stream, byte[] bytes, int start, int count) {
        if (Builtins.zlibDictionary(number(stream), bytes, start, count) != 0) {
            throw new IllegalArgumentException(Builtins.zlibMessage(number(stream)));
        }
    }

    @Patch("java.util.zip.ZipUtils")
    static final class Library {
        static void loadLibrary() {}
    }

    @Patch("java.util.zip.Inflater")
    static final class Inflating {
        @vm.Alias private int inputConsumed, outputConsumed;

        private static long init(boolean isRaw) { return opened(Builtins.zlibOpenInflater(isRaw)); }
        private static void setDictionary(long stream, byte[] bytes, int start, int count) { useDictionary(stream, bytes, start, count); }
        private static void setDictionaryBuffer(long stream, long address, int count) { useDictionary(stream, copyOf(address, count), 0, count); }
        private static int getAdler(long stream) { return Builtins.zlibAdler(number(stream)); }
        private static void reset(long stream) { Builtins.zlibReset(number(stream)); }
        private static void end(long stream) { Builtins.zlibClose(number(stream)); }

        private long inflateBytesBytes(long stream, byte[] input, int start, int count, byte[] output, int to, int room) throws DataFormatException {
            Run run = new Run(stream, input, start, count, output, to, room, SYNC_FLUSH, SAME_PARAMETERS);
            if (run.status == DATA_ERROR) {
                inputConsumed = run.read;
                outputConsumed = run.written;
                throw new DataFormatException(Builtins.zlibMessage(number(stream)));
            }
            return run.packed(run.status == NEED_DICTIONARY);
        }

        private long inflateBytesBuffer(long stream, byte[] input, int start, int count, long address, int room) throws DataFormatException {
            byte[] output = new byte[room];
            return delivered(inflateBytesBytes(stream, input, start, count, output, 0, room), output, address);
        }

        private long inflateBufferBytes(long stream, long input, int count, byte[] output, int to, int room) throws DataFormatException {
            return inflateBytesBytes(stream, copyOf(input, count), 0, count, output, to, room);
        }

        private long inflateBufferBuffer(long stream, long input, int count, long address, int room) throws DataFormatException {
            return inflateBytesBuffer(stream, copyOf(input, count), 0, count, address, room);
        }
    }

    @Patch("java.util.zip.Deflater")
    static final class Deflating {
        private static long init(int level, int strategy, boolean isRaw) { return opened(Builtins.zlibOpenDeflater(level, strategy, isRaw)); }
        private static void setDictionary(long stream, byte[] bytes, int start, int count) { useDictionary(stream, bytes, start, count); }
        private static void setDictionaryBuffer(long stream, long address, int count) { useDictionary(stream, copyOf(address, count), 0, count); }
        private static int getAdler(long stream) { return Builtins.zlibAdler(number(stream)); }
        private static void reset(long stream) { Builtins.zlibReset(number(stream)); }
        private static void end(long stream) { Builtins.zlibClose(number(stream)); }

        /** {@code change} is 0, or else 1 with the strategy in the next two bits and the level above them. */
        private long deflateBytesBytes(long stream, byte[] input, int start, int count, byte[] output, int to, int room, int flush, int change) {
            int parameters = change == 0 ? SAME_PARAMETERS : ((change >> 3) + 1) << 8 | change >> 1 & 3;
            Run run = new Run(stream, input, start, count, output, to, room, flush, parameters);
            return run.packed(change != 0 && run.status == NO_PROGRESS);
        }

        private long deflateBytesBuffer(long stream, byte[] input, int start, int count, long address, int room, int flush, int change) {
            byte[] output = new byte[room];
            return delivered(deflateBytesBytes(stream, input, start, count, output, 0, room, flush, change), output, address);
        }

        private long deflateBufferBytes(long stream, long input, int count, byte[] output, int to, int room, int flush, int change) {
            return deflateBytesBytes(stream, copyOf(input, count), 0, count, output, to, room, flush, change);
        }

        private long deflateBufferBuffer(long stream, long input, int count, long address, int room, int flush, int change) {
            return deflateBytesBuffer(stream, copyOf(input, count), 0, count, address, room, flush, change);
        }
    }

    /** Signatures are not checked. */
    @Patch("java.util.jar.JarFile")
    static final class Jar {
        @vm.Alias private boolean verify;
        @vm.Alias private native java.util.jar.Manifest getManifestFromReference$original() throws java.io.IOException;

        private void maybeInstantiateVerifier() {
            verify = false;
        }

        private java.util.jar.Manifest getManifestFromReference() throws java.io.IOException {
            verify = false;
            return getManifestFromReference$original();
        }
    }
}
