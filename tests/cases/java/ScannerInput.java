// A judge-style program: Scanner over standard input, printf for the answers.
import java.util.*;

public class ScannerInput {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        int n = in.nextInt(), m = in.nextInt();
        List<List<int[]>> edges = new ArrayList<>();
        for (int i = 0; i < n; i++) edges.add(new ArrayList<>());
        while (m-- > 0) {
            int a = in.nextInt(), b = in.nextInt(), w = in.nextInt();
            edges.get(a).add(new int[] {b, w});
            edges.get(b).add(new int[] {a, w});
        }
        long[] distance = new long[n];
        Arrays.fill(distance, Long.MAX_VALUE);
        PriorityQueue<long[]> queue = new PriorityQueue<>(Comparator.comparingLong(e -> e[1]));
        queue.add(new long[] {0, distance[0] = 0});
        while (!queue.isEmpty()) {
            long[] top = queue.poll();
            for (int[] e : edges.get((int) top[0])) {
                if (top[1] + e[1] < distance[e[0]]) queue.add(new long[] {e[0], distance[e[0]] = top[1] + e[1]});
            }
        }
        System.out.println(Arrays.toString(distance));

        double sum = 0;
        while (in.hasNextDouble()) sum += in.nextDouble();
        System.out.printf("sum %.3f%n", sum);
        try {
            in.nextInt();
        } catch (InputMismatchException e) {
            System.out.println(e + " at " + in.next());
        }
        System.out.println(in.nextBigInteger().pow(2) + " " + in.nextBoolean());
        in.nextLine();
        while (in.hasNextLine()) {
            Scanner fields = new Scanner(in.nextLine()).useDelimiter("\\s*;\\s*");
            System.out.printf("%-8s|%5d|%n", fields.next(), fields.nextInt());
        }
        try {
            in.nextLine();
        } catch (NoSuchElementException e) {
            System.out.println(e.getMessage());
        }
        in.close();
    }
}
