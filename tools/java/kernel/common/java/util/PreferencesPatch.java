package java.util;

import vm.Builtins;
import vm.OpenFile;
import vm.Patch;

/** The system calls under {@code java.util.prefs}. */
@Patch("java.util.prefs.FileSystemPreferences")
final class PreferencesPatch {
    // Modes of the built-in file_lock.
    private static final int SHARED = 1;
    private static final int EXCLUSIVE = 2;

    /** Gives the file that holds the lock, or else 0 and the error's number. */
    private static int[] lockFile0(String path, int permissions, boolean isShared) {
        int file = Builtins.fileOpen(path, isShared ? OpenFile.READ : OpenFile.WRITE | OpenFile.CREATE);
        int result = file < 0 ? file : Builtins.fileLock(file, 0, 0, isShared ? SHARED : EXCLUSIVE);
        if (result > 0) {
            return new int[] {file, 0};
        }
        Builtins.fileClose(file);
        return new int[] {0, result == 0 ? -vm.Errors.AGAIN : -result};
    }

    private static int unlockFile0(int file) { return -Builtins.fileClose(file); }
    private static int chmod(String path, int permissions) { return -Builtins.pathSetMode(path, permissions); }
}
