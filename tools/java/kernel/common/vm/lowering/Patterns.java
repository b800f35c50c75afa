package vm.lowering;

/** Tests against the constant labels of a pattern switch. */
final class Patterns {
    private Patterns() {}

    static boolean isNumber(Object selector, int label) {
        return selector instanceof Number number ? number.intValue() == label : selector instanceof Character c && c == label;
    }

    static boolean isConstant(Object selector, boolean isOfEnum, String name) {
        return isOfEnum && ((Enum<?>) selector).name().equals(name);
    }
}
