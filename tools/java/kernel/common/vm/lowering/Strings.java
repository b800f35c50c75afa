package vm.lowering;

import vm.Hidden;

/** The operands of string concatenation. */
final class Strings {
    private Strings() {}

    @Hidden
    static String of(String text) {
        return text == null ? "null" : text;
    }

    @Hidden
    static String of(Object object) {
        return object == null ? "null" : of(object.toString());
    }
}
