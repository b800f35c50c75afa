package vm.files;

import java.io.IOException;
import java.nio.BufferPatches;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel.MapMode;
import java.nio.channels.NonReadableChannelException;
import java.nio.channels.NonWritableChannelException;
import java.util.Objects;
import vm.Buffer;
import vm.Builtins;
import vm.OpenFile;

/** {@code FileChannel.map}. A mapping outlives its channel, and goes when its buffer is cleaned or collected. */
final class Mappings {
    // Modes of the built-in file_map.
    private static final int READ_ONLY = 0;
    private static final int SHARED = 1;
    private static final int PRIVATE = 2;

    private Mappings() {}

    /** {@code flags} are those that the file was opened with. */
    static MappedByteBuffer map(OpenFile file, int flags, MapMode mode, long position, long size) throws IOException {
        checkRange(position, size);
        int access = accessOf(Objects.requireNonNull(mode, "Mode is null"));
        boolean isWritable = (flags & OpenFile.WRITE) != 0;
        if (access != READ_ONLY && !isWritable) {
            throw new NonWritableChannelException();
        }
        if ((flags & OpenFile.READ) == 0) {
            throw new NonReadableChannelException();
        }
        if (position + size > file.size()) {
            if (!isWritable) {
                throw new IOException("Channel not open for writing - cannot extend file to required size");
            }
            OpenFile.checked(Builtins.fileResize(file.result(), position + size));
        }
        try {
            Buffer memory = size == 0 ? Builtins.bufferAllocate(0) : Builtins.fileMap(file.result(), position, size, access);
            return BufferPatches.over(memory, (int) size, access == READ_ONLY);
        } catch (OutOfMemoryError noRoom) {
            throw new IOException("Map failed", noRoom);
        } catch (IllegalArgumentException refused) {
            throw new IOException(refused.getMessage());
        }
    }

    private static void checkRange(long position, long size) {
        String problem = size > Integer.MAX_VALUE ? "Size exceeds Integer.MAX_VALUE"
                : position < 0 ? "Negative position"
                : size < 0 ? "Negative size"
                : position + size < 0 ? "Position + size overflow" : null;
        if (problem != null) {
            throw new IllegalArgumentException(problem);
        }
    }

    private static int accessOf(MapMode mode) {
        if (mode == MapMode.READ_ONLY) return READ_ONLY;
        if (mode == MapMode.READ_WRITE) return SHARED;
        if (mode == MapMode.PRIVATE) return PRIVATE;
        throw new UnsupportedOperationException();
    }
}
