package java.nio;

import vm.Alias;
import vm.Builtins;
import vm.Memory;
import vm.Named;
import vm.Patch;

/** Direct buffers are the JDK's own, over memory that the VM allocates and accounts for. */
final class BufferPatches {
    private BufferPatches() {}

    @Patch("java.nio.ByteBuffer")
    static final class Bytes {
        public static ByteBuffer allocateDirect(int capacity) {
            if (capacity < 0) {
                throw Buffer.createCapacityException(capacity);
            }
            vm.Buffer memory = Builtins.bufferAllocate(capacity);
            // Every slice and view inherits the attachment, which is what keeps the memory.
            return (ByteBuffer) (Object) new Direct(Memory.addressOf(memory), capacity, memory, null);
        }
    }

    @Patch("java.nio.DirectByteBuffer")
    static final class Direct {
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
