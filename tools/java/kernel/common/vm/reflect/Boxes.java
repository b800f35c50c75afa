package vm.reflect;

import vm.lowering.Places;

/** Java's conversions between boxed primitives. */
public final class Boxes {
    /** Each widens to those after it, but for {@code char}, which is like {@code short} and to which nothing widens. */
    private static final Class<?>[] PRIMITIVES = {byte.class, short.class, int.class, long.class, float.class, double.class, char.class, boolean.class, void.class};
    private static final Class<?>[] WRAPPERS = {Byte.class, Short.class, Integer.class, Long.class, Float.class, Double.class, Character.class, Boolean.class, Void.class};
    private static final int SHORT = 1;
    private static final int DOUBLE = 5;
    private static final int CHAR = 6;

    private Boxes() {}

    private static int indexOf(Class<?>[] types, Class<?> type) {
        int index = types.length - 1;
        while (index >= 0 && types[index] != type) {
            index--;
        }
        return index;
    }

    public static Class<?> wrap(Class<?> type) {
        return type.isPrimitive() ? WRAPPERS[indexOf(PRIMITIVES, type)] : type;
    }

    public static Class<?> unwrap(Class<?> type) {
        int index = indexOf(WRAPPERS, type);
        return index < 0 ? type : PRIMITIVES[index];
    }

    /** Whether one primitive type is another or widens to it. */
    public static boolean widens(Class<?> from, Class<?> to) {
        if (from == to) {
            return from.isPrimitive();
        }
        int source = indexOf(PRIMITIVES, from);
        int target = indexOf(PRIMITIVES, to);
        return source >= 0 && target <= DOUBLE && (source == CHAR ? SHORT : source) < target;
    }

    public static boolean fits(Object value, Class<?> type) {
        return type.isPrimitive() ? value != null && widens(unwrap(value.getClass()), type) : value == null || type.isInstance(value);
    }

    /** A boxed primitive as a cast would convert it. For a reference type, the value itself. */
    public static Object cast(Object value, Class<?> type) {
        if (!type.isPrimitive() || value.getClass() == wrap(type)) {
            return value;
        }
        Object number = value instanceof Boolean flag ? (Object) (flag ? 1 : 0) : value;
        return type == boolean.class ? (Object) ((Places.unbox(long.class, number) & 1) != 0)
                : type == int.class && number instanceof Number wide ? (Object) wide.intValue()
                : Places.box(type, Places.unbox(type, number));
    }

    public static Object zero(Class<?> type) {
        return type.isPrimitive() && type != void.class ? Places.box(type, 0) : null;
    }
}
