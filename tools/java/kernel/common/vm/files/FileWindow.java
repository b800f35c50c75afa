package vm.files;

import java.io.IOException;
import java.io.UncheckedIOException;
import vm.Builtins;
import vm.Memory;
import vm.OpenFile;

/** A mapped part of a file. Each access goes to the file, so it takes no memory and a file cut short is no crash. */
final class FileWindow extends Memory.Window {
    private final OpenFile file;
    private final long start;

    FileWindow(OpenFile mapped, long start) throws IOException {
        this.file = OpenFile.adopt((int) OpenFile.checked(Builtins.fileDuplicate(mapped.result())));
        this.start = start;
    }

    @Override
    protected void read(long offset, byte[] bytes, int from, int count) {
        check(Builtins.fileReadAt(file.result(), bytes, from, count, start + offset));
    }

    @Override
    protected void write(long offset, byte[] bytes, int from, int count) {
        check(Builtins.fileWriteAt(file.result(), bytes, from, count, start + offset));
    }

    private static void check(int result) {
        if (result < 0) {
            throw new InternalError("a mapped file cannot be accessed: " + Builtins.errorText(result));
        }
    }

    @Override
    protected void force() {
        try {
            file.sync();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
