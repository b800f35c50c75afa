// A NullPointerException says what failed and where the null came from, in interpreted and in compiled code.
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

public class NullMessages {
    static class Node {
        Node next;
        int value;
        String name;
        int[] counts;
        Node[] children = new Node[2];

        Node next() { return next; }
        void visit(Object object, StringBuilder text, String[] words, long number, List<?>[][] lists) {}
        int nextValue() { return next.value; }
        int inlined() { return next.value; }
    }

    static class Leaf extends Node {}

    static Node head = new Node();
    static Leaf leaf;
    static Map<String, Integer> ages = new HashMap<>();
    static int[] indices = {1};
    static boolean yes = true;

    static <T> T none() { return null; }

    static void show(Runnable action) {
        try {
            action.run();
            System.out.println("nothing was thrown");
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
    }

    static void actions() {
        show(() -> System.out.println(head.next.value));
        show(() -> head.next.value = 1);
        show(() -> head.name.length());
        show(() -> System.out.println(head.counts[0]));
        show(() -> head.counts[0] = 1);
        show(() -> System.out.println(head.counts.length));
        show(() -> head.counts.clone());
        show(() -> head.value = ages.get("nobody"));
        show(() -> NullMessages.<boolean[]>none()[0] = true);
        show(() -> NullMessages.<int[][]>none()[0] = null);
        show(() -> head.value = NullMessages.<char[]>none()[0]);
        show(() -> { synchronized (leaf) { head.value++; } });
        show(() -> { throw NullMessages.<Error>none(); });
        show(() -> leaf.visit(null, null, null, 1, null));
        show(() -> leaf.getClass());
        show(() -> { switch (head.name) { case "a": head.value++; } });
    }

    static void origins() {
        show(() -> head.nextValue());
        show(() -> head.next().next());
        show(() -> new Leaf().next().next());
        show(() -> Objects.requireNonNull(head).next.value++);
        show(() -> head.children[1].value++);
        show(() -> head.children[indices[0]].value++);
        show(() -> head.children[head.value - head.value].value++);
        show(() -> new Node().next.value++);
        show(() -> (yes ? head.next : leaf).value++);
        show(() -> head.name.equals(yes || head.value > 0));
        show(() -> ((String) null).length());
        show(() -> { List<String> names = new ArrayList<>(); names.add(null); names.get(0).trim(); });
        show(() -> { ArrayList<String> none = none(); List<String> names = none; names.size(); });
        show(() -> { long wide = head.value; String text = null; System.out.println(wide + text.length()); });
        show(() -> { Node node = head; for (int i = 0; i < 3; i++) node = node.next; });
        show(() -> { Node ring = new Node(); ring.next = ring; ring.next.next.next.next.next.name.trim(); });
        show(() -> new NullMessages().parameters(1, null));
        show(() -> replaced("text"));
        show(() -> walked(head));
        show(() -> new ConcurrentHashMap<String, String>().get(null));
    }

    void parameters(double wide, String text) { text.trim(); }
    static void walked(Node node) { while (true) node = node.next; }
    static void replaced(String text) { text = none(); text.trim(); }

    static void withoutMessages() {
        show(() -> { throw new NullPointerException(); });
        show(() -> { throw new NullPointerException("its own"); });
        show(() -> Objects.requireNonNull(leaf));
        show(() -> System.arraycopy(head.counts, 0, indices, 0, 1));
        show(() -> { java.util.function.Function<String, String> trim = String::trim; trim.apply(null); });
    }

    static int twoOnALine(Node first, Node second) { return first.next.value + second.next.inlined(); }

    public static void main(String[] args) {
        actions();
        origins();
        withoutMessages();
        Node ring = new Node(), pair = new Node();
        ring.next = ring;
        pair.next = head;
        for (int i = 0; i < 200_000; i++) twoOnALine(ring, ring);
        show(() -> twoOnALine(head, ring));
        show(() -> twoOnALine(ring, head));
        show(() -> twoOnALine(ring, pair));
        try {
            leaf.value++;
        } catch (NullPointerException e) {
            System.out.println(e.fillInStackTrace());
        }
    }
}
