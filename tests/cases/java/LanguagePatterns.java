// jdk: 21
import java.util.*;

/** Switches over patterns, and record patterns. */
public class LanguagePatterns {
    sealed interface Token permits Suit, Word, Pair {}
    enum Suit implements Token { CLUBS { }, HEARTS, SPADES }
    record Word(String text) implements Token { public String text() { if (text.isEmpty()) throw new IllegalStateException("empty"); return text; } }
    record Pair<A, B>(A left, B right) implements Token {}

    static String any(Object value) {
        return switch (value) {
            case null -> "null";
            case Integer i when i > 100 -> "large";
            case Integer i when i > 10 -> "medium";
            case Number n -> "number " + n;
            case int[] array when array.length > 0 -> "ints " + array[0];
            case Object[] array -> "objects " + array.length;
            case CharSequence s when s.isEmpty() -> "empty";
            case List<?> list -> "list of " + any(list.getFirst());
            case Token token -> token(token);
            default -> "other";
        };
    }

    static String token(Token token) {
        return switch (token) {
            case Suit.CLUBS -> "clubs";
            case Suit.HEARTS, Suit.SPADES -> "major";
            case Word(String text) -> text;
            case Pair(Word(var a), Word(var b)) when a.equals(b) -> "twins";
            case Pair(Integer a, Pair(Double b, var c)) -> "nested " + (a + b) + c;
            case Pair<?, ?>(var a, var b) -> any(a) + "&" + any(b);
        };
    }

    static String suit(Suit suit) {
        return switch (suit) { case null -> "none"; case CLUBS -> "c"; case Suit s when s.ordinal() == 1 -> "guarded"; case HEARTS -> "h"; case SPADES -> "s"; };
    }

    static String text(String text) {
        return switch (text) { case "a", "b" -> "constant"; case String s when s.length() > 1 -> "long"; case null, default -> "rest"; };
    }

    static String number(Integer n) { return switch (n) { case 1, 2 -> "few"; case Integer i when i < 0 -> "negative"; case Integer i -> "many"; }; }
    static String letter(Character c) { return switch (c) { case 'x' -> "ex"; case Character d when Character.isDigit(d) -> "digit"; default -> "letter"; }; }

    record Sample(boolean on, byte b, char c, long j, float f, double d, Suit suit, String text, int[] values) {}

    /** Cases that share a record, for which javac switches over each component in turn. */
    static int components(Object value) {
        return switch (value) {
            case Sample(boolean on, byte b, char c, long j, float f, double d, Suit s, String t, int[] v) when on -> 1;
            case Sample(boolean on, byte b, char c, long j, float f, double d, Suit s, String t, int[] v) when j > f + d -> 2;
            case Sample(var on, var b, var c, var j, var f, var d, var s, var t, var v) when s == null && t == null -> 3;
            case Pair(Suit s, String t) when s == Suit.HEARTS -> 4;
            case Pair(Suit s, Comparable<?> t) -> 5;
            case Pair(Pair(Long a, Long b), Object c) when Optional.of(a).filter(it -> it < b).isPresent() -> 6;
            default -> value instanceof Pair(Pair(var a, Long b), var c) && b == 1 ? 7 : 0;
        };
    }

    public static void main(String[] args) {
        Object[] values = {null, 500, 50, 5, 2.5, new int[] {4}, new int[0], args, "", "text", List.of(List.of(11)), Suit.CLUBS, Suit.SPADES,
            new Pair<>(new Word("w"), new Word("w")), new Pair<>(new Word("w"), new Word("v")), new Pair<>(1, new Pair<>(0.5, null)), new Pair<>(null, Suit.HEARTS)};
        for (Object value : values) System.out.println(any(value));
        for (Suit suit : new Suit[] {null, Suit.CLUBS, Suit.HEARTS, Suit.SPADES}) System.out.println(suit(suit));
        for (String text : new String[] {"b", "bb", "c", null}) System.out.println(text(text));
        System.out.println(number(2) + number(-2) + number(9) + letter('x') + letter('7') + letter('y'));
        for (Object value : List.of(new Sample(true, (byte) 0, 'c', 0, 0, 0, null, null, null), new Sample(false, (byte) 0, 'c', 2, 0, 1, null, null, null),
                new Sample(false, (byte) 0, 'c', 0, Float.NaN, 0, null, null, null), new Sample(false, (byte) 0, 'c', 0, 0, 0, Suit.CLUBS, "", null),
                new Pair<>(Suit.HEARTS, "t"), new Pair<>(Suit.CLUBS, "t"), new Pair<>(Suit.CLUBS, null), new Pair<>(new Pair<>(1L, 2L), null), new Pair<>(new Pair<>(2L, 1L), 0))) {
            System.out.print(components(value));
        }
        System.out.println();
        try { token(new Word("")); } catch (MatchException e) { System.out.println(e.getCause()); }
        try { token(null); } catch (NullPointerException e) { System.out.println("no case for null"); }
    }
}
