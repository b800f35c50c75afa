package jdk.internal.misc;

import java.lang.reflect.Field;
import java.lang.reflect.Mirrors;
import vm.Builtins;
import vm.Memory;
import vm.Patch;
import vm.lowering.Places;
import vm.reflect.Classes;

/** The natives of {@code Unsafe} other than its loads and stores, which the linker lowers. */
final class UnsafePatches {
    private UnsafePatches() {}

    @Patch("jdk.internal.misc.UnsafeConstants")
    static final class Constants {
        static final int ADDRESS_SIZE0 = 8;
        static final int PAGE_SIZE = 4096;
        static final boolean BIG_ENDIAN = false;
        static final boolean UNALIGNED_ACCESS = true;
    }

    @Patch("jdk.internal.misc.Unsafe")
    static final class Internal {
        private static void runtimeSetup() {}

        public void park(boolean isDeadline, long time) {
            if (isDeadline) {
                long millis = time - Math.min(time, System.currentTimeMillis());
                Thread.parkCurrent(Math.min(millis, Long.MAX_VALUE / 1_000_000) * 1_000_000);
            } else {
                Thread.parkCurrent(time == 0 ? -1 : Math.max(time, 0));
            }
        }

        public void unpark(Object thread) {
            if (thread != null) {
                Thread.unparkThread((Thread) thread);
            }
        }

        public void throwException(Throwable exception) throws Throwable {
            throw exception;
        }

        public Object allocateInstance(Class<?> type) throws InstantiationException { return Mirrors.allocate(type); }
        private void ensureClassInitialized0(Class<?> type) { Classes.initialize(type.key()); }
        public long objectFieldOffset(Class<?> type, String name) throws NoSuchFieldException { return Mirrors.token(type.getDeclaredField(name)); }

        public Object allocateUninitializedArray(Class<?> element, int length) {
            return element == byte.class ? new byte[length] : java.lang.reflect.Array.newInstance(element, length);
        }

        private long objectFieldOffset0(Field field) { return Mirrors.token(field); }
        private long staticFieldOffset0(Field field) { return Mirrors.token(field); }
        private Object staticFieldBase0(Field field) { return field.getDeclaringClass(); }
        private int arrayBaseOffset0(Class<?> array) { return 0; }
        private int arrayIndexScale0(Class<?> array) { return Places.widthOf(array.getComponentType()); }

        private long allocateMemory0(long size) {
            return Builtins.addressAllocate(size);
        }

        private long reallocateMemory0(long address, long size) {
            long kept = Math.min(size, Builtins.addressSize(address));
            long moved = Builtins.addressAllocate(size);
            Memory.copy(null, address, null, moved, kept);
            Builtins.addressFree(address);
            return moved;
        }

        private void freeMemory0(long address) {
            Builtins.addressFree(address);
        }

        private void setMemory0(Object base, long offset, long size, byte value) {
            Memory.fill(base, offset, size, value);
        }

        private void copyMemory0(Object source, long from, Object target, long to, long size) {
            Memory.copy(source, from, target, to, size);
        }

        private void copySwapMemory0(Object source, long from, Object target, long to, long size, long width) {
            Memory.copySwapped(source, from, target, to, size, (int) width);
        }
    }

    /** Without the warnings and the checks on reflection that surround each call. */
    @Patch("sun.misc.Unsafe")
    static final class Exported {
        private static void beforeMemoryAccess() {}

        public long objectFieldOffset(Field field) { return Mirrors.token(field); }
        public long staticFieldOffset(Field field) { return Mirrors.token(field); }
        public Object staticFieldBase(Field field) { return field.getDeclaringClass(); }
    }
}
