// Serialisable lambdas, a program's own and the JDK's.
import java.io.*;
import java.lang.invoke.SerializedLambda;
import java.util.*;
import java.util.function.*;

public class SerialLambdas {
    interface Rule<T, R> extends Function<T, R>, Serializable {}

    @SuppressWarnings("unchecked")
    static <T> T copy(T value) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(value);
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] arguments) throws Exception {
        long factor = 3L + arguments.length;
        String unit = "kg" + arguments.length;
        Rule<Integer, String> scale = amount -> amount * factor + unit;
        Rule<String, Integer> length = String::length;
        Rule<String, StringBuilder> builder = StringBuilder::new;
        Rule<List<?>, Integer> size = List::size;
        System.out.println(copy(scale).apply(2) + " " + copy(length).apply("four") + " " + copy(builder).apply("ab").reverse() + " " + copy(size).apply(List.of(1)));

        TreeSet<String> words = new TreeSet<>(Comparator.comparing(length).thenComparing(Comparator.<String>naturalOrder()));
        words.addAll(List.of("ccc", "b", "aa", "a"));
        System.out.println(copy(words));

        var replace = length.getClass().getDeclaredMethod("writeReplace");
        replace.setAccessible(true);
        System.out.println(((SerializedLambda) replace.invoke(length)).getImplMethodName());
        try {
            copy((Runnable) () -> {});
        } catch (NotSerializableException refused) {
            System.out.println("not serialisable");
        }
    }
}
