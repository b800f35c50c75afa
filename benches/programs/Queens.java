// Recursion: counts placements of queens by backtracking, then a naive Fibonacci. Argument: board size.
public class Queens {
    static int place(int all, int columns, int left, int right) {
        if (columns == all) {
            return 1;
        }
        int count = 0;
        for (int free = all & ~(columns | left | right); free != 0; free &= free - 1) {
            int bit = Integer.lowestOneBit(free);
            count += place(all, columns | bit, (left | bit) << 1, (right | bit) >>> 1);
        }
        return count;
    }

    static long fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    public static void main(String[] args) {
        int size = args.length > 0 ? Integer.parseInt(args[0]) : 13;
        System.out.println(place((1 << size) - 1, 0, 0, 0) + " placements");
        System.out.println("fibonacci " + fibonacci(size + 21));
    }
}
