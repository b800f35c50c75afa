// Writes log lines with String.format and reads them back with a regex, split and exceptions. Argument: lines.
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

public class LogParse {
    private static final Pattern LINE = Pattern.compile("(\\d+\\.\\d+\\.\\d+\\.\\d+) \"(GET|POST) ([^\"]*)\" (\\d{3}) (\\S+)");
    private static final String[] SECTIONS = {"news", "shop", "help", "blog"};

    public static void main(String[] args) {
        int lines = args.length > 0 ? Integer.parseInt(args[0]) : 12_000;
        Random random = new Random(3);
        Map<String, Long> bytesBySection = new TreeMap<>();
        int unreadable = 0;
        for (int i = 0; i < lines; i++) {
            String line = String.format("10.0.%d.%d \"%s /%s/%04x\" %d %s", random.nextInt(256), random.nextInt(256),
                    i % 5 == 0 ? "POST" : "GET", SECTIONS[random.nextInt(4)], i, 200 + 100 * random.nextInt(4),
                    i % 10 == 0 ? "-" : random.nextInt(9000));
            Matcher fields = LINE.matcher(line);
            if (fields.matches()) {
                try {
                    bytesBySection.merge(fields.group(3).split("/")[1].toUpperCase(), Long.parseLong(fields.group(5)), Long::sum);
                } catch (NumberFormatException e) {
                    unreadable++;
                }
            }
        }
        System.out.println(bytesBySection + ", " + unreadable + " unreadable");
    }
}
