// Streams, lambdas, records and collectors over generated orders. Argument: orders.
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

public class StreamReport {
    enum Region { NORTH, SOUTH, EAST, WEST }

    record Order(int customer, Region region, List<Integer> prices) {
        int total() {
            return prices.stream().mapToInt(Integer::intValue).sum();
        }
    }

    public static void main(String[] args) {
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 50_000;
        Random random = new Random(11);
        List<Order> orders = IntStream.range(0, count)
                .mapToObj(i -> new Order(random.nextInt(5000), Region.values()[random.nextInt(4)],
                        random.ints(1 + random.nextInt(5), 1, 500).boxed().toList()))
                .toList();

        Map<Region, Long> byRegion = orders.stream()
                .collect(Collectors.groupingBy(Order::region, TreeMap::new, Collectors.summingLong(Order::total)));
        System.out.println(byRegion);
        System.out.println(orders.stream()
                .collect(Collectors.toMap(Order::customer, Order::total, Integer::sum))
                .entrySet().stream()
                .sorted(Map.Entry.<Integer, Integer>comparingByValue(Comparator.reverseOrder()).thenComparing(Map.Entry::getKey))
                .limit(3)
                .map(Object::toString)
                .collect(Collectors.joining(" ")));
        System.out.println(orders.stream().flatMap(order -> order.prices().stream()).filter(price -> price % 7 == 0).distinct().count());
    }
}
