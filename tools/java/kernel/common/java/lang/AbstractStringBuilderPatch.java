package java.lang;

import vm.Alias;
import vm.Patch;

/** Gives a builder the same short accessors as a string. */
@Patch("java.lang.AbstractStringBuilder")
final class AbstractStringBuilderPatch {
    @Alias byte coder;

    final boolean isLatin1() {
        return coder == 0;
    }

    private static boolean isLatin1(byte coder) {
        return coder == 0;
    }

    final byte getCoder() {
        return coder;
    }
}
