package vm.files;

import java.io.IOException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.*;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import vm.Builtins;
import vm.FileStatus;
import vm.Text;

/** A file's attributes by names such as {@code posix:permissions}. */
final class NamedAttributes {
    static final Set<String> VIEWS = Set.of("basic", "owner", "posix", "unix");

    private NamedAttributes() {}

    private static String view(String attributes) {
        String view = attributes.contains(":") ? attributes.substring(0, attributes.indexOf(':')) : "basic";
        if (!VIEWS.contains(view)) {
            throw new UnsupportedOperationException("View '" + view + "' not available");
        }
        return view;
    }

    private static Map<String, Object> all(Path path, String view, LinkOption[] options) throws IOException {
        FileStatus status = HostFileProvider.status(path, options);
        PosixFileAttributes found = new PosixView.Attributes(status);
        if (view.equals("owner")) {
            return new HashMap<>(Map.of("owner", found.owner()));
        }
        Map<String, Object> all = new HashMap<>(Map.of("size", found.size(), "creationTime", found.creationTime(),
                "lastAccessTime", found.lastAccessTime(), "lastModifiedTime", found.lastModifiedTime(), "fileKey", found.fileKey(),
                "isDirectory", found.isDirectory(), "isRegularFile", found.isRegularFile(), "isSymbolicLink", found.isSymbolicLink(), "isOther", found.isOther()));
        if (!view.equals("basic")) {
            all.putAll(Map.of("permissions", found.permissions(), "owner", found.owner(), "group", found.group()));
        }
        if (view.equals("unix")) {
            all.putAll(Map.of("mode", status.mode(), "ino", status.inode(), "dev", status.device(), "nlink", status.linkCount(),
                    "uid", status.user(), "gid", status.group(), "ctime", status.statusTime()));
        }
        return all;
    }

    static Map<String, Object> read(Path path, String attributes, LinkOption[] options) throws IOException {
        Map<String, Object> all = all(path, view(attributes), options);
        List<String> wanted = Text.split(attributes.substring(attributes.indexOf(':') + 1), ',');
        for (String name : wanted) {
            if (!name.equals("*") && !all.containsKey(name)) {
                throw new IllegalArgumentException("'" + name + "' not recognized");
            }
        }
        all.keySet().removeIf(name -> !wanted.contains("*") && !wanted.contains(name));
        return all;
    }

    @SuppressWarnings("unchecked")
    static void write(Path path, String attribute, Object value, LinkOption[] options) throws IOException {
        String name = attribute.substring(attribute.indexOf(':') + 1);
        PosixView file = new PosixView(path, view(attribute), options);
        switch (all(path, file.name(), options).containsKey(name) ? name : "") {
            case "lastModifiedTime" -> file.setTimes((FileTime) value, null, null);
            case "lastAccessTime" -> file.setTimes(null, (FileTime) value, null);
            case "creationTime" -> file.setTimes(null, null, (FileTime) value);
            case "permissions" -> file.setPermissions((Set<PosixFilePermission>) value);
            case "owner" -> file.setOwner((UserPrincipal) value);
            case "group" -> file.setGroup((GroupPrincipal) value);
            case "uid" -> file.setOwner(new Accounts.User((Integer) value));
            case "gid" -> file.setGroup(new Accounts.Group((Integer) value));
            case "mode" -> HostFileProvider.checked(Builtins.pathSetMode(HostFileProvider.name(path), (Integer) value), path);
            default -> throw new IllegalArgumentException("'" + file.name() + ":" + name + "' not recognized");
        }
    }
}
