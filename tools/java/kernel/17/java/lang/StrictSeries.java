package java.lang;

import vm.Builtins;

/**
 * Logarithms and circular functions as {@code StrictMath} specifies them. It fixes every bit of a result, and so
 * the coefficients, the ranges and the order of the operations.
 */
final class StrictSeries {
    private static final double LN2_HEAD = 0x1.62e42feep-1;
    private static final double LN2_TAIL = 0x1.a39ef35793c76p-33;
    private static final double[] LOG = {
        6.666666666666735130e-01, 3.999999999940941908e-01, 2.857142874366239149e-01, 2.222219843214978396e-01,
        1.818357216161805012e-01, 1.531383769920937332e-01, 1.479819860511658591e-01,
    };
    private static final double[] SINE = {
        -1.66666666666666324348e-01, 8.33333333332248946124e-03, -1.98412698298579493134e-04,
        2.75573137070700676789e-06, -2.50507602534068634195e-08, 1.58969099521155010221e-10,
    };
    private static final double[] COSINE = {
        4.16666666666666019037e-02, -1.38888888888741095749e-03, 2.48015872894767294178e-05,
        -2.75573143513906633035e-07, 2.08757232129817482790e-09, -1.13596475577881948265e-11,
    };
    private static final double[] TANGENT = {
        3.33333333333334091986e-01, 1.33333333333201242699e-01, 5.39682539762260521377e-02, 2.18694882948595424599e-02,
        8.86323982359930005737e-03, 3.59207910759131235356e-03, 1.45620945432529025516e-03, 5.88041240820264096874e-04,
        2.46463134818469906812e-04, 7.81794442939557092300e-05, 7.14072491382608190305e-05, -1.85586374855275456654e-05,
        2.59073051863633712884e-05,
    };
    /** A right angle in three pieces of 33 bits, and what is left of it after each. */
    private static final double[] RIGHT_ANGLE = {1.57079632673412561417e+00, 6.07710050630396597660e-11, 2.02226624871116645580e-21};
    private static final double[] RIGHT_ANGLE_REST = {6.07710050650619224932e-11, 2.02226624879595063154e-21, 8.47842766036889956997e-32};
    /** Beyond this the pieces are too short, and the system's functions answer. */
    private static final double LARGEST_ANGLE = 0x1.921fcp19;

    private StrictSeries() {}

    /** The polynomial with every {@code step}th coefficient from {@code first}. */
    private static double series(double[] coefficients, int first, int step, double x) {
        double rest = first + step < coefficients.length ? x * series(coefficients, first + step, step, x) : 0;
        return coefficients[first] + rest;
    }

    private static int highBits(double value) {
        return (int) (Double.doubleToRawLongBits(value) >> 32);
    }

    private static double withoutLowBits(double value) {
        return Double.longBitsToDouble((long) highBits(value) << 32);
    }

    static double log(double value) {
        if (!(value > 0) || value == Double.POSITIVE_INFINITY) {
            return Builtins.log(value);
        }
        int twos = value < Double.MIN_NORMAL ? Math.getExponent(value * 0x1p54) - 54 : Math.getExponent(value);
        int leading = highBits(Math.scalb(value, -twos)) & 0xfffff;
        twos += leading >= 0x6a09c ? 1 : 0;
        double excess = Math.scalb(value, -twos) - 1;
        double ratio = excess / (2 + excess);
        double square = ratio * ratio;
        double fourth = square * square;
        double rest = square * series(LOG, 0, 2, fourth) + fourth * series(LOG, 1, 2, fourth);
        double half = 0.5 * excess * excess;
        double tail = twos * LN2_TAIL;
        double shortfall = leading == 0 || leading >= 0xffffe ? excess * excess * (0.5 - 1.0 / 3 * excess) - tail
                : leading >= 0x6147a && leading <= 0x6b851 ? half - (ratio * (half + rest) + tail)
                : ratio * (excess - rest) - tail;
        return twos * LN2_HEAD - (shortfall - excess);
    }

    static double log1p(double value) {
        if (!(value > -1 && value < 0x1p53) || Math.abs(value) < 0x1p-29) {
            return Builtins.log1p(value);
        }
        int twos = 0;
        double excess = value;
        double tail = 0;
        if (value <= -0x1.2bec4p-2 || value >= 0x1.a827ap-2) {
            double sum = 1 + value;
            double lost = (sum >= 2 ? 1 - (sum - value) : value - (sum - 1)) / sum;
            twos = Math.getExponent(sum) + ((highBits(sum) & 0xfffff) >= 0x6a09e ? 1 : 0);
            excess = Math.scalb(sum, -twos) - 1;
            tail = twos == 0 ? 0 : twos * LN2_TAIL + lost;
        }
        double ratio = excess / (2 + excess);
        double half = 0.5 * excess * excess;
        double rest = ratio * ratio * series(LOG, 0, 1, ratio * ratio);
        return twos * LN2_HEAD - (half - (ratio * (half + rest) + tail) - excess);
    }

    static double sin(double angle) {
        return Math.abs(angle) < 0x1p-27 ? angle : Math.abs(angle) < LARGEST_ANGLE ? new Angle(angle).sine(0) : Builtins.sin(angle);
    }

    static double cos(double angle) {
        return Math.abs(angle) < LARGEST_ANGLE ? new Angle(angle).sine(1) : Builtins.cos(angle);
    }

    static double tan(double angle) {
        return Math.abs(angle) < 0x1p-28 ? angle : Math.abs(angle) < LARGEST_ANGLE ? new Angle(angle).tangent() : Builtins.tan(angle);
    }

    /** A number of right angles, and at most half of one more as the sum of two doubles. */
    private static final class Angle {
        private int quarters;
        private double head;
        private double tail;

        Angle(double angle) {
            double size = Math.abs(angle);
            head = angle;
            if (size < 0x1.921fcp-1) {
                return;
            }
            int count = (int) (size * (2 / Math.PI) + 0.5);
            boolean mayCancel = count >= 32 || highBits(size) == highBits(count * Math.PI / 2);
            double left = size - count * RIGHT_ANGLE[0];
            double owed = count * RIGHT_ANGLE_REST[0];
            for (int piece = 1; piece < 3 && mayCancel; piece++) {
                if (Math.getExponent(size) - Math.getExponent(left - owed) > (piece == 1 ? 16 : 49)) {
                    double before = left;
                    left -= count * RIGHT_ANGLE[piece];
                    owed = count * RIGHT_ANGLE_REST[piece] - (before - left - count * RIGHT_ANGLE[piece]);
                }
            }
            int sign = angle < 0 ? -1 : 1;
            quarters = sign * count;
            head = sign * (left - owed);
            tail = sign * (left - (left - owed) - owed);
        }

        /** Of this angle and some more right angles. */
        double sine(int more) {
            int turn = quarters + more;
            double value = (turn & 1) == 0 ? nearSine() : nearCosine();
            return (turn & 2) == 0 ? value : -value;
        }

        private double nearSine() {
            double square = head * head;
            double cube = square * head;
            double rest = series(SINE, 1, 1, square);
            return quarters == 0 ? head + cube * (SINE[0] + square * rest)
                    : head - (square * (0.5 * tail - cube * rest) - tail - cube * SINE[0]);
        }

        private double nearCosine() {
            double size = Math.abs(head);
            double square = head * head;
            double shift = size < 0x1.33333p-2 ? 0 : size >= 0x1.90001p-1 ? 0.28125 : withoutLowBits(size / 4);
            return 1 - shift - (0.5 * square - shift - (square * (square * series(COSINE, 0, 1, square)) - head * tail));
        }

        double tangent() {
            int sign = head < 0 ? -1 : 1;
            boolean isSteep = Math.abs(head) >= 0x1.59428p-1;
            double x = isSteep ? Math.PI / 4 - sign * head + (3.06161699786838301793e-17 - sign * tail) : head;
            double y = isSteep ? 0 : tail;
            double square = x * x;
            double cube = square * x;
            double terms = series(TANGENT, 1, 2, square * square) + square * series(TANGENT, 2, 2, square * square);
            double rest = y + square * (cube * terms + y) + TANGENT[0] * cube;
            double sum = x + rest;
            double unit = (quarters & 1) == 0 ? 1 : -1;
            if (isSteep) {
                return sign * (unit - 2 * (x - (sum * sum / (sum + unit) - rest)));
            }
            if (unit > 0) {
                return sum;
            }
            // -1 / sum, corrected for what rounding the sum lost.
            double rough = withoutLowBits(-1 / sum);
            double top = withoutLowBits(sum);
            return rough + -1 / sum * (1 + rough * top + rough * (rest - (top - x)));
        }
    }
}
