package java.lang;

import java.io.InputStream;
import java.io.Serializable;
import java.lang.annotation.Annotation;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Mirrors;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.net.URL;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import jdk.internal.reflect.ConstantPool;
import sun.reflect.annotation.AnnotationType;
import vm.Alias;
import vm.Builtins;
import vm.Intrinsics;
import vm.Named;
import vm.Needs;
import vm.Patch;
import vm.Resources;
import vm.Unsupported;
import vm.Urls;
import vm.reflect.Classes;
import vm.reflect.Description;

/**
 * Names, kinds and subtyping come from a type's id. Members, annotations and generic types are left to the JDK's own
 * code, whose natives answer from the linker's description of the class.
 */
@Patch("java.lang.Class")
public final class Class<T> implements Serializable, Type {
    // A class's attributes are its key in the high half, and in the low half its modifiers and these.
    private static final int MODIFIERS = 0x761f;
    private static final int RECORD = 0x20;
    private static final int PLATFORM = 0x40;
    private static final int MISSING = 0x80;
    private static final int MEMBER = 0x100;
    private static final int LOCAL = 0x800;
    private static final int ANONYMOUS = MEMBER | LOCAL;
    private static final int LAMBDA = 0x8000;

    private static final int ENUM_MODIFIER = 0x4000;
    private static final int SYNTHETIC_MODIFIER = 0x1000;
    private static final int ANNOTATION_MODIFIER = 0x2000;
    private static final String PRIMITIVE_CODES = "ZBCSIJFDV";

    /** By type id. The slot past the last id holds {@code void}, which is no type to the VM. */
    private static final Class<?>[] ALL = new Class<?>[Builtins.typeCount() + 1];

    /** By key, the id; and by id, the hash code of a class's name. Each is made when it is first needed. */
    private static volatile int[] idsByKey;
    private static volatile int[] nameHashes;

    private final int id;
    private final int attributes;
    private final boolean isPrimitive;
    private volatile Description description;
    private String name;
    private volatile T[] enumConstants;
    private volatile Map<String, T> enumDirectory;
    ClassValue.ClassValueMap classValueMap;

    @Named("<init>")
    private Class(int id) {
        this.id = id;
        attributes = isVoid() ? 0 : Builtins.typeAttributes(id);
        isPrimitive = isVoid() || !Builtins.typeIsSubtype(id, Intrinsics.typeId(Object.class));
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

    public static Class<?> ofKey(int key) {
        int[] ids = idsByKey;
        if (ids == null) {
            ids = new int[16];
            for (int id = 0; id < ALL.length - 1; id++) {
                int attributes = Builtins.typeAttributes(id);
                if (attributes >>> 16 >= ids.length) {
                    ids = java.util.Arrays.copyOf(ids, 2 * (attributes >>> 16));
                }
                if (attributes != 0) {
                    ids[attributes >>> 16] = id;
                }
            }
            idsByKey = ids;
        }
        return of(ids[key]);
    }

    /** The class or interface of this name, or null. */
    public static Class<?> find(String name) {
        int[] hashes = nameHashes;
        if (hashes == null) {
            hashes = new int[ALL.length - 1];
            for (int id = 0; id < hashes.length; id++) {
                hashes[id] = Builtins.typeAttributes(id) == 0 ? 0 : Builtins.typeName(id).hashCode();
            }
            nameHashes = hashes;
        }
        for (int id = 0, hash = name.hashCode(); id < hashes.length; id++) {
            if (hashes[id] == hash && Builtins.typeName(id).equals(name)) {
                return of(id);
            }
        }
        return null;
    }

    /** All lookups by a computed name end here, which is how the linker knows that there are any. */
    static Class<?> named(String name, boolean isOfPlatform) throws ClassNotFoundException {
        Class<?> found = find(name);
        if (found != null && !found.isMissing() && (found.isPlatform() || !isOfPlatform)) {
            return found;
        }
        ClassNotFoundException failure = new ClassNotFoundException(name);
        if (found == null && (name.startsWith("java") || StackTraceElement.isPlatform(name))) {
            failure.addSuppressed(Unsupported.unlinked("The class " + name + ", if the JDK has it,", name));
        }
        throw failure;
    }

    /** What the linker makes of a constant name that no class has. */
    static Class<?> absent(String name) throws ClassNotFoundException {
        throw new ClassNotFoundException(name);
    }

    public static Class<?> forName(String name) throws ClassNotFoundException {
        return forName(name, true, ClassLoader.getSystemClassLoader());
    }

    public static Class<?> forName(String name, boolean initialize, ClassLoader loader) throws ClassNotFoundException {
        if (name.startsWith("[")) {
            int primitive = name.length() == 2 ? PRIMITIVE_CODES.indexOf(name.charAt(1)) : -1;
            return primitive >= 0 && primitive < 8 ? getPrimitiveClass(primitiveNames().get(primitive)).arrayType()
                    : forName(name.startsWith("[L") && name.endsWith(";") ? name.substring(2, name.length() - 1) : name.substring(1), false, loader).arrayType();
        }
        Class<?> found = loader == null ? named(name, true) : loader.loadClass(name);
        if (initialize) {
            Classes.initialize(found.key());
        }
        return found;
    }

    public static Class<?> forName(Module module, String name) {
        try {
            return forName(name, false, module.getClassLoader());
        } catch (ClassNotFoundException absent) {
            return null;
        }
    }

    public int typeId() {
        return id;
    }

    private boolean isVoid() {
        return id == ALL.length - 1;
    }

    private boolean has(int attribute) {
        return (attributes & attribute) != 0;
    }

    private int nesting() {
        return attributes & ANONYMOUS;
    }

    /** The number by which the linker's tables know a class. */
    public int key() {
        return attributes >>> 16;
    }

    public boolean isPlatform() {
        return has(PLATFORM);
    }

    /** Whether it only stands in for a class that signatures name but that is not there. */
    boolean isMissing() {
        return has(MISSING);
    }

    public boolean isExported() {
        return !isPlatform() || Module.BASE.isExported(getPackageName());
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
        if (isAnonymousClass()) {
            return "";
        }
        String full = getName();
        int start = full.lastIndexOf(has(MEMBER | LOCAL) ? '$' : '.') + 1;
        while (isLocalClass() && full.charAt(start) >= '0' && full.charAt(start) <= '9') {
            start++;
        }
        return full.substring(start);
    }

    public String getCanonicalName() {
        if (isArray()) {
            String element = getComponentType().getCanonicalName();
            return element == null ? null : element.concat("[]");
        }
        if (has(LOCAL | LAMBDA)) {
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
        return isPrimitive() ? "java.lang" : getName().substring(0, Math.max(getName().lastIndexOf('.'), 0)).intern();
    }

    public String descriptorString() {
        if (isPrimitive()) {
            return String.valueOf(PRIMITIVE_CODES.charAt(primitiveNames().indexOf(getName())));
        }
        String path = getName().replace('.', '/');
        return isArray() ? path : "L" + path + ";";
    }

    private static List<String> primitiveNames() {
        return List.of("boolean", "byte", "char", "short", "int", "long", "float", "double", "void");
    }

    @Override
    public String toString() {
        return (isInterface() ? "interface " : isPrimitive() ? "" : "class ").concat(getName());
    }

    private String outerName() {
        return getName().substring(0, getName().lastIndexOf('$'));
    }

    public Class<?> getEnclosingClass() {
        if (nesting() == 0) {
            return null;
        }
        if (Needs.members() && description().outer.length > 0) {
            return description().outer[0];
        }
        Class<?> outer = find(outerName());
        if (outer == null) {
            throw Unsupported.unlinked("The class " + outerName(), outerName());
        }
        return outer;
    }

    public Class<?> getDeclaringClass() {
        return isMemberClass() ? getEnclosingClass() : null;
    }

    public int getModifiers() {
        if (isArray() || isPrimitive()) {
            int access = isArray() ? getComponentType().getModifiers() & 7 : Modifier.PUBLIC;
            return access | Modifier.ABSTRACT | Modifier.FINAL;
        }
        return attributes & MODIFIERS;
    }

    public boolean isInterface() {
        return has(Modifier.INTERFACE);
    }

    public boolean isArray() {
        return !isVoid() && Builtins.typeElement(id) >= 0;
    }

    public boolean isPrimitive() {
        return isPrimitive;
    }

    public boolean isEnum() {
        return has(ENUM_MODIFIER) && getSuperclass() == Enum.class;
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
        return nesting() == ANONYMOUS;
    }

    public boolean isLocalClass() {
        return nesting() == LOCAL;
    }

    public boolean isMemberClass() {
        return nesting() == MEMBER;
    }

    @SuppressWarnings("unchecked")
    public Class<? super T> getSuperclass() {
        return isVoid() ? null : (Class<? super T>) ofOrNull(Builtins.typeSuper(id));
    }

    public Class<?>[] getInterfaces() {
        if (isArray()) {
            return new Class<?>[] {Cloneable.class, Serializable.class};
        }
        String keys = isPrimitive() ? "" : Classes.interfaces(key());
        Class<?>[] interfaces = new Class<?>[keys.length()];
        for (int i = 0; i < interfaces.length; i++) {
            interfaces[i] = ofKey(keys.charAt(i));
        }
        return interfaces;
    }

    private Class<?>[] getInterfaces(boolean copies) {
        return getInterfaces();
    }

    public Class<?> getComponentType() {
        return isVoid() ? null : ofOrNull(Builtins.typeElement(id));
    }

    public Class<?> componentType() {
        return getComponentType();
    }

    public Class<?> arrayType() {
        int array = isVoid() ? -1 : Builtins.typeArray(id);
        return array >= 0 ? of(array) : java.lang.reflect.Array.newInstance(this, 0).getClass();
    }

    public boolean isInstance(Object object) {
        return object != null && (Intrinsics.typeOf(object) == id || !isPrimitive && Builtins.typeIsSubtype(Intrinsics.typeOf(object), id));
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
        return !isPlatform() && "true".equals(Builtins.property("vm.assertions"));
    }

    public ClassLoader getClassLoader() {
        if (isArray()) {
            return getComponentType().getClassLoader();
        }
        return isPlatform() || isPrimitive() ? null : ClassLoader.getSystemClassLoader();
    }

    ClassLoader getClassLoader0() {
        return getClassLoader();
    }

    public Module getModule() {
        return getClassLoader() == null ? Module.BASE : Module.UNNAMED;
    }

    public Package getPackage() {
        return isArray() || isPrimitive() ? null : Package.of(this);
    }

    public ProtectionDomain getProtectionDomain() {
        String location = getClassLoader() == null || isArray() ? null : Classes.location(key());
        URL url = location == null ? null : Urls.parse(location.startsWith("jar:") ? location.substring(4, location.length() - 2) : location);
        return new ProtectionDomain(getClassLoader() == null ? null : new CodeSource(url, (java.security.CodeSigner[]) null), null);
    }

    private String resourceName(String name) {
        return name.startsWith("/") ? name.substring(1) : getPackageName().isEmpty() ? name : getPackageName().replace('.', '/') + "/" + name;
    }

    public InputStream getResourceAsStream(String name) {
        return Resources.stream(resourceName(name));
    }

    public URL getResource(String name) {
        return ClassLoader.getSystemResource(resourceName(name));
    }

    public Description description() {
        Description known = description;
        return known != null ? known : (description = new Description(this));
    }

    /** What to add to the message about a member that is not found. */
    public String advice() {
        boolean isHidden = isPlatform() && !description().isPresent();
        return isHidden ? " (the members of this class were not linked: link with --keep '" + getName() + "')" : "";
    }

    @Alias private native String methodToString$original(String name, Class<?>[] parameters);
    private String methodToString(String name, Class<?>[] parameters) { return methodToString$original(name, parameters) + advice(); }

    private Field[] getDeclaredFields0(boolean publicOnly) { return Mirrors.fields(this, publicOnly); }
    private Method[] getDeclaredMethods0(boolean publicOnly) { return Mirrors.methods(this, publicOnly); }
    private Constructor<?>[] getDeclaredConstructors0(boolean publicOnly) { return Mirrors.constructors(this, publicOnly); }
    private RecordComponent[] getRecordComponents0() throws NoSuchMethodException { return Mirrors.components(this); }
    private Class<?>[] getDeclaredClasses0() { return description().inner.clone(); }
    private Class<?>[] getPermittedSubclasses0() { return description().permitted.length == 0 ? null : description().permitted.clone(); }
    private String getGenericSignature0() { return description().self.signature; }
    byte[] getRawAnnotations() { return description().self.annotations; }
    byte[] getRawTypeAnnotations() { return description().self.typeAnnotations; }
    ConstantPool getConstantPool() { return new ConstantPool(description().constants); }
    private Class<?> getDeclaringClass0() { return getDeclaringClass(); }
    private Class<?> getNestHost0() { return nesting() == 0 ? this : getEnclosingClass().getNestHost0(); }
    public Object[] getSigners() { return null; }

    private Object[] getEnclosingMethod0() {
        Description own = description();
        return !has(LOCAL) || own.outer.length == 0 ? null : new Object[] {own.outer[0], own.enclosingName, own.enclosingDescriptor};
    }

    // The JDK's own, declared for the rest of the kernel.
    @Alias public native Field getDeclaredField(String name) throws NoSuchFieldException;
    @Alias public native Field[] getDeclaredFields();
    @Alias public native Method getDeclaredMethod(String name, Class<?>... parameters) throws NoSuchMethodException;
    @Alias public native Method[] getDeclaredMethods();
    @Alias public native Method getMethod(String name, Class<?>... parameters) throws NoSuchMethodException;
    @Alias public native Method[] getMethods();
    @Alias public native Constructor<T> getConstructor(Class<?>... parameters) throws NoSuchMethodException;
    @Alias public native Constructor<T> getDeclaredConstructor(Class<?>... parameters) throws NoSuchMethodException;
    @Alias public native <A extends Annotation> A getAnnotation(Class<A> type);
    @Alias public native Annotation[] getAnnotations();
    @Alias public native Annotation[] getDeclaredAnnotations();
    @Alias native Map<Class<? extends Annotation>, Annotation> getDeclaredAnnotationMap();
    @Alias native AnnotationType getAnnotationType();
    @Alias native boolean casAnnotationType(AnnotationType expected, AnnotationType type);
    @Alias native List<Method> getDeclaredPublicMethods(String name, Class<?>... parameters);
    @Alias static native byte[] getExecutableTypeAnnotationBytes(java.lang.reflect.Executable executable);

    public T[] getEnumConstants() {
        T[] shared = getEnumConstantsShared();
        return shared == null ? null : shared.clone();
    }

    @SuppressWarnings("unchecked")
    T[] getEnumConstantsShared() {
        if (enumConstants == null && isEnum()) {
            enumConstants = (T[]) Classes.enumValues(key());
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
