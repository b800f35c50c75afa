// Dijkstra's algorithm on a grid: PriorityQueue, TreeMap, HashMap and record keys. Argument: side.
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.TreeMap;

public class ShortestPaths {
    private static final int[][] MOVES = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};

    record Cell(int x, int y) {
        int toll() {
            return 1 + ((x * 73856093 ^ y * 19349663) >>> 8) % 9;
        }

        // Written out, since HotSpot's own go through method handles, which its interpreter runs very slowly.
        @Override
        public int hashCode() {
            return x * 1021 + y;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Cell cell && cell.x == x && cell.y == y;
        }
    }

    record Visit(Cell cell, int cost) implements Comparable<Visit> {
        public int compareTo(Visit other) {
            return Integer.compare(cost, other.cost);
        }
    }

    public static void main(String[] args) {
        int side = args.length > 0 ? Integer.parseInt(args[0]) : 300;
        Map<Cell, Integer> best = new HashMap<>();
        TreeMap<Integer, Integer> cellsByCost = new TreeMap<>();
        PriorityQueue<Visit> frontier = new PriorityQueue<>();
        frontier.add(new Visit(new Cell(0, 0), 0));
        while (!frontier.isEmpty()) {
            Visit visit = frontier.poll();
            if (best.putIfAbsent(visit.cell(), visit.cost()) != null) {
                continue;
            }
            cellsByCost.merge(visit.cost(), 1, Integer::sum);
            for (int[] move : MOVES) {
                Cell next = new Cell(visit.cell().x() + move[0], visit.cell().y() + move[1]);
                if (next.x() >= 0 && next.y() >= 0 && next.x() < side && next.y() < side && !best.containsKey(next)) {
                    frontier.add(new Visit(next, visit.cost() + next.toll()));
                }
            }
        }
        System.out.println("corner " + best.get(new Cell(side - 1, side - 1)));
        System.out.println("farthest " + cellsByCost.lastEntry() + " of " + cellsByCost.size());
    }
}
