// Components, dominators and a spanning forest of a graph of objects, with the JDK's collections. Argument: rounds.
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;

public class Graphs {
    private static final int NODES = 5000;

    static final class Node {
        final int id;
        final List<Node> successors = new ArrayList<>(), predecessors = new ArrayList<>();
        Node dominator, leader = this;
        int rank;

        Node(int id) { this.id = id; }

        Node root() {
            Node node = this;
            while (node.leader != node) node = node.leader = node.leader.leader;
            return node;
        }

        @Override
        public int hashCode() { return id; }
    }

    record Edge(Node from, Node to, int weight) {}

    record Visit(Node node, Iterator<Node> rest) {}

    static List<Node> postOrder(Node start, Set<Node> seen, Function<Node, List<Node>> neighbours) {
        List<Node> order = new ArrayList<>();
        Deque<Visit> path = new ArrayDeque<>();
        if (seen.add(start)) path.push(new Visit(start, neighbours.apply(start).iterator()));
        while (!path.isEmpty()) {
            if (path.peek().rest().hasNext()) {
                Node next = path.peek().rest().next();
                if (seen.add(next)) path.push(new Visit(next, neighbours.apply(next).iterator()));
            } else {
                order.add(path.pop().node());
            }
        }
        return order;
    }

    static Node commonDominator(Node a, Node b) {
        while (a != b) {
            if (a.rank < b.rank) a = a.dominator;
            else b = b.dominator;
        }
        return a;
    }

    static void findDominators(List<Node> order) {
        for (int i = 0; i < order.size(); i++) order.get(i).rank = i;
        Node entry = order.get(order.size() - 1);
        entry.dominator = entry;
        for (boolean changed = true; changed; ) {
            changed = false;
            for (int i = order.size() - 2; i >= 0; i--) {
                Node node = order.get(i), best = null;
                for (Node before : node.predecessors) {
                    if (before.dominator != null) best = best == null ? before : commonDominator(best, before);
                }
                changed |= node.dominator != best;
                node.dominator = best;
            }
        }
    }

    static long round() {
        Random random = new Random(7);
        List<Node> nodes = new ArrayList<>();
        for (int id = 0; id < NODES; id++) nodes.add(new Node(id));
        List<Edge> edges = new ArrayList<>();
        for (Node from : nodes) {
            for (int i = 0; i < 3; i++) {
                int step = i == 0 ? 1 : random.nextInt(14) - 2;
                Node to = nodes.get(Math.max(0, Math.min(NODES - 1, from.id + step)));
                from.successors.add(to);
                to.predecessors.add(from);
                edges.add(new Edge(from, to, random.nextInt(1000)));
            }
        }
        List<Node> order = postOrder(nodes.get(0), new HashSet<>(), node -> node.successors);
        findDominators(order);
        long sum = order.stream().mapToLong(node -> node.dominator.id).sum();

        Map<Integer, Integer> componentSizes = new HashMap<>();
        Set<Node> placed = new HashSet<>();
        for (int i = order.size() - 1; i >= 0; i--) {
            componentSizes.merge(postOrder(order.get(i), placed, node -> node.predecessors).size(), 1, Integer::sum);
        }

        edges.sort(Comparator.comparingInt(Edge::weight).thenComparingInt(edge -> edge.to().id));
        for (Edge edge : edges) {
            Node a = edge.from().root(), b = edge.to().root();
            if (a != b) sum += edge.weight();
            a.leader = b;
        }
        return sum * 31 + componentSizes.hashCode();
    }

    public static void main(String[] args) {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 150;
        long checksum = round(), fastest = Long.MAX_VALUE;
        for (int i = 1; i < rounds; i++) {
            long start = System.nanoTime();
            if (round() != checksum) throw new AssertionError("round " + i + " differs");
            if (i >= rounds / 2) fastest = Math.min(fastest, System.nanoTime() - start);
        }
        System.out.println(checksum);
        System.err.println("steady: " + fastest + " ns");
    }
}
