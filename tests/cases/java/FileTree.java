// Files through java.nio.file and java.io, in a temporary folder.
import static java.nio.charset.StandardCharsets.*;

import java.io.*;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.util.*;
import java.util.stream.*;

public class FileTree {
    interface Action { Object run() throws IOException; }

    static Path root;

    static void show(Action action) {
        Object result;
        try {
            result = action.run();
        } catch (IOException | UncheckedIOException e) {
            result = e;
        }
        System.out.println(String.valueOf(result).replace(root.toString(), "ROOT"));
    }

    public static void main(String[] args) throws IOException {
        root = Files.createTempDirectory("tree");
        Path notes = Files.createDirectories(root.resolve("a/b")).resolve("notes.txt");
        Files.write(notes, List.of("one", "twö", "three"));
        Files.writeString(notes, "four\n", StandardOpenOption.APPEND);
        show(() -> Files.readAllLines(notes) + " " + Files.size(notes) + " " + Files.readString(notes).length());
        try (Stream<String> lines = Files.lines(notes)) {
            show(() -> lines.mapToInt(String::length).summaryStatistics());
        }
        try (BufferedWriter out = Files.newBufferedWriter(root.resolve("latin.csv"), ISO_8859_1)) {
            out.write("é,1");
        }
        show(() -> Files.readString(root.resolve("latin.csv")));
        show(() -> Files.copy(notes, root.resolve("copy.txt")));
        show(() -> Files.copy(notes, root.resolve("copy.txt")));
        show(() -> Files.move(root.resolve("copy.txt"), root.resolve("a/moved.txt")));
        show(() -> Files.mismatch(notes, root.resolve("a/moved.txt")));
        show(() -> Files.readAllBytes(root.resolve("none")));
        show(() -> Files.readAllBytes(root));
        Files.setPosixFilePermissions(notes, PosixFilePermissions.fromString("rwxr---w-"));
        show(() -> PosixFilePermissions.toString(Files.getPosixFilePermissions(notes)));
        show(() -> Files.getPosixFilePermissions(root.resolve("none")));
        show(() -> Files.deleteIfExists(root.resolve("a")));
        show(() -> Files.list(notes));
        show(() -> new FileReader(root + "/none"));
        show(() -> new FileInputStream(root.toFile()));
        show(() -> new FileWriter(root + "/none/x"));
        show(() -> Files.walk(root).map(root::relativize).sorted().toList());
        show(() -> Files.newDirectoryStream(root, "*.{csv,tsv}").iterator().next());
        show(() -> Files.getLastModifiedTime(Files.setLastModifiedTime(notes, FileTime.fromMillis(86_400_500))));
        show(() -> Files.exists(notes) + " " + Files.notExists(notes) + " " + Files.isDirectory(notes) + " " + Files.isReadable(notes));
        show(() -> Paths.get("/x/./y/../z", "w.c").normalize().getParent() + " " + Path.of("a/b").relativize(Path.of("a/c/d")));

        File file = new File(root.toFile(), "old.bin");
        show(() -> file.exists() + " " + file.createNewFile() + " " + file.createNewFile() + " " + file.isFile());
        try (RandomAccessFile random = new RandomAccessFile(file, "rw")) {
            random.writeLong(0x0102030405060708L);
            random.writeBytes("tail\n");
            random.seek(4);
            show(() -> random.readInt() + " " + random.readLine() + " " + random.getFilePointer() + " " + random.read());
            random.setLength(6);
        }
        try (FileChannel channel = FileChannel.open(file.toPath(), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer direct = ByteBuffer.allocateDirect(16);
            show(() -> channel.read(direct) + " " + channel.write(direct.flip()) + " " + channel.size());
            ByteBuffer mapped = channel.map(FileChannel.MapMode.READ_ONLY, 2, 4);
            show(() -> mapped.isReadOnly() + " " + mapped.remaining() + " " + Integer.toHexString(mapped.getInt()));
        }
        try (InputStream in = new FileInputStream(file)) {
            show(() -> in.available() + " " + in.skip(2) + " " + Arrays.toString(in.readAllBytes()));
            in.close();
            show(in::read);
        }
        try (PrintWriter out = new PrintWriter(new FileWriter(file))) {
            out.printf("%d apples%n", 12);
        }
        try (Scanner in = new Scanner(file)) {
            show(() -> in.nextInt() + in.nextLine());
        }
        show(() -> new TreeSet<>(List.of(root.toFile().list())) + " " + file.length() + " " + file.renameTo(new File(root + "/new.bin")));
        show(() -> File.createTempFile("tmp", ".dat", root.toFile()).getName().matches("tmp\\d+\\.dat"));

        Files.walkFileTree(root, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path path, BasicFileAttributes attributes) throws IOException {
                Files.delete(path);
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult postVisitDirectory(Path path, IOException failure) throws IOException {
                return visitFile(path, null);
            }
        });
        show(() -> Files.exists(root));
    }
}
