// Mappings in each mode, what cleaning does to them, and a file that is cut short under one.
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import sun.misc.Unsafe;

public class MappedFiles {
    static final int SIZE = 1 << 20;
    static Unsafe unsafe;
    static Path file;

    static void show(String name, Callable<Object> work) {
        try {
            System.out.println(name + ": " + work.call());
        } catch (Exception e) {
            System.out.println(name + ": " + e);
        }
    }

    static void clean(String name, ByteBuffer buffer) {
        show("clean " + name, () -> {
            unsafe.invokeCleaner(buffer);
            return "done";
        });
    }

    static long mappings() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream().filter(it -> it.endsWith(file.toString())).count();
    }

    static void modes(FileChannel channel) throws IOException {
        MappedByteBuffer shared = channel.map(MapMode.READ_WRITE, 0, SIZE);
        MappedByteBuffer reader = channel.map(MapMode.READ_ONLY, 4099, 100);
        MappedByteBuffer own = channel.map(MapMode.PRIVATE, 4099, 100);
        shared.putInt(4099, 7);
        own.putInt(4, 8);
        System.out.println(channel.size() + " " + reader.getInt(0) + " " + own.getLong(0) + " " + shared.getInt(4103));
        System.out.println(shared.force(4099, 4).force().load().isLoaded() + " " + reader.force().slice(1, 9).load().isLoaded());
        System.out.println(reader.alignmentOffset(0, 8) + " " + reader.isReadOnly() + " " + reader.mismatch(own));
        show("write", () -> reader.put(0, (byte) 1));
        show("force", () -> shared.force(SIZE - 1, 2));
        MappedByteBuffer direct = (MappedByteBuffer) ByteBuffer.allocateDirect(8);
        System.out.println(direct.force().load().isLoaded());

        clean("slice", shared.slice());
        clean("read-only view", shared.asReadOnlyBuffer());
        System.out.println(mappings() > 0);
        for (ByteBuffer buffer : new ByteBuffer[] {shared, shared, reader, own, channel.map(MapMode.READ_ONLY, 9, 0)}) {
            clean("mapping", buffer);
        }
        clean("empty", ByteBuffer.allocateDirect(0));
        System.out.println(mappings() + " mappings");
    }

    static void refusals() throws IOException {
        FileChannel reading = FileChannel.open(file, READ);
        show("negative", () -> reading.map(MapMode.READ_ONLY, -1, 1));
        show("huge", () -> reading.map(MapMode.READ_ONLY, 0, 1L << 31));
        show("beyond", () -> reading.map(MapMode.READ_ONLY, SIZE, 1));
        show("shared", () -> reading.map(MapMode.READ_WRITE, 0, 1));
        show("private", () -> reading.map(MapMode.PRIVATE, 0, 1));
        MappedByteBuffer kept = reading.map(MapMode.READ_ONLY, 0, SIZE);
        reading.close();
        show("closed", () -> reading.map(MapMode.READ_ONLY, 0, 1));
        System.out.println(kept.getInt(4099));
        try (FileChannel writing = FileChannel.open(file, WRITE)) {
            show("unreadable", () -> writing.map(MapMode.READ_WRITE, 0, 1));
        }
    }

    static long sum(ByteBuffer buffer, int end) {
        long sum = 0;
        for (int at = 0; at < end; at += 8) sum += buffer.getLong(at);
        return sum;
    }

    static void touch(String name, Runnable access) {
        try {
            access.run();
            // HotSpot throws at some later call into the VM.
            Thread.sleep(1000);
            System.out.println(name + " went through");
        } catch (InternalError | InterruptedException e) {
            System.out.println(name + ": " + e.getClass().getName());
        }
    }

    static void truncation(FileChannel channel) throws IOException {
        MappedByteBuffer shared = channel.map(MapMode.READ_WRITE, 0, SIZE);
        shared.putLong(0, 5);
        channel.truncate(4096);
        touch("load", () -> System.setProperty("sum", "" + sum(shared, 4104)));
        touch("store", () -> shared.putShort(SIZE / 2, (short) 1));
        touch("copy", () -> shared.get(0, new byte[SIZE]));
        System.out.println(sum(shared, 4096));
        channel.write(ByteBuffer.allocate(8).putLong(0, 6), SIZE - 8);
        System.out.println(sum(shared, SIZE));
    }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        file = Files.createTempFile("mapped", ".bin").toRealPath();
        try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
            modes(channel);
            refusals();
            truncation(channel);
            channel.map(MapMode.READ_WRITE, 5L << 30, 8).putLong(0, 9);
            System.out.println(channel.size() + " " + channel.map(MapMode.READ_ONLY, (5L << 30) + 7, 1).get());
        } finally {
            Files.delete(file);
        }
    }
}
