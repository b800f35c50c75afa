// A URLClassLoader delegates classes, and finds resources in folders and jars.
import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.zip.*;

public class UrlLoaders {
    public static void main(String[] args) throws Exception {
        Path folder = Files.createDirectory(Path.of("some folder"));
        Files.writeString(folder.resolve("a b.txt"), "from the folder");
        Files.writeString(Path.of("outside.txt"), "");
        try (ZipOutputStream jar = new ZipOutputStream(new FileOutputStream("some.jar"))) {
            jar.putNextEntry(new ZipEntry("a b.txt"));
            jar.write("from the jar".getBytes());
        }
        URL[] urls = {new File("absent.jar").toURL(), folder.toUri().toURL(), new File("some.jar").toURL()};
        URLClassLoader loader = new URLClassLoader(urls, UrlLoaders.class.getClassLoader());
        for (URL found : Collections.list(loader.findResources("a b.txt"))) {
            System.out.println(found.getProtocol() + " " + new String(found.openStream().readAllBytes()));
        }
        System.out.println(loader.findResource("../outside.txt") + " " + loader.getURLs().length + " " + loader.loadClass("UrlLoaders"));
        try {
            loader.loadClass("Absent");
        } catch (ClassNotFoundException expected) {
            System.out.println(expected);
        }
        loader.close();
        System.out.println(loader.findResource("a b.txt"));
    }
}
