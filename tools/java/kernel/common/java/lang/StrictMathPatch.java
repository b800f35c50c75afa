package java.lang;

import vm.Builtins;
import vm.Patch;

/** From JDK 21 the rest of {@code StrictMath} is Java, and is linked as it is. */
@Patch("java.lang.StrictMath")
final class StrictMathPatch {
    public static double sqrt(double value) { return Builtins.sqrt(value); }
}
