package java.lang;

import vm.Builtins;
import vm.Intrinsics;
import vm.Patch;

/** Bit casts, bit counts and decimal text for the boxed numbers. */
final class BoxPatches {
    private BoxPatches() {}

    @Patch("java.lang.Integer")
    static final class IntegerPatch {
        public static String toString(int value) {
            return Builtins.longToString(value);
        }

        public static int reverseBytes(int value) {
            return (int) (Builtins.reverseBytes(value) >> 32);
        }

        public static int bitCount(int value) {
            return Builtins.bitCount(value & 0xffff_ffffL);
        }

        public static int numberOfLeadingZeros(int value) {
            return Builtins.leadingZeros(value & 0xffff_ffffL) - 32;
        }

        public static int numberOfTrailingZeros(int value) {
            return Builtins.trailingZeros(value | 1L << 32);
        }
    }

    @Patch("java.lang.Long")
    static final class LongPatch {
        public static String toString(long value) {
            return Builtins.longToString(value);
        }

        public static long reverseBytes(long value) {
            return Builtins.reverseBytes(value);
        }

        public static int bitCount(long value) {
            return Builtins.bitCount(value);
        }

        public static int numberOfLeadingZeros(long value) {
            return Builtins.leadingZeros(value);
        }

        public static int numberOfTrailingZeros(long value) {
            return Builtins.trailingZeros(value);
        }
    }

    @Patch("java.lang.Float")
    static final class FloatPatch {
        public static int floatToRawIntBits(float value) {
            return Intrinsics.floatToRawIntBits(value);
        }

        public static float intBitsToFloat(int bits) {
            return Intrinsics.intBitsToFloat(bits);
        }
    }

    @Patch("java.lang.Double")
    static final class DoublePatch {
        public static long doubleToRawLongBits(double value) {
            return Intrinsics.doubleToRawLongBits(value);
        }

        public static double longBitsToDouble(long bits) {
            return Intrinsics.longBitsToDouble(bits);
        }
    }
}
