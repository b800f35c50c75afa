package java.lang.reflect;

import java.util.Objects;
import vm.Builtins;
import vm.Unsupported;

/** Arrays whose type is known only at run time. */
public final class Array {
    private Array() {}

    public static Object newInstance(Class<?> element, int length) {
        if (element.typeId() == Builtins.typeCount()) {
            throw new IllegalArgumentException();
        }
        if (Builtins.typeArray(element.typeId()) < 0) {
            throw Unsupported.missing("The array type " + element.getTypeName() + "[], which the program never names,");
        }
        return Builtins.arrayNew(element.typeId(), length);
    }

    public static Object newInstance(Class<?> element, int... lengths) {
        if (lengths.length == 0) {
            throw new IllegalArgumentException("Empty dimensions array");
        }
        return nested(element, lengths, 0);
    }

    private static Object nested(Class<?> element, int[] lengths, int depth) {
        Class<?> component = element;
        for (int inner = depth + 1; inner < lengths.length; inner++) {
            component = component.arrayType();
        }
        Object array = newInstance(component, lengths[depth]);
        for (int i = 0; depth + 1 < lengths.length && i < lengths[depth]; i++) {
            ((Object[]) array)[i] = nested(element, lengths, depth + 1);
        }
        return array;
    }

    public static int getLength(Object array) {
        int length = Builtins.arrayLength(Objects.requireNonNull(array));
        if (length < 0) {
            throw new IllegalArgumentException("Argument is not an array");
        }
        return length;
    }

    public static Object get(Object array, int index) {
        getLength(array);
        if (array instanceof Object[] values) return values[index];
        if (array instanceof boolean[] values) return values[index];
        if (array instanceof byte[] values) return values[index];
        if (array instanceof char[] values) return values[index];
        if (array instanceof short[] values) return values[index];
        if (array instanceof int[] values) return values[index];
        if (array instanceof long[] values) return values[index];
        if (array instanceof float[] values) return values[index];
        return ((double[]) array)[index];
    }

    public static void set(Object array, int index, Object value) {
        getLength(array);
        if (array instanceof Object[] values) {
            if (value != null && !array.getClass().getComponentType().isInstance(value)) {
                throw new IllegalArgumentException("array element type mismatch");
            }
            values[index] = value;
        } else if (array instanceof boolean[] values) values[index] = asBoolean(value);
        else if (array instanceof byte[] values) values[index] = asByte(value);
        else if (array instanceof char[] values) values[index] = asChar(value);
        else if (array instanceof short[] values) values[index] = asShort(value);
        else if (array instanceof int[] values) values[index] = asInt(value);
        else if (array instanceof long[] values) values[index] = asLong(value);
        else if (array instanceof float[] values) values[index] = asFloat(value);
        else ((double[]) array)[index] = asDouble(value);
    }

    public static boolean getBoolean(Object array, int index) { return asBoolean(get(array, index)); }
    public static byte getByte(Object array, int index) { return asByte(get(array, index)); }
    public static char getChar(Object array, int index) { return asChar(get(array, index)); }
    public static short getShort(Object array, int index) { return asShort(get(array, index)); }
    public static int getInt(Object array, int index) { return asInt(get(array, index)); }
    public static long getLong(Object array, int index) { return asLong(get(array, index)); }
    public static float getFloat(Object array, int index) { return asFloat(get(array, index)); }
    public static double getDouble(Object array, int index) { return asDouble(get(array, index)); }

    public static void setBoolean(Object array, int index, boolean value) { set(array, index, value); }
    public static void setByte(Object array, int index, byte value) { set(array, index, value); }
    public static void setChar(Object array, int index, char value) { set(array, index, value); }
    public static void setShort(Object array, int index, short value) { set(array, index, value); }
    public static void setInt(Object array, int index, int value) { set(array, index, value); }
    public static void setLong(Object array, int index, long value) { set(array, index, value); }
    public static void setFloat(Object array, int index, float value) { set(array, index, value); }
    public static void setDouble(Object array, int index, double value) { set(array, index, value); }

    // Unboxing with Java's widening conversions.

    private static boolean asBoolean(Object value) { return exactly(Boolean.class, value); }
    private static byte asByte(Object value) { return exactly(Byte.class, value); }
    private static char asChar(Object value) { return exactly(Character.class, value); }
    private static short asShort(Object value) { return value instanceof Short same ? same : asByte(value); }
    private static long asLong(Object value) { return value instanceof Long same ? same : asInt(value); }
    private static float asFloat(Object value) { return value instanceof Float same ? same : asLong(value); }

    private static int asInt(Object value) {
        return value instanceof Integer same ? same : value instanceof Character unit ? (int) unit : asShort(value);
    }

    private static double asDouble(Object value) {
        return value instanceof Double || value instanceof Float ? ((Number) value).doubleValue() : asLong(value);
    }

    private static <T> T exactly(Class<T> box, Object value) {
        if (!box.isInstance(value)) {
            throw new IllegalArgumentException("argument type mismatch");
        }
        return box.cast(value);
    }
}
