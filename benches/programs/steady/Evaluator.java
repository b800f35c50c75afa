// Parses and walks a small functional language with boxed values and closures. Argument: rounds.
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Map;
import java.util.function.BinaryOperator;

public class Evaluator {
    private static final String SOURCE = """
            let fib fn n if < n 2 n + call fib - n 1 call fib - n 2
            let range fn n if < n 1 nil pair n call range - n 1
            let map fn f fn list if empty list nil pair call f head list call call map f tail list
            let sum fn list if empty list 0 + head list call sum tail list
            let repeat fn n if < n 1 0 + call sum call call map fn x * x n call range 100 call repeat - n 1
            + call fib 21 call repeat 120""";

    static final class Scope {
        final String name;
        final Scope outer;
        Object value;

        Scope(String name, Object value, Scope outer) {
            this.name = name;
            this.value = value;
            this.outer = outer;
        }

        Object find(String wanted) {
            Scope scope = this;
            while (!scope.name.equals(wanted)) scope = scope.outer;
            return scope.value;
        }
    }

    record Pair(Object head, Object tail) {}

    record Closure(Lambda code, Scope scope) {
        Object call(Object argument) { return code.body().evaluate(new Scope(code.parameter(), argument, scope)); }
    }

    interface Term {
        Object evaluate(Scope scope);
    }

    record Literal(Object value) implements Term {
        public Object evaluate(Scope scope) { return value; }
    }

    record Name(String name) implements Term {
        public Object evaluate(Scope scope) { return scope.find(name); }
    }

    record Lambda(String parameter, Term body) implements Term {
        public Object evaluate(Scope scope) { return new Closure(this, scope); }
    }

    record Call(Term callee, Term argument) implements Term {
        public Object evaluate(Scope scope) { return ((Closure) callee.evaluate(scope)).call(argument.evaluate(scope)); }
    }

    record Choice(Term test, Term yes, Term no) implements Term {
        public Object evaluate(Scope scope) { return ((Boolean) test.evaluate(scope) ? yes : no).evaluate(scope); }
    }

    record Let(String name, Term value, Term body) implements Term {
        public Object evaluate(Scope scope) {
            Scope inner = new Scope(name, null, scope);
            inner.value = value.evaluate(inner);
            return body.evaluate(inner);
        }
    }

    record Operation(BinaryOperator<Object> operator, Term left, Term right) implements Term {
        public Object evaluate(Scope scope) { return operator.apply(left.evaluate(scope), right.evaluate(scope)); }
    }

    private static final Map<String, BinaryOperator<Object>> OPERATORS = Map.of(
            "+", (a, b) -> (Long) a + (Long) b,
            "-", (a, b) -> (Long) a - (Long) b,
            "*", (a, b) -> (Long) a * (Long) b,
            "<", (a, b) -> (Long) a < (Long) b,
            "pair", Pair::new);

    static Term parse(Deque<String> words) {
        String word = words.remove();
        switch (word) {
            case "let": return new Let(words.remove(), parse(words), parse(words));
            case "fn": return new Lambda(words.remove(), parse(words));
            case "if": return new Choice(parse(words), parse(words), parse(words));
            case "call": return new Call(parse(words), parse(words));
            case "nil": return new Literal(null);
            case "empty", "head", "tail":
                Term list = parse(words);
                if (word.equals("empty")) return scope -> list.evaluate(scope) == null;
                if (word.equals("head")) return scope -> ((Pair) list.evaluate(scope)).head();
                return scope -> ((Pair) list.evaluate(scope)).tail();
            default:
                if (OPERATORS.containsKey(word)) return new Operation(OPERATORS.get(word), parse(words), parse(words));
                return Character.isDigit(word.charAt(0)) ? new Literal(Long.valueOf(word)) : new Name(word);
        }
    }

    static long round() {
        return (Long) parse(new ArrayDeque<>(Arrays.asList(SOURCE.split("\\s+")))).evaluate(null);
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
