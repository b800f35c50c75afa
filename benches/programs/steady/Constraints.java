// A finite-domain solver: propagation, a trail, and exceptions for dead ends. Argument: rounds.
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiPredicate;

public class Constraints {
    private static final int QUEENS = 9, SQUARE = 4;

    static final class DeadEnd extends Exception {
        DeadEnd() { super(null, null, false, false); }
    }

    record Domain(int bits) implements Iterable<Integer> {
        int size() { return Integer.bitCount(bits); }
        int least() { return Integer.numberOfTrailingZeros(bits); }
        Domain without(int value) { return new Domain(bits & ~(1 << value)); }

        public Iterator<Integer> iterator() {
            return new Iterator<>() {
                private Domain rest = Domain.this;

                public boolean hasNext() { return rest.size() > 0; }

                public Integer next() {
                    int value = rest.least();
                    rest = rest.without(value);
                    return value;
                }
            };
        }
    }

    static final class Variable {
        final List<Rule> watchers = new ArrayList<>();
        Domain domain;
    }

    record Change(Variable variable, Domain before) {}

    interface Rule {
        void propagate(Variable changed, Constraints solver) throws DeadEnd;
    }

    record Relation(Variable other, BiPredicate<Integer, Integer> holds) implements Rule {
        public void propagate(Variable changed, Constraints solver) throws DeadEnd {
            Domain kept = other.domain;
            for (int value : kept) {
                if (!isSupported(value, changed.domain)) kept = kept.without(value);
            }
            solver.narrow(other, kept);
        }

        private boolean isSupported(int value, Domain by) {
            for (Integer support : by) {
                if (holds.test(support, value)) return true;
            }
            return false;
        }
    }

    record Distinct(List<Variable> group) implements Rule {
        public void propagate(Variable changed, Constraints solver) throws DeadEnd {
            if (changed.domain.size() > 1) return;
            for (Variable other : group) {
                if (other != changed) solver.narrow(other, other.domain.without(changed.domain.least()));
            }
        }
    }

    private final List<Variable> variables = new ArrayList<>();
    private final Deque<Change> trail = new ArrayDeque<>();
    private final Deque<Variable> pending = new ArrayDeque<>();

    Constraints(int count, int values) {
        for (int i = 0; i < count; i++) {
            variables.add(new Variable());
            variables.get(i).domain = new Domain((1 << values) - 1);
        }
    }

    void narrow(Variable variable, Domain domain) throws DeadEnd {
        if (domain.equals(variable.domain)) return;
        if (domain.size() == 0) throw new DeadEnd();
        trail.push(new Change(variable, variable.domain));
        variable.domain = domain;
        pending.add(variable);
    }

    long countSolutions() {
        Variable choice = null;
        for (Variable variable : variables) {
            int size = variable.domain.size();
            if (size > 1 && (choice == null || size < choice.domain.size())) choice = variable;
        }
        if (choice == null) return 1;
        long count = 0;
        for (int value : choice.domain) {
            int mark = trail.size();
            try {
                narrow(choice, new Domain(1 << value));
                for (Variable changed; (changed = pending.poll()) != null; ) {
                    for (Rule rule : changed.watchers) rule.propagate(changed, this);
                }
                count += countSolutions();
            } catch (DeadEnd e) {
                pending.clear();
            } finally {
                while (trail.size() > mark) {
                    Change change = trail.pop();
                    change.variable().domain = change.before();
                }
            }
        }
        return count;
    }

    void distinct(int first, int stride, int count) {
        List<Variable> group = new ArrayList<>();
        for (int i = 0; i < count; i++) group.add(variables.get(first + i * stride));
        group.forEach(variable -> variable.watchers.add(new Distinct(group)));
    }

    static long round() {
        Constraints queens = new Constraints(QUEENS, QUEENS);
        queens.distinct(0, 1, QUEENS);
        for (int i = 0; i < QUEENS; i++) {
            for (int j = 0; j < QUEENS; j++) {
                int apart = Math.abs(i - j);
                Rule diagonal = new Relation(queens.variables.get(j), (a, b) -> Math.abs(a - b) != apart);
                if (apart > 0) queens.variables.get(i).watchers.add(diagonal);
            }
        }
        Constraints latin = new Constraints(SQUARE * SQUARE, SQUARE);
        for (int i = 0; i < SQUARE; i++) {
            latin.distinct(i * SQUARE, 1, SQUARE);
            latin.distinct(i, SQUARE, SQUARE);
        }
        return queens.countSolutions() * 1_000_000 + latin.countSolutions();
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
