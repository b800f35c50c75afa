package java.awt;

import vm.Alias;
import vm.Patch;
import vm.Unsupported;

/** Images as arrays of pixels. Nothing can draw on them, and the only colour profile is sRGB, which converts nothing. */
final class ImagePatches {
    private ImagePatches() {}

    @Patch("java.awt.color.ICC_ColorSpace")
    static final class Space {
        @Alias native boolean isCS_sRGB();

        public float[] toRGB(float[] color) {
            if (!isCS_sRGB()) {
                throw Unsupported.missing("Converting between colour profiles");
            }
            return java.util.Arrays.copyOf(color, 3);
        }

        public float[] fromRGB(float[] color) { return toRGB(color); }
    }
}
