package java.lang;

import vm.Builtins;
import vm.Patch;

/** The functions that JDK 17 leaves to native code. */
@Patch("java.lang.StrictMath")
final class StrictMathPatch {
    public static double sqrt(double value) { return Builtins.sqrt(value); }
    public static double sin(double value) { return StrictSeries.sin(value); }
    public static double cos(double value) { return StrictSeries.cos(value); }
    public static double tan(double value) { return StrictSeries.tan(value); }
    public static double log(double value) { return StrictSeries.log(value); }
    public static double asin(double value) { return Builtins.asin(value); }
    public static double acos(double value) { return Builtins.acos(value); }
    public static double atan(double value) { return Builtins.atan(value); }
    public static double atan2(double y, double x) { return Builtins.atan2(y, x); }
    public static double expm1(double value) { return Builtins.expm1(value); }
    public static double log1p(double value) { return StrictSeries.log1p(value); }
    public static double IEEEremainder(double dividend, double divisor) { return Builtins.remainder(dividend, divisor); }

    // StrictMath fixes the result of each of these to the last bit, and so the formula for each range.

    /** Beyond this, e^-x is lost in rounding beside e^x. */
    private static final double ONE_SIDED = 22;
    /** Beyond this, e^x overflows although half of it may not. */
    private static final double EXP_LIMIT = 0x1.62e42p9;

    public static double log10(double value) {
        if (!(value > 0) || value == Double.POSITIVE_INFINITY) {
            return log(value);
        }
        int exponent = value < Double.MIN_NORMAL ? Math.getExponent(value * 0x1p54) - 54 : Math.getExponent(value);
        double twos = exponent < 0 ? exponent + 1 : exponent;
        double rest = twos * 0x1.9fef311f12b36p-42 + 0x1.bcb7b1526e50ep-2 * log(Math.scalb(value, (int) -twos));
        return rest + twos * 0x1.34413509f6p-2;
    }

    public static double sinh(double value) {
        double size = Math.abs(value);
        if (!(size < ONE_SIDED)) {
            return Math.copySign(halfExp(size), value);
        }
        double grown = expm1(size);
        double twice = size < 1 ? 2 * grown - grown * grown / (grown + 1) : grown + grown / (grown + 1);
        return size < 0x1p-28 ? value : Math.copySign(0.5 * twice, value);
    }

    public static double cosh(double value) {
        double size = Math.abs(value);
        if (size < 0x1.62e43p-2) {
            double grown = expm1(size);
            return 1 + grown * grown / (2 * (1 + grown));
        }
        return size < ONE_SIDED ? 0.5 * StrictMath.exp(size) + 0.5 / StrictMath.exp(size) : halfExp(size);
    }

    public static double tanh(double value) {
        double size = Math.abs(value);
        if (size < 0x1p-55 || size != size) {
            return value;
        }
        double grown = expm1(size < 1 ? -2 * size : 2 * size);
        return Math.copySign(size >= ONE_SIDED ? 1 : size < 1 ? -grown / (grown + 2) : 1 - 2 / (grown + 2), value);
    }

    private static double halfExp(double size) {
        if (size < EXP_LIMIT) {
            return 0.5 * StrictMath.exp(size);
        }
        double root = StrictMath.exp(0.5 * size);
        return 0.5 * root * root;
    }
}
