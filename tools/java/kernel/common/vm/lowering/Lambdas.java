package vm.lowering;

import java.lang.invoke.SerializedLambda;
import java.util.List;
import vm.Text;

/** What a serialisable lambda is written as. */
final class Lambdas {
    private Lambdas() {}

    /** The description has the other arguments of the constructor, in order, each ended by U+0000. */
    static Object serialized(Class<?> host, String description, Object[] captured) {
        List<String> parts = Text.split(description, '\0');
        return new SerializedLambda(host, parts.get(0), parts.get(1), parts.get(2), Integer.parseInt(parts.get(3)),
                parts.get(4), parts.get(5), parts.get(6), parts.get(7), captured);
    }
}
