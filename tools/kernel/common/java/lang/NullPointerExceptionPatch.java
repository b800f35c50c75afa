package java.lang;

import vm.Patch;

/** The VM does not describe which value was null. */
@Patch("java.lang.NullPointerException")
final class NullPointerExceptionPatch {
    private String getExtendedNPEMessage() {
        return null;
    }
}
