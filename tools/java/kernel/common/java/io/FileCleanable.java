package java.io;

/** Dropped files are closed by {@link vm.OpenFile#open} instead. */
final class FileCleanable {
    private FileCleanable() {}

    static void register(FileDescriptor descriptor) {}
}
