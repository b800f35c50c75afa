// Digits of pi from Machin's formula, in BigInteger arithmetic. Argument: digits.
import java.math.BigInteger;

public class PiDigits {
    /** The arc tangent of 1/n, times {@code one}. */
    static BigInteger arcCotangent(int n, BigInteger one) {
        BigInteger square = BigInteger.valueOf(-n * n);
        BigInteger sum = BigInteger.ZERO;
        BigInteger power = one.divide(BigInteger.valueOf(n));
        for (int k = 1; power.signum() != 0; k += 2) {
            sum = sum.add(power.divide(BigInteger.valueOf(k)));
            power = power.divide(square);
        }
        return sum;
    }

    public static void main(String[] args) {
        int digits = args.length > 0 ? Integer.parseInt(args[0]) : 9_000;
        BigInteger one = BigInteger.TEN.pow(digits + 10);
        String pi = arcCotangent(5, one).shiftLeft(4).subtract(arcCotangent(239, one).shiftLeft(2)).toString();
        System.out.println(pi.substring(0, 20) + "..." + pi.substring(digits - 19, digits + 1));
    }
}
