// jdk: 21
// Java 21 as it is written: sealed records, pattern switches, sequenced collections and virtual threads.
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;

public class Modern {
    sealed interface Json {}
    record Text(String value) implements Json {}
    record Num(double value) implements Json {}
    record Items(List<Json> items) implements Json {}
    record Fields(SequencedMap<String, Json> fields) implements Json {}

    static String render(Json json) {
        return switch (json) {
            case null -> "null";
            case Text(var value) -> '"' + value + '"';
            case Num(double value) when value == (long) value -> Long.toString((long) value);
            case Num(double value) -> Double.toString(value);
            case Items(var items) -> items.stream().map(Modern::render).collect(Collectors.joining(",", "[", "]"));
            case Fields(var fields) -> fields.entrySet().stream().map(e -> e.getKey() + ":" + render(e.getValue())).collect(Collectors.joining(",", "{", "}"));
        };
    }

    public static void main(String[] args) throws Exception {
        var fields = new LinkedHashMap<String, Json>();
        fields.put("list", new Items(Arrays.asList(new Num(1), new Num(2e23), null)));
        fields.putFirst("name", new Text("x"));
        System.out.println(render(new Fields(fields)) + " " + render(new Fields(fields.reversed())));
        System.out.println(List.of(1, 2, 3).reversed().getFirst() + " " + Math.clamp(15, 0, 10) + " " + new StringBuilder().repeat("ab", 2) + " " + "a,b".indexOf(',', 0, 2));

        List<Future<Integer>> results = new ArrayList<>();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            IntStream.range(0, 50).forEach(i -> results.add(executor.submit(() -> {
                Thread.sleep(Duration.ofMillis(2));
                return i;
            })));
        }
        System.out.println(results.stream().mapToInt(Future::resultNow).sum());
        Thread.ofVirtual().name("v", 1).start(() -> System.out.println(Thread.currentThread().getName() + " " + Thread.currentThread().isVirtual())).join();
    }
}
