package java.io;

import vm.Alias;
import vm.Builtins;
import vm.FileStatus;
import vm.Intrinsics;
import vm.Named;
import vm.OpenFile;
import vm.Patch;
import vm.SystemProperties;
import vm.Text;
import vm.files.HostPath;

/** The native half of {@link File}. */
@Patch("java.io.UnixFileSystem")
final class UnixFileSystemPatch {
    private static final int LONGEST_NAME = 255;

    @Alias private char slash;
    @Alias private char colon;
    @Alias private String userDir;

    @Named("<clinit>")
    static void initialize() {}

    @Named("<init>")
    void construct() {
        slash = '/';
        colon = ':';
        userDir = SystemProperties.initial("user.dir");
    }

    /** From JDK 25 the empty path means the working directory. */
    private static String pathOf(File file) {
        return file.getPath().isEmpty() && Intrinsics.featureVersion() >= 25 ? "." : file.getPath();
    }

    private static FileStatus statusOf(File file) {
        return new FileStatus(pathOf(file), true);
    }

    /** Resolves links in as much of the path as exists. */
    public String canonicalize(String path) {
        String real = Builtins.pathResolve(path);
        File parent = new File(path).getParentFile();
        if (real != null || parent == null) {
            return real != null ? real : path;
        }
        return HostPath.of(canonicalize(parent.getPath()) + "/" + new File(path).getName()).normalize().toString();
    }

    public int getBooleanAttributes0(File file) {
        FileStatus status = statusOf(file);
        return (status.exists() ? FileSystem.BA_EXISTS : 0)
                | (status.isRegularFile() ? FileSystem.BA_REGULAR : 0)
                | (status.isDirectory() ? FileSystem.BA_DIRECTORY : 0);
    }

    public boolean checkAccess(File file, int access) { return Builtins.pathAccess(pathOf(file), access) >= 0; }
    public long getLastModifiedTime(File file) { return statusOf(file).modifiedMillis(); }
    public long getLength(File file) { return statusOf(file).size(); }
    public boolean delete(File file) { return Builtins.pathRemove(file.getPath()) >= 0; }
    public boolean delete(File file, boolean evenIfReadOnly) { return delete(file); }
    public boolean createDirectory(File file) { return Builtins.pathCreateDirectory(file.getPath(), 0777) >= 0; }
    public boolean rename(File from, File to) { return Builtins.pathRename(from.getPath(), to.getPath()) >= 0; }
    public boolean setLastModifiedTime(File file, long millis) { return Builtins.pathSetModified(pathOf(file), millis * 1_000_000) >= 0; }
    public boolean setReadOnly(File file) { return setPermission(file, FileSystem.ACCESS_WRITE, false, false); }
    public int getNameMax(String parent) { return LONGEST_NAME; }

    public boolean setPermission(File file, int access, boolean enable, boolean ownerOnly) {
        int bits = access * (ownerOnly ? 0100 : 0111);
        int mode = statusOf(file).permissions();
        return Builtins.pathSetMode(pathOf(file), enable ? mode | bits : mode & ~bits) >= 0;
    }

    public boolean createFileExclusively(String path) throws IOException {
        int number = Builtins.fileOpen(path, OpenFile.WRITE | OpenFile.CREATE_NEW);
        if (number < 0 && new FileStatus(path, false).exists()) {
            return false;
        }
        new OpenFile((int) OpenFile.checked(number)).close();
        return true;
    }

    public String[] list(File directory) {
        String names = Builtins.pathList(pathOf(directory));
        return names == null ? null : Text.split(names, '/').toArray(new String[0]);
    }

    public long getSpace(File file, int kind) {
        return Math.max(Builtins.pathSpace(file.getPath(), kind), 0);
    }
}
