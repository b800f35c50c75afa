// A tokenizer and a log parser built on regular expressions.
import java.util.*;
import java.util.regex.*;

public class Patterns {
    private static final Pattern LOG = Pattern.compile(
            "^(?<host>\\d{1,3}(?:\\.\\d{1,3}){3}) \\[(?<when>[^]]+)] \"(GET|POST) (\\S+)\" (\\d{3})$", Pattern.MULTILINE);

    public static void main(String[] args) {
        Matcher m = LOG.matcher("10.0.0.1 [1/Jan] \"GET /a?b=1\" 200\nnoise\n10.0.0.22 [2/Jan] \"POST /ü\" 503");
        while (m.find()) System.out.println(m.group("host") + " " + m.group(4) + " " + m.start(5) + " " + m.group("when"));
        System.out.println(Pattern.compile("\\d+\\.?\\d*|\\p{Alpha}\\w*|\\S").matcher("x1 = 3.5*(y - 2)").results().map(MatchResult::group).toList());
        System.out.println("camelCaseHTTPName".replaceAll("(?<=[a-z])(?=[A-Z])", "_").toLowerCase() + " " + "john smith".replaceFirst("(\\w+) (\\w+)", "$2, $1"));
        System.out.println(Pattern.compile("\\$\\{(\\w+)}").matcher("${a}+${b}").replaceAll(r -> Map.of("a", "1", "b", "2").get(r.group(1))));
        System.out.println(Arrays.toString(" a  b\tc ".split("\\s+")) + Arrays.toString("a1b22c".split("\\d", -1)) + Arrays.toString("abc".split("")));
        System.out.println("ÉCOLE".matches("(?iu)école") + " " + "αβγ".matches("\\p{IsGreek}+") + " " + "Añ".matches("\\p{Lu}\\p{L}") + " " + "abab".matches("(ab)\\1"));
        try {
            Pattern.compile("a(b[c");
        } catch (PatternSyntaxException e) {
            System.out.println(e.getMessage());
        }
    }
}
