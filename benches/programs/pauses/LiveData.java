// Builds live data of one shape, replaces all of it piece by piece among short-lived garbage, and asks for a
// full collection. Arguments: the shape, and its size in megabytes with 8-byte headers.
import java.util.HashMap;
import java.util.LinkedList;

public class LiveData {
    interface Shape {
        /** Adds piece number `piece`, and drops the one that is PIECES older. */
        void replace(int piece);

        long checksum();
    }

    static final int PIECES = 64;
    static Object garbage;

    static final class Trees implements Shape {
        record Node(Node left, Node right, long value) {}

        final Node[] roots = new Node[PIECES];
        final int nodes;

        Trees(int pieceBytes) {
            nodes = pieceBytes / 24;
        }

        static Node tree(int nodes) {
            return nodes == 0 ? null : new Node(tree((nodes - 1) / 2), tree(nodes / 2), nodes);
        }

        static long sum(Node node) {
            return node == null ? 0 : node.value + sum(node.left) + sum(node.right);
        }

        public void replace(int piece) {
            roots[piece % PIECES] = tree(nodes);
        }

        public long checksum() {
            long sum = 0;
            for (Node root : roots) sum += sum(root);
            return sum;
        }
    }

    /** One map, with scattered keys. */
    static final class Map implements Shape {
        final HashMap<Long, int[]> map = new HashMap<>();
        final int entries;

        Map(int pieceBytes) {
            entries = pieceBytes / 96;
        }

        static long key(long number) {
            return number * 0x9E3779B97F4A7C15L;
        }

        public void replace(int piece) {
            for (int i = 0; i < entries; i++) {
                if (piece >= PIECES) map.remove(key((long) (piece - PIECES) * entries + i));
                map.put(key((long) piece * entries + i), new int[9]);
            }
        }

        public long checksum() {
            return map.size();
        }
    }

    /** One list, which no collector can divide among threads while it follows the links. */
    static final class List implements Shape {
        final LinkedList<Long> list = new LinkedList<>();
        final int links;

        List(int pieceBytes) {
            links = pieceBytes / 40;
        }

        public void replace(int piece) {
            for (long i = 0; i < links; i++) {
                if (piece >= PIECES) list.removeFirst();
                list.add(1000 + i);
            }
        }

        public long checksum() {
            long sum = 0;
            for (long value : list) sum += value;
            return sum;
        }
    }

    /** Half in long arrays of numbers, and half in long arrays of boxes. */
    static final class Arrays implements Shape {
        final long[][] numbers = new long[PIECES][];
        final Long[][] boxes = new Long[PIECES][];
        final int halfBytes;

        Arrays(int pieceBytes) {
            halfBytes = pieceBytes / 2;
        }

        public void replace(int piece) {
            numbers[piece % PIECES] = new long[halfBytes / 8];
            Long[] array = boxes[piece % PIECES] = new Long[halfBytes / 20];
            for (int i = 0; i < array.length; i++) array[i] = 1000L + i;
        }

        public long checksum() {
            long sum = 0;
            for (Long[] array : boxes) for (long value : array) sum += value;
            return sum + numbers[0].length;
        }
    }

    public static void main(String[] args) {
        int pieceBytes = Integer.parseInt(args[1]) * ((1 << 20) / PIECES);
        Shape shape = switch (args[0]) {
            case "trees" -> new Trees(pieceBytes);
            case "map" -> new Map(pieceBytes);
            case "list" -> new List(pieceBytes);
            case "arrays" -> new Arrays(pieceBytes);
            default -> throw new IllegalArgumentException("no shape is called " + args[0]);
        };
        for (int piece = 0; piece < 2 * PIECES; piece++) {
            shape.replace(piece);
            for (int bytes = 0; bytes < 2 * pieceBytes; bytes += 128) garbage = new byte[112];
        }
        System.gc();
        System.out.println(shape.checksum());
    }
}
