package java.lang.reflect;

import vm.lowering.Fields;
import vm.lowering.Places;

/** A field that the program names with constants, as in {@code Node.class.getDeclaredField("next")}. */
public final class Field {
    private final int token;
    private final Class<?> holder;
    private final String name;
    private final Class<?> type;
    private final int modifiers;

    private Field(int token, Class<?> holder, String name, Class<?> type, int modifiers) {
        this.token = token;
        this.holder = holder;
        this.name = name;
        this.type = type;
        this.modifiers = modifiers;
    }

    static Field of(int token, Class<?> holder, String name, Class<?> type, int modifiers) {
        return new Field(token, holder, name, type, modifiers);
    }

    static Field absent(String name) throws NoSuchFieldException {
        throw new NoSuchFieldException(name);
    }

    /** What stands for this field's offset. */
    public int token() { return token; }

    public Class<?> getDeclaringClass() { return holder; }
    public String getName() { return name; }
    public Class<?> getType() { return type; }
    public int getModifiers() { return modifiers; }

    /** Every field is accessible. */
    public void setAccessible(boolean accessible) {}

    public Object get(Object object) {
        return type.isPrimitive() ? Places.box(type, Fields.loadBits(object, token)) : Fields.load(object, token);
    }

    public void set(Object object, Object value) {
        if (type.isPrimitive()) {
            Fields.storeBits(object, token, Places.unbox(type, value));
        } else {
            Fields.store(object, token, value);
        }
    }

    public boolean getBoolean(Object object) { return (Boolean) get(object); }
    public int getInt(Object object) { return (int) Places.unbox(int.class, get(object)); }
    public long getLong(Object object) { return Places.unbox(long.class, get(object)); }
    public double getDouble(Object object) { return Double.longBitsToDouble(Places.unbox(double.class, get(object))); }

    public void setBoolean(Object object, boolean value) { set(object, value); }
    public void setInt(Object object, int value) { set(object, value); }
    public void setLong(Object object, long value) { set(object, value); }
    public void setDouble(Object object, double value) { set(object, value); }
}
