// StrictMath is the same to the last bit everywhere, and Math agrees with it on the special cases.
import java.util.*;
import java.util.function.*;

public class Numerics {
    static void digest(String name, double scale, DoubleUnaryOperator function) {
        Random random = new Random(name.hashCode());
        long hash = 0;
        for (int i = 0; i < 4000; i++) {
            hash = hash * 31 + Double.doubleToLongBits(function.applyAsDouble((random.nextDouble() * 2 - 1) * scale));
        }
        StringBuilder edges = new StringBuilder();
        for (double edge : new double[] {0, -0.0, 1, -1, Double.MIN_VALUE, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY}) {
            edges.append(' ').append(Double.toHexString(function.applyAsDouble(edge)));
        }
        System.out.println(name + " " + Long.toHexString(hash) + edges);
    }

    public static void main(String[] args) {
        digest("sin", 20, StrictMath::sin);
        digest("cos", 20, StrictMath::cos);
        digest("tan", 20, StrictMath::tan);
        digest("asin", 1, Math::asin);
        digest("acos", 1, Math::acos);
        digest("atan", 5, Math::atan);
        digest("atan2", 5, y -> Math.atan2(y, -0.7));
        digest("exp", 30, StrictMath::exp);
        digest("expm1", 3, Math::expm1);
        digest("log", 4, StrictMath::log);
        digest("log10", 1000, StrictMath::log10);
        digest("log1p", 2, Math::log1p);
        digest("sinh", 4, StrictMath::sinh);
        digest("cosh", 4, StrictMath::cosh);
        digest("tanh", 4, StrictMath::tanh);
        digest("cbrt", 100, StrictMath::cbrt);
        digest("hypot", 100, x -> Math.hypot(x, 3));
        digest("remainder", 100, x -> Math.IEEEremainder(x, 3));
        digest("rounding", 9, x -> Math.floor(x) + Math.ceil(x) * 3 + Math.rint(x) * 7 + Math.round(x));
        digest("fma", 9, x -> Math.fma(x, x, 0.1));
        System.out.println(Math.pow(1, Double.NaN) + " " + Math.pow(-1, Double.POSITIVE_INFINITY) + " " + Math.pow(Double.NaN, 0) + " " + Math.pow(-8, 1.0 / 3) + " " + Math.pow(-2, 63));
        System.out.println(Math.log10(1e15) + " " + Math.log(0) + " " + Math.exp(1) + " " + Math.sin(Math.PI) + " " + Math.cos(Math.PI / 3) + " " + Math.multiplyHigh(-3, 1L << 62));
    }
}
