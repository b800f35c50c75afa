// Business-style code: BigDecimal, BigInteger, EnumMap, Optional, builders and checked exceptions.
import java.math.*;
import java.util.*;

public class Ledger {
    enum Kind {
        DEPOSIT("+") { BigDecimal signed(BigDecimal amount) { return amount; } },
        WITHDRAWAL("-"), FEE("-");

        final String sign;

        Kind(String sign) { this.sign = sign; }

        BigDecimal signed(BigDecimal amount) { return amount.negate(); }
    }

    record Entry(Kind kind, BigDecimal amount) {
        Entry {
            Objects.requireNonNull(kind, "kind");
            amount = amount.setScale(2, RoundingMode.HALF_EVEN);
        }
    }

    static class Overdrawn extends Exception {
        Overdrawn(BigDecimal shortfall) { super("short by " + shortfall.toPlainString()); }
    }

    private final Deque<Entry> entries = new LinkedList<>();

    BigDecimal balance() {
        return entries.stream().map(e -> e.kind().signed(e.amount())).reduce(BigDecimal.ZERO, BigDecimal::add);
    }

    Ledger post(String kind, String amount) throws Overdrawn {
        entries.addLast(new Entry(Kind.valueOf(kind), new BigDecimal(amount)));
        BigDecimal balance = balance();
        if (balance.signum() < 0) {
            entries.removeLast();
            throw new Overdrawn(balance.abs());
        }
        return this;
    }

    public static void main(String... args) {
        var ledger = new Ledger();
        for (String line : List.of("DEPOSIT 1000.005", "FEE 2.675", "WITHDRAWAL 5e3", "GIFT 1", "FEE 1,5", "WITHDRAWAL 99.99")) {
            try {
                ledger.post(line.split(" ")[0], line.split(" ")[1]);
            } catch (Overdrawn | IllegalArgumentException e) {
                System.out.println(e);
            }
        }
        var totals = new EnumMap<Kind, BigDecimal>(Kind.class);
        ledger.entries.forEach(e -> totals.merge(e.kind(), e.amount(), BigDecimal::add));
        System.out.println(totals + " " + EnumSet.complementOf(EnumSet.of(Kind.FEE)) + " " + ledger.entries.peek());
        System.out.println(ledger.entries.stream().max(Comparator.comparing(Entry::amount)).map(Entry::kind).map(k -> k.sign + k.getDeclaringClass()).orElseThrow());
        System.out.println(ledger.balance().multiply(new BigDecimal("1.05").pow(30), MathContext.DECIMAL64));
        System.out.println(BigDecimal.valueOf(2).sqrt(new MathContext(40)) + " " + new BigDecimal(0.1) + " " + new BigDecimal("1200").stripTrailingZeros());
        try {
            BigDecimal.ONE.divide(BigDecimal.valueOf(3));
        } catch (ArithmeticException e) {
            System.out.println(e.getMessage());
        }

        BigInteger factorial = BigInteger.ONE;
        for (int i = 2; i <= 1200; i++) factorial = factorial.multiply(BigInteger.valueOf(i));
        BigInteger square = factorial.multiply(factorial);
        System.out.println(square.toString().length() + " " + square.sqrt().equals(factorial) + " " + square.divide(factorial.add(BigInteger.ONE)).bitCount());
        BigInteger prime = BigInteger.TEN.pow(30).nextProbablePrime();
        System.out.println(prime + " " + BigInteger.TWO.modPow(prime.shiftRight(3), prime).toString(36) + " " + BigInteger.TEN.modInverse(prime));
    }
}
