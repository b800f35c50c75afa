package java.io;

/** See {@link OpenFile#closeWhenCollected}. */
final class FileCleanable {
    private FileCleanable() {}

    static void register(FileDescriptor descriptor) {}
}
