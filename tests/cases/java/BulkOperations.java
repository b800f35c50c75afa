// stress: 4999
// Library calls that built-ins carry out, at lengths around those where a built-in changes its way.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntConsumer;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

public class BulkOperations {
    static final int[] LENGTHS = {0, 1, 3, 8, 23, 24, 25, 33, 255, 256, 257, 511, 512, 513, 537, 1100, 7000};
    static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    static final Random RANDOM = new Random(1);
    static long digest;

    static void note(long... values) {
        for (long value : values) digest = digest * 1_000_003 + value;
    }

    static void check(String name, IntConsumer step) {
        digest = 0;
        for (int length : LENGTHS) step.accept(length);
        System.out.println(name + " " + digest);
    }

    static void refused(Runnable step) {
        try {
            step.run();
            System.out.println("accepted");
        } catch (RuntimeException e) {
            System.out.println(e.getClass().getName());
        }
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static List<ByteBuffer> buffers(int size) {
        List<ByteBuffer> buffers = new ArrayList<>();
        for (ByteOrder order : List.of(ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN)) {
            buffers.add(ByteBuffer.wrap(bytes(size + 1), 1, size).slice().order(order));
            buffers.add(ByteBuffer.allocateDirect(size).put(bytes(size)).flip().order(order));
        }
        return buffers;
    }

    static void views(int length) {
        for (ByteBuffer buffer : buffers(8 * length + 8)) {
            short[] shorts = new short[length];
            int[] ints = new int[length];
            double[] doubles = new double[length];
            buffer.asShortBuffer().get(1, shorts);
            buffer.asIntBuffer().get(ints).put(2, ints);
            buffer.asLongBuffer().put(1, buffer.asLongBuffer(), 0, length);
            ByteOrder other = buffer.order() == ByteOrder.BIG_ENDIAN ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
            buffer.duplicate().order(other).asCharBuffer().put(buffer.asCharBuffer().limit(length));
            buffer.asDoubleBuffer().get(doubles);
            note(Arrays.hashCode(shorts), Arrays.hashCode(ints), Arrays.hashCode(doubles), buffer.hashCode());
        }
    }

    static void words(int length) {
        for (ByteBuffer buffer : buffers(length + 8)) {
            for (int at = Math.max(0, length - 300); at <= length; at++) {
                note(buffer.get(at), buffer.getChar(at), buffer.getShort(at), buffer.getInt(at), buffer.getLong(at));
                buffer.putLong(at, digest).putInt(at + 1, at).putShort(at + 6, (short) -at).put(at, (byte) at);
            }
            note(buffer.hashCode());
        }
        byte[] bytes = bytes(length + 8);
        LONGS.set(bytes, length, digest);
        note((long) LONGS.get(bytes, length / 2));
    }

    static void comparisons(int length) {
        for (ByteBuffer buffer : buffers(4 * length + 4)) {
            ByteBuffer copy = ByteBuffer.allocate(buffer.limit()).put(buffer.duplicate()).flip().order(buffer.order());
            note(buffer.mismatch(copy), buffer.asFloatBuffer().mismatch(copy.asFloatBuffer()));
            copy.put(3 * length, (byte) ~copy.get(3 * length));
            note(buffer.mismatch(copy), buffer.compareTo(copy), buffer.asIntBuffer().mismatch(copy.asIntBuffer()));
            note(buffer.asCharBuffer().mismatch(copy.asCharBuffer()), buffer.asShortBuffer().mismatch(copy.asShortBuffer()));
            note(buffer.asLongBuffer().mismatch(copy.asLongBuffer()), buffer.asDoubleBuffer().mismatch(copy.asDoubleBuffer()));
        }
        double[] left = new double[length + 2], right = left.clone();
        left[length / 2] = Double.NaN;
        right[length / 2] = Double.longBitsToDouble(-1);
        note(Arrays.mismatch(left, right));
        right[length + 1] = -0.0;
        note(Arrays.mismatch(left, right));
    }

    static void checksums(int length) {
        for (Checksum checksum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            checksum.update(bytes(length + 2), 1, length);
            checksum.update(length);
            for (ByteBuffer buffer : buffers(length)) {
                checksum.update(buffer);
                note(checksum.getValue(), buffer.remaining());
            }
        }
    }

    static void fills(int length) {
        boolean[] flags = new boolean[length + 2];
        char[] chars = new char[length + 2];
        float[] floats = new float[length + 2];
        long[] longs = new long[length + 2];
        String[] strings = new String[length + 2];
        Arrays.fill(flags, 1, length + 1, true);
        Arrays.fill(chars, 1, length + 1, '\u20ac');
        Arrays.fill(floats, 1, length + 1, -0f);
        Arrays.fill(longs, -1);
        Arrays.fill(longs, 1, length + 1, digest);
        Arrays.fill(strings, 1, length + 1, "s");
        note(Arrays.hashCode(flags), Arrays.hashCode(chars), Arrays.hashCode(floats), Arrays.hashCode(longs));
        note(Arrays.hashCode(Arrays.asList(strings).toArray(new CharSequence[0])));
    }

    static void strings(int length) {
        for (String mark : List.of("z", "\u00e9", "\u20ac")) {
            String text = "ab".repeat(length).substring(length) + mark + "acb" + mark;
            note(text.hashCode(), text.indexOf(mark.charAt(0)), text.indexOf('c', 5), text.indexOf('\u0161'), text.indexOf(-1));
            note(text.indexOf("acb"), text.indexOf("b" + mark, 2), text.indexOf("aab"), text.indexOf("", 2), text.indexOf(text));
            note(new String(text.toCharArray()).hashCode(), text.concat("\u20ac").hashCode(), "x".concat(text).hashCode());
            byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
            note(Arrays.hashCode(encoded), new String(encoded, StandardCharsets.UTF_8).hashCode());
            note(StandardCharsets.UTF_8.encode(CharBuffer.wrap(text.toCharArray())).hashCode());
        }
    }

    static void numbers(int length) {
        long x = RANDOM.nextLong(), y = RANDOM.nextLong();
        note(Math.multiplyHigh(x, y), Long.reverseBytes(x), Integer.reverseBytes((int) y));
        note(Float.floatToIntBits(Math.fma(length * .1f, 1.7f, -length * .17f)));
        BigInteger ones = BigInteger.ONE.shiftLeft(length + 2).subtract(BigInteger.ONE);
        BigInteger a = new BigInteger(length + 40, RANDOM), b = new BigInteger(2 * length + 300, RANDOM);
        note(a.multiply(b).hashCode(), b.pow(2).hashCode(), ones.multiply(ones.shiftLeft(32)).hashCode());
        BigInteger exponent = BigInteger.valueOf(65537);
        note(b.modPow(exponent, a.setBit(0)).hashCode(), a.modPow(exponent, ones).hashCode());
    }

    public static void main(String[] args) {
        check("views", BulkOperations::views);
        check("words", BulkOperations::words);
        check("comparisons", BulkOperations::comparisons);
        check("checksums", BulkOperations::checksums);
        check("fills", BulkOperations::fills);
        check("strings", BulkOperations::strings);
        check("numbers", BulkOperations::numbers);
        System.out.println(Runtime.getRuntime().availableProcessors() > 0);
        refused(() -> Arrays.fill(new int[99], 50, 100, 1));
        refused(() -> Arrays.fill(new int[99], 50, 40, 1));
        refused(() -> Arrays.fill(new String[99], 1, 99, (Object) 1));
        refused(() -> List.of("a", "b", 3).toArray(new String[0]));
    }
}
