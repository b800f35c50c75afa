// A search index over generated text: splitting, a trie, maps, streams and ranking. Argument: rounds.
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

public class TextSearch {
    private static final int PAGES = 200, QUERIES = 80;
    private static final String[] SYLLABLES = {"ka", "Lo", "mi", "ren", "tu", "Sha", "vo", "ne", "dri", "pa", "os", "ul"};

    record Posting(int page, int count) {}

    static final class Trie {
        private final Map<Character, Trie> children = new TreeMap<>();
        private final List<Posting> postings = new ArrayList<>();

        void add(String word, Posting posting) {
            Trie node = this;
            for (char c : word.toCharArray()) node = node.children.computeIfAbsent(c, key -> new Trie());
            node.postings.add(posting);
        }

        Optional<Trie> find(String prefix) {
            return prefix.isEmpty()
                    ? Optional.of(this)
                    : Optional.ofNullable(children.get(prefix.charAt(0))).flatMap(child -> child.find(prefix.substring(1)));
        }

        void visit(Consumer<Posting> visitor) {
            postings.forEach(visitor);
            for (Trie child : children.values()) child.visit(visitor);
        }
    }

    static String word(Random random, int syllables) {
        String word = "";
        for (int i = 0; i < syllables; i++) word += SYLLABLES[random.nextInt(1 + random.nextInt(SYLLABLES.length))];
        return word;
    }

    static String stem(String word) {
        String lower = word.toLowerCase(Locale.ROOT);
        return lower.endsWith(",") ? lower.substring(0, lower.length() - 1) : lower;
    }

    static long round() {
        Random random = new Random(3);
        Trie index = new Trie();
        for (int i = 0; i < PAGES; i++) {
            int page = i;
            StringJoiner text = new StringJoiner(" ");
            for (int j = 0; j < 40; j++) text.add(word(random, 1 + j % 3) + (j % 7 == 0 ? "," : ""));
            Map<String, Integer> counts = new HashMap<>();
            for (String word : text.toString().split(" ")) counts.merge(stem(word), 1, Integer::sum);
            counts.forEach((word, count) -> index.add(word, new Posting(page, count)));
        }
        long sum = 0;
        for (int i = 0; i < QUERIES; i++) {
            List<Posting> found = new ArrayList<>();
            index.find(stem(word(random, 2))).ifPresent(node -> node.visit(found::add));
            String best = found.stream()
                    .filter(posting -> posting.page() % 5 != 0)
                    .collect(Collectors.groupingBy(Posting::page, Collectors.summingInt(Posting::count)))
                    .entrySet().stream()
                    .sorted(Map.Entry.<Integer, Integer>comparingByValue(Comparator.reverseOrder()).thenComparing(Map.Entry::getKey))
                    .limit(5)
                    .map(entry -> entry.getKey() + "=" + entry.getValue())
                    .collect(Collectors.joining(", "));
            sum = sum * 31 + best.hashCode();
        }
        return sum;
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
