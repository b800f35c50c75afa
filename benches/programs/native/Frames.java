import java.nio.ByteBuffer;

/** Writes messages to a direct buffer, copies that to another, and reads them back. */
public class Frames {
    static void write(ByteBuffer out, byte[] payload, int seed) {
        for (int id = seed; out.remaining() > 128; id++) {
            int length = id * 31 & 63;
            out.putInt(id).putLong(id * 977L).putShort((short) length).put((byte) id).put(payload, 0, length);
        }
    }

    static long read(ByteBuffer in, byte[] payload) {
        long sum = 0;
        while (in.hasRemaining()) {
            sum += in.getInt() + in.getLong();
            int length = in.getShort();
            sum += in.get();
            in.get(payload, 0, length);
        }
        return sum;
    }

    public static void main(String[] args) {
        ByteBuffer sent = ByteBuffer.allocateDirect(1 << 16), received = ByteBuffer.allocateDirect(1 << 16);
        byte[] payload = new byte[64];
        long sum = 0;
        for (int round = 0; round < 15_000; round++) {
            write(sent.clear(), payload, round);
            sum += read(received.clear().put(sent.flip()).flip(), payload);
        }
        System.out.println(sum);
    }
}
