// flags: -Djava.util.concurrent.ForkJoinPool.common.parallelism=3
// Streams and collectors, sequential and parallel.
import static java.util.stream.Collectors.*;

import java.util.*;
import java.util.function.*;
import java.util.stream.*;

public class Pipelines {
    record Employee(String name, String team, int age, double pay, List<String> skills) {}

    static final List<Employee> STAFF = List.of(
            new Employee("Ada", "core", 36, 120.5, List.of("rust", "c")),
            new Employee("Bo", "web", 24, 80, List.of("js")),
            new Employee("Cy", "core", 51, 140.25, List.of("c", "java")),
            new Employee("Di", "data", 29, 99.9, List.of("sql", "java")),
            new Employee("Ed", "web", 41, 101, List.of()));

    static void show(Object value) { System.out.println(value); }

    public static void main(String[] args) {
        show(STAFF.stream().collect(groupingBy(Employee::team, TreeMap::new, mapping(Employee::name, joining("+", "<", ">")))));
        show(STAFF.stream().collect(groupingBy(Employee::team, averagingDouble(Employee::pay))));
        show(STAFF.stream().collect(partitioningBy(e -> e.age() > 30, counting())));
        show(STAFF.stream().flatMap(e -> e.skills().stream()).collect(toMap(Function.identity(), s -> 1, Integer::sum, LinkedHashMap::new)));
        show(STAFF.stream().collect(teeing(minBy(Comparator.comparingInt(Employee::age)), summingInt(Employee::age), (a, b) -> a.get() + " " + b)));
        show(STAFF.stream().sorted(Comparator.comparing(Employee::team).thenComparing(Employee::pay, Comparator.reverseOrder())).map(Employee::name).toList());
        show(STAFF.stream().mapToDouble(Employee::pay).summaryStatistics());
        show(Stream.iterate(new int[] {0, 1}, f -> new int[] {f[1], f[0] + f[1]}).map(f -> f[0]).dropWhile(f -> f < 5).takeWhile(f -> f < 200).toList());
        show(IntStream.rangeClosed(2, 40).filter(n -> IntStream.range(2, n).noneMatch(d -> n % d == 0)).boxed().collect(toCollection(ArrayDeque::new)));
        show(Arrays.toString("mississippi".chars().distinct().sorted().mapToObj(Character::toString).toArray(String[]::new)));
        show(Stream.of(1, 2, 3).<String>mapMulti((n, sink) -> { for (int i = 0; i < n; i++) sink.accept("v" + n); }).skip(1).limit(4).collect(toSet()));
        show(Arrays.deepToString(IntStream.range(0, 3).mapToObj(i -> IntStream.range(0, i).toArray()).toArray(int[][]::new)));
        show(new Random(42).ints(5, 0, 100).boxed().toList() + " " + new Random(1).nextGaussian() + " " + new SplittableRandom(7).nextInt(1000));
        List<Integer> deck = IntStream.range(0, 10).boxed().collect(toList());
        Collections.shuffle(deck, new Random(3));
        show(deck);

        show(LongStream.rangeClosed(1, 5000).parallel().map(n -> n * n).sum());
        show(new TreeMap<>(IntStream.range(0, 300).boxed().parallel().collect(groupingByConcurrent(n -> n % 3, counting()))));
        int[] numbers = new Random(5).ints(20_000).toArray();
        Arrays.parallelSort(numbers);
        show(Arrays.hashCode(numbers));

        for (Runnable bad : List.<Runnable>of(
                () -> STAFF.stream().collect(toMap(Employee::team, Employee::age)),
                () -> { Stream<Integer> once = Stream.of(1); once.count(); once.count(); },
                () -> IntStream.empty().max().getAsInt(),
                () -> STAFF.stream().toList().clear())) {
            try {
                bad.run();
            } catch (RuntimeException e) {
                show(e);
            }
        }
    }
}
