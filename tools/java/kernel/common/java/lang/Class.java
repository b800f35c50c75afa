package java.lang;

import java.io.Serializable;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import vm.Builtins;
import vm.Intrinsics;
import vm.Unsupported;

/** What can be known of a type from its id: names, kinds and subtyping, but no members. */
public final class Class<T> implements Serializable, Type {
    // The linker's attribute bits, above the Java modifiers.
    private static final int ENUM = 1 << 16;
    private static final int RECORD = 1 << 17;
    private static final int ANONYMOUS = 1 << 18;
    private static final int LOCAL = 1 << 19;
    private static final int MEMBER = 1 << 20;
    private static final int LIBRARY = 1 << 21;
    private static final int LAMBDA = 1 << 22;

    private static final int SYNTHETIC_MODIFIER = 0x1000;
    private static final int ANNOTATION_MODIFIER = 0x2000;
    private static final String PRIMITIVE_CODES = "ZBCSIJFDV";

    /** By type id. The slot past the last id holds {@code void}, which is no type to the VM. */
    private static final Class<?>[] ALL = new Class<?>[Builtins.typeCount() + 1];

    private final int id;
    private String name;
    private volatile T[] enumConstants;
    private volatile Map<String, T> enumDirectory;
    ClassValue.ClassValueMap classValueMap;

    private Class(int id) {
        this.id = id;
    }

    public static Class<?> of(int id) {
        Class<?> known = ALL[id];
        return known != null ? known : create(id);
    }

    private static Class<?> create(int id) {
        synchronized (ALL) {
            if (ALL[id] == null) {
                Class<?> created = new Class<>(id);
                Intrinsics.releaseFence();
                ALL[id] = created;
            }
            return ALL[id];
        }
    }

    private static Class<?> ofOrNull(int id) {
        return id < 0 ? null : of(id);
    }

    @SuppressWarnings("unchecked")
    static <T> Class<T> getPrimitiveClass(String name) {
        Class<?> array = switch (name.charAt(0)) {
            case 'b' -> name.length() == 4 ? byte[].class : boolean[].class;
            case 'c' -> char[].class;
            case 's' -> short[].class;
            case 'i' -> int[].class;
            case 'l' -> long[].class;
            case 'f' -> float[].class;
            case 'd' -> double[].class;
            default -> null;
        };
        return (Class<T>) (array == null ? of(ALL.length - 1) : array.getComponentType());
    }

    private static Class<?> find(String name) {
        for (int id = 0; id < ALL.length - 1; id++) {
            if (Builtins.typeName(id).equals(name)) {
                return of(id);
            }
        }
        return null;
    }

    /** Finds only what was linked, and leaves initialising it to its first use. */
    public static Class<?> forName(String name) throws ClassNotFoundException {
        Class<?> found = find(name);
        if (found == null || found.isPrimitive()) {
            throw new ClassNotFoundException(name);
        }
        return found;
    }

    public static Class<?> forName(String name, boolean initialize, ClassLoader loader) throws ClassNotFoundException {
        return forName(name);
    }

    public int typeId() {
        return id;
    }

    private boolean isVoid() {
        return id == ALL.length - 1;
    }

    private boolean has(int attribute) {
        return !isVoid() && (Builtins.typeAttributes(id) & attribute) != 0;
    }

    boolean isLibrary() {
        return has(LIBRARY);
    }

    public String getName() {
        if (name == null) {
            name = isVoid() ? "void" : Builtins.typeName(id);
        }
        return name;
    }

    @Override
    public String getTypeName() {
        return isArray() ? getComponentType().getTypeName().concat("[]") : getName();
    }

    public String getSimpleName() {
        if (isArray()) {
            return getComponentType().getSimpleName().concat("[]");
        }
        if (has(ANONYMOUS)) {
            return "";
        }
        String full = getName();
        int start = full.lastIndexOf(has(MEMBER | LOCAL) ? '$' : '.') + 1;
        while (has(LOCAL) && full.charAt(start) >= '0' && full.charAt(start) <= '9') {
            start++;
        }
        return full.substring(start);
    }

    public String getCanonicalName() {
        if (isArray()) {
            String element = getComponentType().getCanonicalName();
            return element == null ? null : element.concat("[]");
        }
        if (has(ANONYMOUS | LOCAL | LAMBDA)) {
            return null;
        }
        if (!has(MEMBER)) {
            return getName();
        }
        Class<?> outer = find(outerName());
        String prefix = outer == null ? outerName().replace('$', '.') : outer.getCanonicalName();
        return prefix == null ? null : prefix + "." + getSimpleName();
    }

    public String getPackageName() {
        if (isArray()) {
            return getComponentType().getPackageName();
        }
        return isPrimitive() ? "java.lang" : getName().substring(0, Math.max(getName().lastIndexOf('.'), 0));
    }

    public String descriptorString() {
        if (isPrimitive()) {
            return String.valueOf(PRIMITIVE_CODES.charAt(primitiveIndex()));
        }
        String path = getName().replace('.', '/');
        return isArray() ? path : "L" + path + ";";
    }

    private int primitiveIndex() {
        return List.of("boolean", "byte", "char", "short", "int", "long", "float", "double", "void").indexOf(getName());
    }

    @Override
    public String toString() {
        return (isInterface() ? "interface " : isPrimitive() ? "" : "class ").concat(getName());
    }

    private String outerName() {
        return getName().substring(0, getName().lastIndexOf('$'));
    }

    public Class<?> getEnclosingClass() {
        if (!has(ANONYMOUS | LOCAL | MEMBER)) {
            return null;
        }
        Class<?> outer = find(outerName());
        if (outer == null) {
            throw Unsupported.missing("The unused class " + outerName());
        }
        return outer;
    }

    public Class<?> getDeclaringClass() {
        return has(MEMBER) ? getEnclosingClass() : null;
    }

    public int getModifiers() {
        if (isArray() || isPrimitive()) {
            int access = isArray() ? getComponentType().getModifiers() & 7 : Modifier.PUBLIC;
            return access | Modifier.ABSTRACT | Modifier.FINAL;
        }
        return Builtins.typeAttributes(id) & 0xffff & ~Modifier.SYNCHRONIZED;
    }

    public boolean isInterface() {
        return has(Modifier.INTERFACE);
    }

    public boolean isArray() {
        return !isVoid() && Builtins.typeElement(id) >= 0;
    }

    public boolean isPrimitive() {
        return isVoid() || !Builtins.typeIsSubtype(id, Intrinsics.typeId(Object.class));
    }

    public boolean isEnum() {
        return has(ENUM) && getSuperclass() == Enum.class;
    }

    public boolean isRecord() {
        return has(RECORD);
    }

    public boolean isAnnotation() {
        return has(ANNOTATION_MODIFIER);
    }

    public boolean isSynthetic() {
        return has(SYNTHETIC_MODIFIER | LAMBDA);
    }

    public boolean isHidden() {
        return has(LAMBDA);
    }

    public boolean isAnonymousClass() {
        return has(ANONYMOUS);
    }

    public boolean isLocalClass() {
        return has(LOCAL);
    }

    public boolean isMemberClass() {
        return has(MEMBER);
    }

    @SuppressWarnings("unchecked")
    public Class<? super T> getSuperclass() {
        return isVoid() ? null : (Class<? super T>) ofOrNull(Builtins.typeSuper(id));
    }

    public Class<?>[] getInterfaces() {
        if (isArray()) {
            return new Class<?>[] {Cloneable.class, Serializable.class};
        }
        int[] ids = isVoid() ? null : Intrinsics.interfaces(id);
        Class<?>[] interfaces = new Class<?>[ids == null ? 0 : ids.length];
        for (int i = 0; i < interfaces.length; i++) {
            interfaces[i] = of(ids[i]);
        }
        return interfaces;
    }

    public Class<?> getComponentType() {
        return isVoid() ? null : ofOrNull(Builtins.typeElement(id));
    }

    public Class<?> componentType() {
        return getComponentType();
    }

    public Class<?> arrayType() {
        return java.lang.reflect.Array.newInstance(this, 0).getClass();
    }

    public boolean isInstance(Object object) {
        return object != null && !isVoid() && Builtins.typeIsSubtype(Intrinsics.typeOf(object), id);
    }

    public boolean isAssignableFrom(Class<?> other) {
        return other == this || !other.isVoid() && !isVoid() && Builtins.typeIsSubtype(other.id, id);
    }

    @SuppressWarnings("unchecked")
    public T cast(Object object) {
        if (object != null && !isInstance(object)) {
            throw new ClassCastException("Cannot cast " + object.getClass().getName() + " to " + getName());
        }
        return (T) object;
    }

    @SuppressWarnings("unchecked")
    public <U> Class<? extends U> asSubclass(Class<U> parent) {
        if (!parent.isAssignableFrom(this)) {
            throw new ClassCastException(toString());
        }
        return (Class<? extends U>) this;
    }

    public boolean desiredAssertionStatus() {
        return !isLibrary() && "true".equals(Builtins.property("vm.assertions"));
    }

    public ClassLoader getClassLoader() {
        if (isArray()) {
            return getComponentType().getClassLoader();
        }
        return isLibrary() || isPrimitive() ? null : ClassLoader.getSystemClassLoader();
    }

    ClassLoader getClassLoader0() {
        return getClassLoader();
    }

    /** The linker answers for a constant name, and only other calls come here. */
    public java.io.InputStream getResourceAsStream(String name) {
        throw Unsupported.missing("The resource " + name + ", whose name is not a constant,");
    }

    public T[] getEnumConstants() {
        T[] shared = getEnumConstantsShared();
        return shared == null ? null : shared.clone();
    }

    @SuppressWarnings("unchecked")
    T[] getEnumConstantsShared() {
        if (enumConstants == null && isEnum()) {
            enumConstants = (T[]) Intrinsics.enumValues(id);
        }
        return enumConstants;
    }

    Map<String, T> enumConstantDirectory() {
        if (enumDirectory == null) {
            T[] constants = getEnumConstantsShared();
            if (constants == null) {
                throw new IllegalArgumentException(getName() + " is not an enum class");
            }
            Map<String, T> byName = new HashMap<>();
            for (T constant : constants) {
                byName.put(((Enum<?>) constant).name(), constant);
            }
            enumDirectory = byName;
        }
        return enumDirectory;
    }
}
