// Holds a gigabyte of small objects, or a million waiting virtual threads, until its input closes.
import java.util.*;
import java.util.concurrent.CountDownLatch;

public class Holding {
    record Node(Node left, Node right, long value) {}

    record Customer(String name, int[] orders) {}

    static Object held;

    static Node tree(int nodes) {
        return nodes == 0 ? null : new Node(tree((nodes - 1) / 2), tree(nodes / 2), nodes);
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "tree" -> held = tree((1 << 30) / 24);
            case "map" -> {
                Map<Long, Customer> map = new HashMap<>();
                for (long number = 0; number < 6_500_000; number++) {
                    map.put(number * 0x9E3779B97F4A7C15L, new Customer("customer " + number, new int[10]));
                }
                held = map;
            }
            default -> {
                CountDownLatch started = new CountDownLatch(1_000_000), never = new CountDownLatch(1);
                for (int count = 0; count < 1_000_000; count++) {
                    Thread.startVirtualThread(() -> {
                        started.countDown();
                        try {
                            never.await();
                        } catch (InterruptedException e) {
                            throw new AssertionError(e);
                        }
                    });
                }
                started.await();
            }
        }
        System.out.println("ready");
        System.in.read();
    }
}
