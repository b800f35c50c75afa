package vm;

import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.concurrent.TimeUnit;

/** What the built-in {@code path_status} says of a path. */
public final class FileStatus implements BasicFileAttributes {
    private static final int MODE = 0;
    private static final int SIZE = 1;
    private static final int MODIFIED = 2;
    private static final int ACCESSED = 3;
    private static final int DEVICE = 4;
    private static final int INODE = 5;
    private static final int LINKS = 6;
    private static final int USER = 7;
    private static final int GROUP = 8;
    private static final int STATUS_CHANGED = 9;

    private static final int KIND_MASK = 0170000;
    private static final int REGULAR = 0100000;
    private static final int DIRECTORY = 0040000;
    private static final int LINK = 0120000;

    private final long[] values = new long[STATUS_CHANGED + 1];
    /** Negative if the path could not be examined; all else is then zero. */
    public final int result;

    public FileStatus(String path, boolean followLinks) {
        result = Builtins.pathStatus(path, followLinks, values);
    }

    public boolean exists() { return result >= 0; }
    public int permissions() { return (int) values[MODE] & 07777; }
    public int mode() { return (int) values[MODE]; }
    public long device() { return values[DEVICE]; }
    public long inode() { return values[INODE]; }
    public int linkCount() { return (int) values[LINKS]; }
    public int user() { return (int) values[USER]; }
    public int group() { return (int) values[GROUP]; }
    public FileTime statusTime() { return FileTime.from(values[STATUS_CHANGED], TimeUnit.NANOSECONDS); }
    public long modifiedMillis() { return Math.floorDiv(values[MODIFIED], 1_000_000); }

    public boolean isRegularFile() { return (values[MODE] & KIND_MASK) == REGULAR; }
    public boolean isDirectory() { return (values[MODE] & KIND_MASK) == DIRECTORY; }
    public boolean isSymbolicLink() { return (values[MODE] & KIND_MASK) == LINK; }
    public boolean isOther() { return !isRegularFile() && !isDirectory() && !isSymbolicLink(); }
    public long size() { return values[SIZE]; }
    public FileTime lastModifiedTime() { return FileTime.from(values[MODIFIED], TimeUnit.NANOSECONDS); }
    public FileTime lastAccessTime() { return FileTime.from(values[ACCESSED], TimeUnit.NANOSECONDS); }
    public FileTime creationTime() { return lastModifiedTime(); }
    public Object fileKey() { return "(dev=" + Long.toHexString(values[DEVICE]) + ",ino=" + values[INODE] + ")"; }
}
