package java.lang.reflect;

import java.util.ArrayList;
import java.util.List;
import jdk.internal.reflect.Reflection;
import vm.Alias;
import vm.Hidden;
import vm.Intrinsics;
import vm.Named;
import vm.Needs;
import vm.Patch;
import vm.Unsupported;
import vm.lowering.Fields;
import vm.lowering.Places;
import vm.reflect.Boxes;
import vm.reflect.Classes;
import vm.reflect.Description;
import vm.reflect.Description.Item;
import vm.reflect.Members;

/** The JDK's own fields, methods and constructors, made from descriptions. The slot of each is its token. */
public final class Mirrors {
    /** The token of every proxy class's constructor. */
    private static final int OF_PROXY = -1;
    private static final Object[] NO_ARGUMENTS = {};

    private Mirrors() {}

    private static boolean isWanted(Item member, boolean publicOnly) {
        return !publicOnly || Modifier.isPublic(member.modifiers);
    }

    public static Field[] fields(Class<?> holder, boolean publicOnly) {
        List<Field> fields = new ArrayList<>();
        for (Item it : holder.description().fields) {
            if (isWanted(it, publicOnly)) {
                fields.add(new Field(holder, it.name, it.type, it.modifiers, isTrusted(holder, it.modifiers), it.token, it.signature, it.annotations));
            }
        }
        return fields.toArray(new Field[0]);
    }

    private static boolean isTrusted(Class<?> holder, int modifiers) {
        return Modifier.isFinal(modifiers) && (Modifier.isStatic(modifiers) || holder.isRecord());
    }

    public static Method[] methods(Class<?> holder, boolean publicOnly) {
        List<Method> methods = new ArrayList<>();
        for (Item it : holder.description().methods) {
            if (isWanted(it, publicOnly) && !it.name.equals("<init>")) {
                methods.add(method(holder, it));
            }
        }
        return methods.toArray(new Method[0]);
    }

    static Method method(Class<?> holder, Item it) {
        return new Method(holder, it.name, it.parameters, it.type, it.exceptions, it.modifiers, it.token, it.signature,
                it.annotations, it.parameterAnnotations, it.defaultValue);
    }

    public static Constructor<?>[] constructors(Class<?> holder, boolean publicOnly) {
        List<Constructor<?>> constructors = new ArrayList<>();
        if (Proxy.isProxyClass(holder)) {
            constructors.add(new Constructor<>(holder, new Class<?>[] {InvocationHandler.class}, new Class<?>[0], Modifier.PUBLIC, OF_PROXY, null, null, null));
        }
        for (Item it : holder.description().methods) {
            if (isWanted(it, publicOnly) && it.name.equals("<init>")) {
                constructors.add(new Constructor<>(holder, it.parameters, it.exceptions, it.modifiers, it.token, it.signature,
                        it.annotations, it.parameterAnnotations));
            }
        }
        return constructors.toArray(new Constructor<?>[0]);
    }

    public static RecordComponent[] components(Class<?> holder) throws NoSuchMethodException {
        List<RecordComponent> components = new ArrayList<>();
        for (Item it : holder.description().components) {
            components.add((RecordComponent) (Object) new Component(holder, it, holder.getDeclaredMethod(it.name)));
        }
        return components.toArray(new RecordComponent[0]);
    }

    public static int token(Member member) {
        return member instanceof Field ? ((FieldPatch) (Object) member).slot
                : member instanceof Method ? ((MethodPatch) (Object) member).slot : ((ConstructorPatch) (Object) member).slot;
    }

    @Hidden
    public static Error unlinked(Class<?> holder, String name) {
        return Unsupported.unlinked(holder.getName() + "." + name, holder.getName());
    }

    /** These three check nothing, and pass on whatever is thrown. */
    @Hidden
    public static Object invoke(Method method, Object receiver, Object[] arguments) throws Throwable {
        return linked(method, Members.invoke(token(method), receiver, arguments));
    }

    @Hidden
    public static Object invokeDefault(Method method, Object receiver, Object[] arguments) throws Throwable {
        return linked(method, Members.invokeDefault(token(method), receiver, arguments));
    }

    @Hidden
    public static Object construct(Constructor<?> constructor, Object fresh, Object[] arguments) throws Throwable {
        linked(constructor, Members.construct(token(constructor), fresh, arguments));
        return fresh;
    }

    @Hidden
    private static Object linked(Executable called, Object result) {
        if (result == Members.ABSENT) {
            throw unlinked(called.getDeclaringClass(), called instanceof Method ? called.getName() : "<init>");
        }
        return result;
    }

    public static Object allocate(Class<?> type) throws InstantiationException {
        if (Modifier.isAbstract(type.getModifiers())) {
            throw new InstantiationException(type.getName());
        }
        Object fresh = Classes.allocate(type.key());
        if (fresh == null) {
            throw unlinked(type, "<init>");
        }
        return fresh;
    }

    public static Object read(Field field, Object holder) {
        try {
            return field.getType().isPrimitive() ? Places.box(field.getType(), Fields.loadBits(holder, token(field))) : Fields.load(holder, token(field));
        } catch (Fields.Unknown absent) {
            throw unlinked(field.getDeclaringClass(), field.getName());
        }
    }

    public static void write(Field field, Object holder, Object value) {
        try {
            if (field.getType().isPrimitive()) {
                Fields.storeBits(holder, token(field), Places.unbox(field.getType(), value));
            } else {
                Fields.store(holder, token(field), value);
            }
        } catch (Fields.Unknown absent) {
            throw unlinked(field.getDeclaringClass(), field.getName());
        }
    }

    /** The caller is only looked for if it matters. */
    static void checkAccess(boolean isOverridden, Class<?> holder, int modifiers) throws IllegalAccessException {
        if (!isOverridden && !Reflection.verifyPublicMemberAccess(holder, modifiers)) {
            Reflection.ensureMemberAccess(Reflection.caller(0), holder, null, modifiers);
        }
    }

    /** The arguments of a call, each boxed as its parameter's own type. */
    static Object[] converted(Object[] given, Class<?>[] parameters) {
        Object[] arguments = given == null ? NO_ARGUMENTS : given.clone();
        if (arguments.length != parameters.length) {
            String counts = Intrinsics.featureVersion() < 18 ? "" : ": " + arguments.length + " expected: " + parameters.length;
            throw new IllegalArgumentException("wrong number of arguments" + counts);
        }
        for (int i = 0; i < arguments.length; i++) {
            if (!Boxes.fits(arguments[i], parameters[i])) {
                throw new IllegalArgumentException("argument type mismatch");
            }
            Object widened = Boxes.cast(arguments[i], parameters[i]);
            if (widened != arguments[i]) {
                arguments = java.util.Arrays.copyOf(arguments, arguments.length, Object[].class);
                arguments[i] = widened;
            }
        }
        return arguments;
    }

    @Patch("java.lang.reflect.AccessibleObject")
    static class Accessible {
        @Alias boolean override;

        @Named("<clinit>")
        static void initialize() {}

        /** Of the JDK, only what is public and {@code sun.misc} can be opened. */
        private boolean checkCanSetAccessible(Class<?> caller, Class<?> holder, boolean throwsIfDenied) {
            if (!holder.isPlatform() || caller.isPlatform() || holder.getModule().isOpen(holder.getPackageName())) {
                return true;
            }
            int modifiers = ((Member) this).getModifiers();
            boolean isInherited = Modifier.isProtected(modifiers) && Modifier.isStatic(modifiers) && holder.isAssignableFrom(caller);
            if (Reflection.verifyPublicMemberAccess(holder, isInherited ? Modifier.PUBLIC : modifiers)) {
                return true;
            }
            if (throwsIfDenied) {
                throw new InaccessibleObjectException("Unable to make " + ((Object) this instanceof Field ? "field " : "") + this + " accessible: "
                        + holder.getModule() + " does not \"opens " + holder.getPackageName() + "\" to " + caller.getModule());
            }
            return false;
        }

        final boolean verifyAccess(Class<?> caller, Class<?> holder, Class<?> target, int modifiers) {
            return Reflection.verifyMemberAccess(caller, holder, target, modifiers);
        }
    }

    @Patch("java.lang.reflect.Executable")
    static class Callable extends Accessible {
        private Item item() {
            Member self = (Member) this;
            return Description.find(self.getDeclaringClass().description().methods, token(self));
        }

        byte[] getTypeAnnotationBytes0() {
            return item().typeAnnotations;
        }

        private Parameter[] getParameters0() {
            Item item = item();
            Parameter[] parameters = item.parameterNames == null ? null : new Parameter[item.parameterNames.length];
            for (int i = 0; parameters != null && i < parameters.length; i++) {
                parameters[i] = new Parameter(item.parameterNames[i], item.parameterModifiers[i], (Executable) (Object) this, i);
            }
            return parameters;
        }
    }

    @Patch("java.lang.reflect.Method")
    static final class MethodPatch extends Callable {
        @Alias Class<?> clazz;
        @Alias Class<?>[] parameterTypes;
        @Alias int modifiers;
        @Alias int slot;

        public Object invoke(Object receiver, Object... given) throws IllegalAccessException, InvocationTargetException {
            checkAccess(override, clazz, modifiers);
            if (Modifier.isStatic(modifiers)) {
                Classes.initialize(clazz.key());
            } else if (!clazz.isAssignableFrom(receiver.getClass())) {
                throw new IllegalArgumentException(Intrinsics.featureVersion() < 22 ? "object is not an instance of declaring class"
                        : "object of type " + receiver.getClass().getName() + " is not an instance of " + clazz.getName());
            }
            Object[] arguments = converted(given, parameterTypes);
            Object result;
            try {
                result = Members.invoke(slot, receiver, arguments);
            } catch (Throwable thrown) {
                throw new InvocationTargetException(thrown);
            }
            return linked((Executable) (Object) this, result);
        }
    }

    @Patch("java.lang.reflect.Constructor")
    public static final class ConstructorPatch extends Callable {
        @Alias Class<?> clazz;
        @Alias Class<?>[] parameterTypes;
        @Alias int modifiers;
        @Alias int slot;
        /** For serialisation: the subclass that is allocated in place of the constructor's own. */
        private Class<?> subclass;

        public Object newInstance(Object... given) throws ReflectiveOperationException {
            return newInstanceWithCaller(given, true, null);
        }

        Object newInstanceWithCaller(Object[] given, boolean checks, Class<?> caller) throws ReflectiveOperationException {
            checkAccess(override || !checks, clazz, modifiers);
            if (Enum.class.isAssignableFrom(clazz)) {
                throw new IllegalArgumentException("Cannot reflectively create enum objects");
            }
            Object[] arguments = converted(given, parameterTypes);
            if (Needs.proxies() && slot == OF_PROXY) {
                return Proxy.newProxyInstance(null, clazz.getInterfaces(), (InvocationHandler) arguments[0]);
            }
            Object fresh = allocate(subclass != null ? subclass : clazz);
            Object result;
            try {
                result = Members.construct(slot, fresh, arguments);
            } catch (Throwable thrown) {
                throw new InvocationTargetException(thrown);
            }
            linked((Executable) (Object) this, result);
            return fresh;
        }
    }

    @Patch("java.lang.reflect.Field")
    static final class FieldPatch extends Accessible {
        @Alias Class<?> clazz;
        @Alias String name;
        @Alias Class<?> type;
        @Alias int modifiers;
        @Alias int slot;
        @Alias boolean trustedFinal;

        /** What the linker makes of {@code getDeclaredField} with constants, which needs no description. */
        static Field of(int token, Class<?> holder, String name, Class<?> type, int modifiers) throws NoSuchFieldException {
            if (Needs.members() && !holder.isPlatform()) {
                return holder.getDeclaredField(name);
            }
            return new Field(holder, name, type, modifiers, isTrusted(holder, modifiers), token, null, null);
        }

        static Field absent(String name) throws NoSuchFieldException {
            throw new NoSuchFieldException(name);
        }

        private byte[] getTypeAnnotationBytes0() {
            return Description.find(clazz.description().fields, slot).typeAnnotations;
        }

        private String refusal(Object value) {
            return "Can not set " + (Modifier.isStatic(modifiers) ? "static " : "") + (Modifier.isFinal(modifiers) ? "final " : "")
                    + type.getName() + " field " + clazz.getName() + "." + name + " to " + (value == null ? "null value" : value.getClass().getName());
        }

        private Field checked(Object holder) throws IllegalAccessException {
            Mirrors.checkAccess(override, clazz, modifiers);
            if (!Modifier.isStatic(modifiers) && !clazz.isAssignableFrom(holder.getClass())) {
                throw new IllegalArgumentException(refusal(holder));
            }
            return (Field) (Object) this;
        }

        public Object get(Object holder) throws IllegalAccessException {
            return read(checked(holder), holder);
        }

        public void set(Object holder, Object value) throws IllegalAccessException {
            Field field = checked(holder);
            if (trustedFinal || Modifier.isFinal(modifiers) && !override) {
                throw new IllegalAccessException(refusal(value));
            }
            if (!Boxes.fits(value, type)) {
                throw new IllegalArgumentException(refusal(value));
            }
            write(field, holder, value);
        }

        private Object widened(Object holder, Class<?> wanted) throws IllegalAccessException {
            if (!Boxes.widens(type, wanted)) {
                throw new IllegalArgumentException("Attempt to get " + type.getName() + " field \"" + clazz.getName() + "." + name
                        + "\" with illegal data type conversion to " + wanted.getName());
            }
            return Boxes.cast(get(holder), wanted);
        }

        private void setPrimitive(Object holder, Object value) throws IllegalAccessException {
            if (!type.isPrimitive()) {
                throw new IllegalArgumentException(refusal(value));
            }
            set(holder, value);
        }

        public boolean getBoolean(Object holder) throws IllegalAccessException { return (Boolean) widened(holder, boolean.class); }
        public byte getByte(Object holder) throws IllegalAccessException { return (Byte) widened(holder, byte.class); }
        public char getChar(Object holder) throws IllegalAccessException { return (Character) widened(holder, char.class); }
        public short getShort(Object holder) throws IllegalAccessException { return (Short) widened(holder, short.class); }
        public int getInt(Object holder) throws IllegalAccessException { return (Integer) widened(holder, int.class); }
        public long getLong(Object holder) throws IllegalAccessException { return (Long) widened(holder, long.class); }
        public float getFloat(Object holder) throws IllegalAccessException { return (Float) widened(holder, float.class); }
        public double getDouble(Object holder) throws IllegalAccessException { return (Double) widened(holder, double.class); }

        public void setBoolean(Object holder, boolean value) throws IllegalAccessException { setPrimitive(holder, value); }
        public void setByte(Object holder, byte value) throws IllegalAccessException { setPrimitive(holder, value); }
        public void setChar(Object holder, char value) throws IllegalAccessException { setPrimitive(holder, value); }
        public void setShort(Object holder, short value) throws IllegalAccessException { setPrimitive(holder, value); }
        public void setInt(Object holder, int value) throws IllegalAccessException { setPrimitive(holder, value); }
        public void setLong(Object holder, long value) throws IllegalAccessException { setPrimitive(holder, value); }
        public void setFloat(Object holder, float value) throws IllegalAccessException { setPrimitive(holder, value); }
        public void setDouble(Object holder, double value) throws IllegalAccessException { setPrimitive(holder, value); }
    }

    @Patch("java.lang.reflect.RecordComponent")
    static final class Component {
        @Alias private Class<?> clazz, type;
        @Alias private String name, signature;
        @Alias private Method accessor;
        @Alias private byte[] annotations, typeAnnotations;

        @Named("<init>")
        Component(Class<?> holder, Item item, Method accessor) {
            this.clazz = holder;
            this.name = item.name;
            this.type = item.type;
            this.accessor = accessor;
            this.signature = item.signature;
            this.annotations = item.annotations;
            this.typeAnnotations = item.typeAnnotations;
        }
    }

    /** A signature may name a class that is left out, which a loader would not find. */
    @Patch("sun.reflect.generics.factory.CoreReflectionFactory")
    static final class Signatures {
        public Type makeNamedType(String name) {
            Class<?> type = Class.find(name);
            if (type == null) {
                throw new TypeNotPresentException(name, null);
            }
            return type;
        }
    }

    @Patch("jdk.internal.access.SharedSecrets")
    static final class Secrets {
        public static jdk.internal.access.JavaLangReflectAccess getJavaLangReflectAccess() {
            return new ReflectAccess();
        }
    }

    @Patch("jdk.internal.reflect.ReflectionFactory")
    static final class Factory {
        private Constructor<?> generateConstructor(Class<?> subclass, Constructor<?> called) {
            Constructor<?> own = new Constructor<>(called.getDeclaringClass(), called.getParameterTypes(), called.getExceptionTypes(),
                    called.getModifiers(), token(called), null, null, null);
            ((ConstructorPatch) (Object) own).subclass = subclass;
            own.override = true;
            return own;
        }
    }
}
