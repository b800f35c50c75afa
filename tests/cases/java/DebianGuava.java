// classpath: /usr/share/java/guava.jar
// Guava, from Debian's libguava-java.
import com.google.common.base.*;
import com.google.common.cache.*;
import com.google.common.collect.*;
import com.google.common.graph.*;
import com.google.common.hash.*;
import com.google.common.io.BaseEncoding;
import com.google.common.math.*;
import com.google.common.util.concurrent.*;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.Executors;

public class DebianGuava {
    public static void main(String[] args) throws Exception {
        List<String> words = Splitter.on(CharMatcher.anyOf(" ,")).omitEmptyStrings().splitToList("to be, or not to be");
        System.out.println(Multisets.copyHighestCountFirst(LinkedHashMultiset.create(words)) + " " + Multimaps.index(words, String::length));
        System.out.println(ImmutableSortedSet.copyOf(words) + " " + ImmutableBiMap.of(1, "one", 2, "two").inverse() + " " + Lists.partition(words, 4));
        Table<String, Integer, Double> table = TreeBasedTable.create();
        table.put("a", 1, 0.5);
        table.put("b", 1, 1.5);
        RangeSet<Integer> ranges = TreeRangeSet.create(List.of(Range.closed(1, 5), Range.open(4, 9)));
        System.out.println(table.column(1) + " " + ranges.complement() + " " + Sets.cartesianProduct(ImmutableSet.of(1, 2), ImmutableSet.of("x")));
        System.out.println(CaseFormat.LOWER_UNDERSCORE.to(CaseFormat.UPPER_CAMEL, "max_heap_size") + " " + Joiner.on('-').skipNulls().join(1, null, 2));
        System.out.println(Hashing.murmur3_128().hashString("text", StandardCharsets.UTF_8) + " " + Hashing.sha256().hashInt(1) + " " + BaseEncoding.base32().encode(new byte[] {1, 2, 3}));
        BloomFilter<Integer> filter = BloomFilter.create(Funnels.integerFunnel(), 100);
        filter.put(7);
        System.out.println(filter.mightContain(7) + " " + BigIntegerMath.binomial(80, 40) + " " + Stats.of(1, 2, 4).mean());

        MutableGraph<String> graph = GraphBuilder.directed().build();
        graph.putEdge("a", "b");
        graph.putEdge("b", "c");
        System.out.println(Graphs.reachableNodes(graph, "a") + " " + Graphs.hasCycle(graph));
        LoadingCache<Integer, String> cache = CacheBuilder.newBuilder().maximumSize(2).recordStats().build(CacheLoader.from(Integer::toBinaryString));
        for (int key : new int[] {5, 6, 5, 7, 6}) cache.get(key);
        System.out.println(cache.stats().hitCount() + " " + cache.stats().evictionCount());
        ListeningExecutorService pool = MoreExecutors.listeningDecorator(Executors.newSingleThreadExecutor());
        System.out.println(Futures.transform(pool.submit(() -> 21), n -> n * 2, MoreExecutors.directExecutor()).get());
        pool.shutdown();
    }
}
