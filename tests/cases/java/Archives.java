// zlib gives HotSpot's very bytes, and zip and jar files can be written and read.
import java.io.*;
import java.net.URL;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.jar.*;
import java.util.zip.*;

public class Archives {
    public static void main(String[] args) throws Exception {
        StringBuilder text = new StringBuilder();
        new Random(3).ints(40_000, 0, 5000).forEach(number -> text.append(number).append(' '));
        byte[] plain = text.toString().getBytes();
        for (int level : new int[] {1, 6, 9}) {
            Deflater deflater = new Deflater(level);
            deflater.setDictionary("123 456".getBytes());
            deflater.setInput(plain);
            deflater.finish();
            byte[] packed = new byte[plain.length];
            int size = deflater.deflate(packed);
            Inflater inflater = new Inflater();
            inflater.setInput(packed, 0, size);
            ByteBuffer restored = ByteBuffer.allocateDirect(plain.length);
            System.out.print(size + " " + Arrays.hashCode(packed) + " " + deflater.finished() + " " + inflater.inflate(restored) + " " + inflater.needsDictionary());
            inflater.setDictionary("123 456".getBytes());
            System.out.println(" " + inflater.inflate(restored) + " " + restored.flip().equals(ByteBuffer.wrap(plain)) + " " + inflater.getAdler());
            deflater.end();
            inflater.end();
        }
        try {
            new InflaterInputStream(new ByteArrayInputStream(plain)).read();
        } catch (ZipException e) {
            System.out.println(e);
        }

        ByteArrayOutputStream gzip = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(gzip)) {
            out.write(plain);
        }
        System.out.println(gzip.size() + " " + Arrays.equals(plain, new GZIPInputStream(new ByteArrayInputStream(gzip.toByteArray())).readAllBytes()));

        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().putValue("Built-For", "a test");
        File file = new File("numbers.jar");
        try (JarOutputStream out = new JarOutputStream(new FileOutputStream(file), manifest)) {
            for (int level = 0; level < 3; level++) {
                out.setLevel(level * 4);
                out.putNextEntry(new ZipEntry("data/é" + level + ".txt"));
                out.write(plain, 0, 3000);
            }
        }
        try (JarFile jar = new JarFile(file)) {
            System.out.println(jar.getManifest().getMainAttributes().getValue("Built-For"));
            for (JarEntry entry : Collections.list(jar.entries())) {
                System.out.println(entry + " " + entry.getCompressedSize() + " " + jar.getInputStream(entry).readAllBytes().length);
            }
        }
        System.out.println(new URL(new URL("jar:" + file.toURI() + "!/data/other"), "é1.txt").openStream().readAllBytes().length);
    }
}
