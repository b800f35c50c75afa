// Prints a tree of maps and lists as JSON, parses it back and walks it. Argument: rounds.
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

public class Documents {
    private static final int ORDERS = 1500;

    static final class Parser {
        private final String text;
        private int at;

        Parser(String text) { this.text = text; }

        private char peek() {
            while (Character.isWhitespace(text.charAt(at))) at++;
            return text.charAt(at);
        }

        private boolean accept(char wanted) {
            if (peek() != wanted) return false;
            at++;
            return true;
        }

        private void expect(char wanted) {
            if (!accept(wanted)) throw new IllegalStateException("expected " + wanted + " at " + at);
        }

        private Object word(String spelling, Object value) {
            if (!text.startsWith(spelling, at)) throw new IllegalStateException("bad word at " + at);
            at += spelling.length();
            return value;
        }

        Object value() {
            return switch (peek()) {
                case '{' -> object();
                case '[' -> array();
                case '"' -> string();
                case 't' -> word("true", true);
                case 'f' -> word("false", false);
                case 'n' -> word("null", null);
                default -> number();
            };
        }

        private Map<String, Object> object() {
            Map<String, Object> members = new LinkedHashMap<>();
            expect('{');
            while (!accept('}')) {
                String key = string();
                expect(':');
                members.put(key, value());
                accept(',');
            }
            return members;
        }

        private List<Object> array() {
            List<Object> items = new ArrayList<>();
            expect('[');
            while (!accept(']')) {
                items.add(value());
                accept(',');
            }
            return items;
        }

        private String string() {
            expect('"');
            StringBuilder out = new StringBuilder();
            for (char c; (c = text.charAt(at++)) != '"'; ) out.append(c == '\\' ? text.charAt(at++) : c);
            return out.toString();
        }

        private Integer number() {
            int start = at++;
            while (Character.isDigit(text.charAt(at))) at++;
            return Integer.valueOf(text.substring(start, at));
        }
    }

    static void print(Object value, StringBuilder out) {
        if (value instanceof Map<?, ?> members) {
            String separator = "";
            out.append('{');
            for (Map.Entry<?, ?> member : members.entrySet()) {
                print(member.getKey(), out.append(separator));
                print(member.getValue(), out.append(": "));
                separator = ",\n  ";
            }
            out.append('}');
        } else if (value instanceof List<?> items) {
            out.append('[');
            for (int i = 0; i < items.size(); i++) print(items.get(i), i == 0 ? out : out.append(", "));
            out.append(']');
        } else if (value instanceof String text) {
            out.append('"').append(text.replace("\"", "\\\"")).append('"');
        } else {
            out.append(value);
        }
    }

    static Map<String, Object> order(int id) {
        List<Object> lines = new ArrayList<>();
        for (int i = 0; i <= id % 5; i++) {
            Map<String, Object> line = new LinkedHashMap<>();
            line.put("article", "part-" + (id * 7 + i) % 311);
            line.put("cents", id * i % 9973 - 50);
            lines.add(line);
        }
        Map<String, Object> order = new LinkedHashMap<>();
        order.put("id", id);
        order.put("customer", "Customer \"" + id % 97 + "\" of the northern district");
        order.put("paid", id % 3 == 0);
        order.put("note", null);
        order.put("lines", lines);
        return order;
    }

    static long round() {
        List<Object> orders = new ArrayList<>();
        for (int id = 0; id < ORDERS; id++) orders.add(order(id));
        StringBuilder text = new StringBuilder();
        print(orders, text);
        Object parsed = new Parser(text.toString()).value();
        if (!parsed.equals(orders)) throw new AssertionError("the document changed");
        return 31L * parsed.hashCode() + text.length();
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
