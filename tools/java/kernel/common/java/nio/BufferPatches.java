package java.nio;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.Reference;
import java.util.Objects;
import vm.Alias;
import vm.Builtins;
import vm.Named;
import vm.Patch;

/** Direct buffers are the JDK's own, over memory that the VM allocates and accounts for. */
public final class BufferPatches {
    private BufferPatches() {}

    /** Every slice and view inherits the attachment, which is what keeps the memory. */
    private static Direct over(vm.Buffer memory, int capacity) {
        Direct buffer = new Direct(Builtins.bufferAddress(memory), capacity, memory, null);
        buffer.owned = memory;
        return buffer;
    }

    public static MappedByteBuffer over(vm.Buffer memory, int capacity, boolean isReadOnly) {
        ByteBuffer writable = (ByteBuffer) (Object) over(memory, capacity);
        ByteBuffer given = isReadOnly ? writable.asReadOnlyBuffer() : writable;
        ((Direct) (Object) given).owned = memory;
        return (MappedByteBuffer) given;
    }

    /** The built-ins do nothing for a buffer that is no file's. */
    @Patch("java.nio.MappedByteBuffer")
    static final class Mapped {
        public MappedByteBuffer force(int start, int count) {
            MappedByteBuffer buffer = (MappedByteBuffer) (Object) this;
            int result = Builtins.mappingForce(buffer.address + Objects.checkFromIndexSize(start, count, buffer.capacity()), count);
            if (result < 0) {
                throw new UncheckedIOException(new IOException(Builtins.errorText(result)));
            }
            return buffer;
        }

        public MappedByteBuffer force() {
            return force(0, ((Buffer) (Object) this).capacity());
        }

        public MappedByteBuffer load() {
            MappedByteBuffer buffer = (MappedByteBuffer) (Object) this;
            Builtins.mappingLoad(buffer.address, buffer.capacity());
            return buffer;
        }

        public boolean isLoaded() {
            Buffer buffer = (Buffer) (Object) this;
            boolean isLoaded = Builtins.mappingIsLoaded(buffer.address, buffer.capacity());
            Reference.reachabilityFence(buffer);
            return isLoaded;
        }
    }

    @Patch("sun.misc.Unsafe")
    static final class Cleaning {
        public void invokeCleaner(ByteBuffer buffer) {
            if (!buffer.isDirect()) {
                throw new IllegalArgumentException("buffer is non-direct");
            }
            if (((Direct) (Object) buffer).owned == null) {
                throw new IllegalArgumentException("duplicate or slice");
            }
            Builtins.bufferFree(((Direct) (Object) buffer).owned);
        }
    }

    @Patch("java.nio.ByteBuffer")
    static final class Bytes {
        public static ByteBuffer allocateDirect(int capacity) {
            if (capacity < 0) {
                throw Buffer.createCapacityException(capacity);
            }
            return (ByteBuffer) (Object) over(Builtins.bufferAllocate(capacity), capacity);
        }
    }

    @Patch("java.nio.DirectByteBuffer")
    static final class Direct {
        /** Null in a slice or a duplicate. */
        vm.Buffer owned;

        @Alias
        Direct(long address, int capacity, Object attachment, Segment segment) {}
    }

    @Patch("java.nio.Bits")
    static final class Machine {
        @Named("<clinit>")
        static void initialize() {}

        static boolean unaligned() {
            return true;
        }
    }
}
