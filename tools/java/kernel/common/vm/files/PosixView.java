package vm.files;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.*;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import vm.Builtins;
import vm.FileStatus;

/** A file's times, permissions and owners. */
final class PosixView implements PosixFileAttributeView {
    private final Path path;
    private final String name;
    private final LinkOption[] options;

    PosixView(Path path, String name, LinkOption[] options) {
        this.path = path;
        this.name = name;
        this.options = options;
    }

    /** The constants are declared in the order of their bits, highest first. */
    private static int bit(PosixFilePermission permission) {
        return 0400 >> permission.ordinal();
    }

    public String name() { return name; }
    public PosixFileAttributes readAttributes() throws IOException { return new Attributes(HostFileProvider.status(path, options)); }
    public UserPrincipal getOwner() throws IOException { return readAttributes().owner(); }
    public void setOwner(UserPrincipal owner) throws IOException { setOwners(Accounts.cast(owner, Accounts.User.class).id(), -1); }
    public void setGroup(GroupPrincipal group) throws IOException { setOwners(-1, Accounts.cast(group, Accounts.Group.class).id()); }

    private void setOwners(int user, int group) throws IOException {
        boolean follows = !Arrays.asList(options).contains(LinkOption.NOFOLLOW_LINKS);
        HostFileProvider.checked(Builtins.pathSetOwner(HostFileProvider.name(path), user, group, follows), path);
    }

    public void setTimes(FileTime modified, FileTime accessed, FileTime created) throws IOException {
        if (modified != null) {
            HostFileProvider.checked(Builtins.pathSetModified(HostFileProvider.name(path), modified.to(TimeUnit.NANOSECONDS)), path);
        }
    }

    public void setPermissions(Set<PosixFilePermission> permissions) throws IOException {
        if (HostFileProvider.status(path, options).isSymbolicLink()) {
            throw new FileSystemException(path.toString(), null, "A symbolic link has no permissions of its own");
        }
        int mode = 0;
        for (PosixFilePermission permission : permissions) {
            mode |= bit(permission);
        }
        HostFileProvider.checked(Builtins.pathSetMode(HostFileProvider.name(path), mode), path);
    }

    static final class Attributes implements PosixFileAttributes {
        private final FileStatus status;

        Attributes(FileStatus status) {
            this.status = status;
        }

        public boolean isRegularFile() { return status.isRegularFile(); }
        public boolean isDirectory() { return status.isDirectory(); }
        public boolean isSymbolicLink() { return status.isSymbolicLink(); }
        public boolean isOther() { return status.isOther(); }
        public long size() { return status.size(); }
        public FileTime lastModifiedTime() { return status.lastModifiedTime(); }
        public FileTime lastAccessTime() { return status.lastAccessTime(); }
        public FileTime creationTime() { return status.creationTime(); }
        public Object fileKey() { return status.fileKey(); }
        public UserPrincipal owner() { return new Accounts.User(status.user()); }
        public GroupPrincipal group() { return new Accounts.Group(status.group()); }

        public Set<PosixFilePermission> permissions() {
            Set<PosixFilePermission> granted = EnumSet.noneOf(PosixFilePermission.class);
            for (PosixFilePermission permission : PosixFilePermission.values()) {
                if ((status.permissions() & bit(permission)) != 0) {
                    granted.add(permission);
                }
            }
            return granted;
        }
    }
}
