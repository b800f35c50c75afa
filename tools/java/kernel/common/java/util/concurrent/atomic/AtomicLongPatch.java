package java.util.concurrent.atomic;

import vm.Patch;

/** Every supported machine can compare and swap eight bytes. */
@Patch("java.util.concurrent.atomic.AtomicLong")
final class AtomicLongPatch {
    private static boolean VMSupportsCS8() {
        return true;
    }
}
