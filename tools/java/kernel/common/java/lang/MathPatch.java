package java.lang;

import vm.Builtins;
import vm.Patch;

/** The functions that HotSpot, too, takes from machine code rather than from {@code StrictMath}. */
@Patch("java.lang.Math")
final class MathPatch {
    public static double sqrt(double value) { return Builtins.sqrt(value); }
    public static double fma(double a, double b, double c) { return Builtins.fma(a, b, c); }
    public static float fma(float a, float b, float c) { return Builtins.fmaFloat(a, b, c); }
    public static long multiplyHigh(long x, long y) { return Builtins.multiplyHigh(x, y); }
    public static double floor(double value) { return Builtins.floor(value); }
    public static double ceil(double value) { return Builtins.ceil(value); }
    public static double rint(double value) { return Builtins.rint(value); }
    public static double sin(double value) { return Builtins.sin(value); }
    public static double cos(double value) { return Builtins.cos(value); }
    public static double tan(double value) { return Builtins.tan(value); }
    public static double exp(double value) { return Builtins.exp(value); }
    public static double log(double value) { return Builtins.log(value); }
    public static double log10(double value) { return Builtins.log10(value); }
    public static double pow(double base, double exponent) { return Builtins.pow(base, exponent); }
}
