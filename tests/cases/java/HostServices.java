// Owners and named attributes of files, watching a folder, asynchronous reads, pipelines, process handles and preferences.
import static java.nio.file.StandardWatchEventKinds.*;

import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.*;
import java.nio.file.attribute.*;
import java.util.*;
import java.util.prefs.Preferences;

public class HostServices {
    static void attributes(Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("page.html"), "some text");
        UserPrincipal owner = Files.getOwner(file);
        UserPrincipalLookupService accounts = file.getFileSystem().getUserPrincipalLookupService();
        GroupPrincipal group = Files.readAttributes(file, PosixFileAttributes.class).group();
        Files.setOwner(file, owner);
        System.out.println(owner.equals(accounts.lookupPrincipalByName(owner.getName())) + " " + group.equals(accounts.lookupPrincipalByGroupName(group.getName()))
                + " " + Files.getOwner(Path.of("/")));
        try {
            accounts.lookupPrincipalByName("nobody at all");
        } catch (UserPrincipalNotFoundException unknown) {
            System.out.println("no such user");
        }
        Files.createLink(folder.resolve("link"), file);
        Files.setAttribute(file, "unix:mode", 0640);
        Files.setAttribute(file, "lastModifiedTime", FileTime.fromMillis(86_400_000));
        System.out.println(new TreeMap<>(Files.readAttributes(file, "unix:nlink,mode,size,lastModifiedTime")) + " " + Files.probeContentType(file));
        try {
            Files.setAttribute(file, "basic:permissions", Set.of());
        } catch (IllegalArgumentException refused) {
            System.out.println(refused.getMessage());
        }
        try (AsynchronousFileChannel channel = AsynchronousFileChannel.open(file)) {
            ByteBuffer bytes = ByteBuffer.allocate(9);
            System.out.println(channel.read(bytes, 5).get() + " " + new String(bytes.array(), 0, 4) + " " + channel.read(bytes, 9).get());
        }
    }

    static void watch(Path folder) throws Exception {
        WatchService watcher = folder.getFileSystem().newWatchService();
        WatchKey key = Files.createDirectory(folder).register(watcher, ENTRY_CREATE, ENTRY_DELETE);
        Files.move(Files.createFile(folder.resolve("old")), folder.resolve("new"));
        Files.delete(folder.resolve("new"));
        Files.delete(folder);
        List<String> events = new ArrayList<>();
        while (events.size() < 4) {
            watcher.take().pollEvents().forEach(event -> events.add(event.kind() + " " + event.context()));
            if (!key.reset()) {
                key.pollEvents().forEach(event -> events.add(event.kind() + " " + event.context()));
            }
        }
        while (key.isValid()) {
            Thread.sleep(1);
        }
        System.out.println(events);
        watcher.close();
        try {
            watcher.take();
        } catch (ClosedWatchServiceException closed) {
            System.out.println("closed");
        }
    }

    static void listSecurely(Path folder) throws Exception {
        Files.createFile(Files.createDirectories(folder.resolve("inner")).resolve("file"));
        Files.createSymbolicLink(folder.resolve("link"), folder.resolve("inner"));
        try (var outer = (SecureDirectoryStream<Path>) Files.newDirectoryStream(folder);
                var inner = outer.newDirectoryStream(Path.of("inner"), LinkOption.NOFOLLOW_LINKS)) {
            try {
                outer.newDirectoryStream(Path.of("link"), LinkOption.NOFOLLOW_LINKS);
            } catch (FileSystemException refused) {
                System.out.println("a link is not followed");
            }
            Files.move(folder.resolve("inner"), folder.resolve("moved"));
            inner.deleteFile(inner.iterator().next().getFileName());
            outer.deleteDirectory(Path.of("moved"));
            outer.deleteFile(Path.of("link"));
        }
        Files.delete(folder);
    }

    static void processes() throws Exception {
        List<Process> pipeline = ProcessBuilder.startPipeline(List.of(new ProcessBuilder("printf", "b\\na\\n"), new ProcessBuilder("sort"), new ProcessBuilder("tr", "ab\\n", "AB.")));
        System.out.println(new String(pipeline.get(2).getInputStream().readAllBytes()) + " " + pipeline.get(0).getInputStream().read());
        Process sleeper = new ProcessBuilder("sleep", "600").start();
        ProcessHandle handle = ProcessHandle.of(sleeper.pid()).get();
        while (!handle.info().commandLine().orElse("").endsWith("sleep 600")) {
            Thread.sleep(1);
        }
        System.out.println(handle.parent().get().equals(ProcessHandle.current()) + " " + ProcessHandle.current().descendants().anyMatch(sleeper.toHandle()::equals)
                + " " + handle.info().startInstant().isPresent() + " " + handle.destroy());
        System.out.println(handle.onExit().get().isAlive() + " " + sleeper.waitFor());
    }

    public static void main(String[] arguments) throws Exception {
        Path folder = Files.createTempDirectory("host");
        attributes(folder);
        watch(folder.resolve("watched"));
        listSecurely(folder.resolve("listed"));
        processes();
        Files.createDirectories(folder.resolve(".java/.userPrefs"));
        System.setProperty("java.util.prefs.userRoot", folder.toString());
        Preferences node = Preferences.userRoot().node("shop");
        node.putInt("size", 7);
        node.flush();
        System.out.println(Files.readString(folder.resolve(".java/.userPrefs/shop/prefs.xml")).contains("key=\"size\" value=\"7\""));
        node.removeNode();
        Preferences.userRoot().flush();
        // The preferences are flushed once more at the exit, and need their folder until then.
        try (var files = Files.walk(folder)) {
            files.forEach(file -> file.toFile().deleteOnExit());
        }
    }
}
