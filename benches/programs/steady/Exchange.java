// An order book with a persistent tree of balances: class hierarchies, sorted maps, locks. Argument: rounds.
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

public class Exchange {
    private static final int ORDERS = 20_000;

    /** An immutable search tree: an update copies the path to its key. */
    record Tree<K extends Comparable<K>, V>(K key, V value, Tree<K, V> left, Tree<K, V> right) {
        static <K extends Comparable<K>, V> Tree<K, V> update(Tree<K, V> tree, K key, V initial, UnaryOperator<V> change) {
            if (tree == null) return new Tree<>(key, change.apply(initial), null, null);
            int side = key.compareTo(tree.key);
            if (side < 0) return new Tree<>(tree.key, tree.value, update(tree.left, key, initial, change), tree.right);
            if (side > 0) return new Tree<>(tree.key, tree.value, tree.left, update(tree.right, key, initial, change));
            return new Tree<>(key, change.apply(tree.value), tree.left, tree.right);
        }
    }

    record Position(long cash, int shares) {
        Position trade(int bought, int price) { return new Position(cash - (long) bought * price, shares + bought); }
    }

    abstract static class Order {
        int trader, quantity;
        boolean buys;

        abstract boolean accepts(int price);

        void rest(Exchange exchange) {}
    }

    static final class Market extends Order {
        @Override
        boolean accepts(int price) { return true; }
    }

    static class Immediate extends Order {
        final int limit;

        Immediate(int limit) { this.limit = limit; }

        @Override
        boolean accepts(int price) { return buys ? price <= limit : price >= limit; }
    }

    static final class Standing extends Immediate {
        Standing(int limit) { super(limit); }

        @Override
        void rest(Exchange exchange) { exchange.side(buys).computeIfAbsent(limit, price -> new LinkedList<>()).add(this); }
    }

    private final NavigableMap<Integer, List<Order>> bids = new TreeMap<>(Comparator.reverseOrder()), asks = new TreeMap<>();
    private Tree<Integer, Position> positions;

    NavigableMap<Integer, List<Order>> side(boolean buys) { return buys ? bids : asks; }

    private synchronized void settle(Order order, int quantity, int price) {
        order.quantity -= quantity;
        int bought = order.buys ? quantity : -quantity;
        positions = Tree.update(positions, order.trader, new Position(0, 0), position -> position.trade(bought, price));
    }

    void submit(Order order) {
        NavigableMap<Integer, List<Order>> opposite = side(!order.buys);
        while (order.quantity > 0) {
            Map.Entry<Integer, List<Order>> level = opposite.firstEntry();
            if (level == null || !order.accepts(level.getKey())) {
                order.rest(this);
                return;
            }
            for (Iterator<Order> queue = level.getValue().iterator(); queue.hasNext() && order.quantity > 0; ) {
                Order other = queue.next();
                int quantity = Math.min(order.quantity, other.quantity);
                settle(order, quantity, level.getKey());
                settle(other, quantity, level.getKey());
                if (other.quantity == 0) queue.remove();
            }
            if (level.getValue().isEmpty()) opposite.remove(level.getKey());
        }
    }

    static long digest(Tree<Integer, Position> tree) {
        return tree == null ? 1 : digest(tree.left()) * 31 + digest(tree.right()) * 17 + tree.value().cash() + tree.value().shares();
    }

    static long round() {
        Random random = new Random(5);
        Exchange exchange = new Exchange();
        for (int i = 0; i < ORDERS; i++) {
            int kind = random.nextInt(10), limit = 1000 + random.nextInt(60);
            Order order = kind == 0 ? new Market() : kind < 3 ? new Immediate(limit) : new Standing(limit);
            order.trader = random.nextInt(200);
            order.quantity = 1 + random.nextInt(100);
            order.buys = random.nextBoolean();
            exchange.submit(order);
        }
        return digest(exchange.positions);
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
