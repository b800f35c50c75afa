package java.nio;

import vm.Alias;
import vm.Builtins;
import vm.Memory;
import vm.Named;
import vm.Patch;

/** Direct buffers are the JDK's own, over memory that the VM allocates and accounts for. */
public final class BufferPatches {
    private BufferPatches() {}

    /** Every slice and view inherits the attachment, which is what keeps the memory. */
    public static ByteBuffer over(long address, int capacity, vm.Buffer memory) {
        Direct buffer = new Direct(address, capacity, memory, null);
        buffer.owned = memory;
        return (ByteBuffer) (Object) buffer;
    }

    public static MappedByteBuffer mapped(ByteBuffer fresh, boolean isReadOnly) {
        ByteBuffer given = isReadOnly ? fresh.asReadOnlyBuffer() : fresh;
        ((Direct) (Object) given).owned = ((Direct) (Object) fresh).owned;
        return (MappedByteBuffer) given;
    }

    @Patch("java.nio.MappedByteBuffer")
    static final class Mapped {
        public MappedByteBuffer force(int start, int count) {
            Memory.force(((Buffer) (Object) this).address);
            return (MappedByteBuffer) (Object) this;
        }

        public MappedByteBuffer force() {
            return force(0, 0);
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
            vm.Buffer memory = Builtins.bufferAllocate(capacity);
            return over(Memory.addressOf(memory), capacity, memory);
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
