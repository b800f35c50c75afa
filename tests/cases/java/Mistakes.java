// What the usual mistakes say.
import java.util.*;

public class Mistakes {
    static void attempt(Runnable mistake) {
        try {
            mistake.run();
            System.out.println("no exception");
        } catch (RuntimeException | Error e) {
            System.out.println(e);
        }
    }

    static int forever(int depth) { return forever(depth + 1) + 1; }

    static class Broken {
        static int value = Integer.parseInt("x");
    }

    public static void main(String[] args) {
        List<Integer> list = new ArrayList<>(List.of(1, 2, 3));
        Object text = "text";
        attempt(() -> list.get(3));
        attempt(() -> list.add(5, 0));
        attempt(() -> list.subList(2, 1));
        attempt(() -> { for (Integer n : list) list.remove(n); });
        attempt(() -> new LinkedList<>().get(0));
        attempt(() -> new ArrayDeque<>().pop());
        attempt(() -> new Stack<>().peek());
        attempt(() -> new ArrayList<>(-1));
        attempt(() -> Arrays.asList(1, 2).get(2));
        attempt(() -> Map.of(1, 2, 1, 3));
        attempt(() -> Optional.empty().get());
        attempt(() -> Integer.parseInt("12a"));
        attempt(() -> Double.parseDouble(""));
        attempt(() -> Math.addExact(Integer.MAX_VALUE, 1));
        attempt(() -> Math.floorMod(1L, args.length));
        attempt(() -> args[0].length());
        attempt(() -> Arrays.fill(new int[args.length - 1], 0));
        attempt(() -> Arrays.copyOfRange(new int[2], 2, 1));
        attempt(() -> System.arraycopy(new int[2], 1, new int[5], 0, 2));
        attempt(() -> System.arraycopy(new int[2], 0, new long[5], 0, 2));
        attempt(() -> { Object[] names = new String[1]; names[0] = 1; });
        attempt(() -> System.out.println((Integer) text));
        attempt(() -> System.out.println((Mistakes) text));
        attempt(() -> System.out.println((Runnable) new Mistakes()));
        attempt(() -> Integer.class.cast(text));
        attempt(() -> "x".repeat(-1));
        attempt(() -> Objects.requireNonNull(null, "name"));
        attempt(() -> new Random().nextInt(0));
        attempt(() -> Thread.State.valueOf("ASLEEP"));
        attempt(() -> text.notify());
        attempt(() -> forever(0));
        attempt(() -> Broken.value++);
        attempt(() -> Broken.value++);
    }
}
