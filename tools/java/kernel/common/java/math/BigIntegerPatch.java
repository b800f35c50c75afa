package java.math;

import vm.Alias;
import vm.Builtins;
import vm.Patch;

/** The inner loops of products and modular powers. */
@Patch("java.math.BigInteger")
final class BigIntegerPatch {
    /** Up to this many products of digits, Java's own loop is quicker than a call of the built-in. */
    private static final int FEW = 48;
    /** The built-in's limit. */
    private static final int MOST_DIGITS = 1024;

    @Alias
    private static native int[] implMultiplyToLen$original(int[] x, int xCount, int[] y, int yCount, int[] product);

    private static int[] implMultiplyToLen(int[] x, int xCount, int[] y, int yCount, int[] product) {
        if (product == null || product.length < xCount + yCount) {
            product = new int[xCount + yCount];
        }
        if ((long) xCount * yCount <= FEW || Math.min(xCount, yCount) > MOST_DIGITS) {
            return implMultiplyToLen$original(x, xCount, y, yCount, product);
        }
        Builtins.digitsMultiply(x, xCount, y, yCount, product);
        return product;
    }

    private static int[] implSquareToLen(int[] x, int count, int[] square, int squareCount) {
        return implMultiplyToLen(x, count, x, count, square);
    }

    private static int[] implMontgomeryMultiply(int[] a, int[] b, int[] modulus, int count, long inverse, int[] product) {
        Builtins.digitsMontgomery(a, b, modulus, count, inverse, product);
        return product;
    }

    private static int[] implMontgomerySquare(int[] a, int[] modulus, int count, long inverse, int[] product) {
        return implMontgomeryMultiply(a, a, modulus, count, inverse, product);
    }
}
