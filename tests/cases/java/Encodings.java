// Bytes: buffers on and off the heap, charsets, Base64, checksums, digests and identifiers.
import java.io.*;
import java.net.*;
import java.nio.*;
import java.nio.channels.Channels;
import java.nio.charset.*;
import java.security.*;
import java.util.*;
import java.util.zip.*;

public class Encodings {
    static void exercise(ByteBuffer buffer) {
        buffer.putInt(0xCAFEBABE).putShort((short) -2).putDouble(1.5).order(ByteOrder.LITTLE_ENDIAN).putLong(1L << 33).put("ok".getBytes()).flip();
        byte[] all = new byte[buffer.remaining()];
        buffer.duplicate().get(all);
        System.out.println(buffer + " " + HexFormat.of().formatHex(all) + " " + buffer.getInt(0) + " " + buffer.slice(6, 8).getDouble() + " " + buffer.equals(ByteBuffer.wrap(all)));
        int[] words = new int[3];
        buffer.order(ByteOrder.BIG_ENDIAN).asIntBuffer().put(1, 7).get(words);
        System.out.println(Arrays.toString(words) + " " + buffer.position(20).compact().position());
        for (Runnable bad : List.<Runnable>of(() -> buffer.getLong(60), () -> buffer.put(new byte[99]), () -> buffer.asReadOnlyBuffer().put((byte) 1))) {
            try {
                bad.run();
            } catch (RuntimeException e) {
                System.out.println(e.getClass().getName());
            }
        }
    }

    public static void main(String[] args) throws Exception {
        exercise(ByteBuffer.allocate(64));
        exercise(ByteBuffer.allocateDirect(64));

        String text = "añ€😀";
        for (String name : List.of("UTF-8", "utf-16", "UTF-16LE", "latin1", "ASCII", "windows-1252")) {
            byte[] bytes = text.getBytes(name);
            System.out.println(Charset.forName(name) + " " + HexFormat.ofDelimiter(":").formatHex(bytes) + " " + new String(bytes, name));
        }
        System.out.println(StandardCharsets.UTF_8.decode(ByteBuffer.wrap(new byte[] {'a', (byte) 0xff, 'b'})) + " " + Charset.isSupported("none"));
        byte[] bytes = text.repeat(20).getBytes(StandardCharsets.UTF_8);
        System.out.println(Base64.getUrlEncoder().encodeToString(Arrays.copyOf(bytes, 10)) + " " + new String(Base64.getDecoder().decode("aGk=")));
        for (Checksum sum : List.of(new CRC32(), new Adler32())) {
            sum.update(bytes);
            sum.update(7);
            sum.update(ByteBuffer.allocateDirect(3));
            System.out.println(sum.getValue());
        }
        for (String name : List.of("MD5", "SHA-1", "SHA-256", "sha-512")) {
            System.out.println(HexFormat.of().formatHex(MessageDigest.getInstance(name).digest(bytes)));
        }
        try {
            MessageDigest.getInstance("none");
        } catch (NoSuchAlgorithmException e) {
            System.out.println(e.getMessage());
        }
        System.out.println(UUID.nameUUIDFromBytes(bytes) + " " + UUID.fromString(UUID.randomUUID().toString()).version());
        URI uri = URI.create("https://example.org/a/b?q=" + URLEncoder.encode("é &", StandardCharsets.UTF_8));
        System.out.println(uri.getRawQuery() + " " + uri.resolve("../c") + " " + URLDecoder.decode(uri.getRawQuery(), "UTF-8"));
        BitSet bits = BitSet.valueOf(new byte[] {5, 1});
        bits.set(70, 73);
        System.out.println(bits + " " + Arrays.toString(bits.toByteArray()));

        ByteArrayOutputStream wide = new ByteArrayOutputStream();
        PrintStream printer = new PrintStream(wide, true, "UTF-16");
        printer.print("");
        printer.print(1);
        printer.println("a");
        ByteBuffer moved = ByteBuffer.allocateDirect(16);
        Channels.newChannel(new ByteArrayInputStream(wide.toByteArray())).read(moved);
        Channels.newChannel(wide).write(moved.flip());
        System.out.println(Arrays.toString(wide.toByteArray()));
    }
}
