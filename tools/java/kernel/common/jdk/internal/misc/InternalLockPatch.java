package jdk.internal.misc;

import vm.Named;
import vm.Patch;

/** JDK 21's streams use plain monitors, as earlier and later ones do. */
@Patch("jdk.internal.misc.InternalLock")
final class InternalLockPatch {
    @Named("<clinit>")
    static void initialize() {}

    public static InternalLockPatch newLockOrNull() {
        return null;
    }

    public static Object newLockOr(Object monitor) {
        return monitor;
    }
}
