// Allocates objects of -Dbytes=16 or 32, counting an 8-byte header. Run it with -XX:-DoEscapeAnalysis.
public class SmallObjects {
    private static final int OBJECTS = 1 << 21, ROUNDS = 200;

    static class Small {
        long first;
    }

    static final class Larger extends Small {
        long second, third;
    }

    static Small small(int count) {
        Small last = null;
        for (int i = 0; i < count; i++) last = new Small();
        return last;
    }

    static Small larger(int count) {
        Small last = null;
        for (int i = 0; i < count; i++) last = new Larger();
        return last;
    }

    public static void main(String[] args) {
        boolean isSmall = System.getProperty("bytes", "16").equals("16");
        long sum = 0, fastest = Long.MAX_VALUE;
        for (int i = 0; i < ROUNDS; i++) {
            long start = System.nanoTime();
            sum += (isSmall ? small(OBJECTS) : larger(OBJECTS)).first + 1;
            if (i >= ROUNDS / 2) fastest = Math.min(fastest, System.nanoTime() - start);
        }
        System.out.println(sum);
        System.err.println("steady: " + fastest + " ns");
    }
}
