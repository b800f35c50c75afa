package java.lang.invoke;

import static java.lang.invoke.MethodHandle.splice;
import static java.lang.invoke.MethodType.methodType;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Mirrors;
import java.lang.reflect.Modifier;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import jdk.internal.reflect.Reflection;
import vm.Unsupported;
import vm.reflect.Boxes;
import vm.reflect.Classes;

/** Handles over reflection, and the ways to combine them. There are none for loops. */
public final class MethodHandles {
    private MethodHandles() {}

    // The linker writes these three in place.
    public static native Lookup lookup();
    public static native VarHandle arrayElementVarHandle(Class<?> array);
    public static native VarHandle byteArrayViewVarHandle(Class<?> view, ByteOrder order);

    public static VarHandle byteBufferViewVarHandle(Class<?> view, ByteOrder order) {
        return VarHandle.ofBufferView(view, order);
    }

    static Lookup lookupIn(Class<?> type) {
        return new Lookup(type, Lookup.ALL);
    }

    public static Lookup publicLookup() {
        return new Lookup(Object.class, Lookup.UNCONDITIONAL);
    }

    public static Lookup privateLookupIn(Class<?> type, Lookup caller) throws IllegalAccessException {
        if (!type.getModule().isOpen(type.getPackageName(), caller.lookupClass().getModule())) {
            throw new IllegalAccessException(type.getModule() + " does not open " + type.getPackageName() + " to " + caller.lookupClass().getModule());
        }
        return lookupIn(type);
    }

    public static final class Lookup {
        public static final int PUBLIC = 1;
        public static final int PRIVATE = 2;
        public static final int PROTECTED = 4;
        public static final int PACKAGE = 8;
        public static final int MODULE = 16;
        public static final int UNCONDITIONAL = 32;
        public static final int ORIGINAL = 64;
        static final int ALL = PUBLIC | PRIVATE | PROTECTED | PACKAGE | MODULE | ORIGINAL;

        private final Class<?> owner;
        private final int modes;

        Lookup(Class<?> owner, int modes) {
            this.owner = owner;
            this.modes = modes;
        }

        public Class<?> lookupClass() { return owner; }
        public int lookupModes() { return modes; }
        public boolean hasFullPrivilegeAccess() { return modes == ALL; }
        public Lookup in(Class<?> type) { return new Lookup(type, modes); }
        public Class<?> findClass(String name) throws ClassNotFoundException { return Class.forName(name, false, owner.getClassLoader()); }
        public Class<?> accessClass(Class<?> type) { return type; }
        @Override public String toString() { return owner.getName(); }

        public Class<?> ensureInitialized(Class<?> type) {
            Classes.initialize(type.key());
            return type;
        }

        public Class<?> defineClass(byte[] bytes) {
            throw Unsupported.missing("Defining a class from bytes (left out with loading classes while running)");
        }

        @SuppressWarnings("deprecation")
        private MethodHandle direct(Member member, boolean isVarargs, MethodType type, MethodHandle.Body body) throws IllegalAccessException {
            Class<?> holder = member.getDeclaringClass();
            boolean isAllowed = ((java.lang.reflect.AccessibleObject) member).isAccessible() || Reflection.verifyPublicMemberAccess(holder, member.getModifiers())
                    || modes == ALL && Reflection.verifyMemberAccess(owner, holder, null, member.getModifiers());
            if (!isAllowed) {
                throw new IllegalAccessException("member is not accessible: " + holder.getName() + "." + member.getName() + ", from " + owner);
            }
            MethodHandle handle = new MethodHandle(type, body);
            handle.member = member;
            return handle.withVarargs(isVarargs);
        }

        private static Method method(Class<?> holder, String name, MethodType type, boolean isStatic) throws NoSuchMethodException, IllegalAccessException {
            List<Method> candidates = new ArrayList<>();
            for (Class<?> above = holder; above != null; above = above.isInterface() ? Object.class : above.getSuperclass()) {
                candidates.addAll(List.of(above.getDeclaredMethods()));
            }
            candidates.addAll(List.of(holder.getMethods()));
            for (Method method : candidates) {
                if (method.getName().equals(name) && method.getReturnType() == type.result && Arrays.equals(method.getParameterTypes(), type.parameters)) {
                    if (Modifier.isStatic(method.getModifiers()) != isStatic) {
                        throw new IllegalAccessException("no such method: " + holder.getName() + "." + name + type);
                    }
                    return method;
                }
            }
            throw new NoSuchMethodException("no such method: " + holder.getName() + "." + name + type + (isStatic ? "/invokeStatic" : "/invokeVirtual") + holder.advice());
        }

        private static Field field(Class<?> holder, String name, Class<?> type) throws NoSuchFieldException {
            for (Class<?> above = holder; above != null; above = above.getSuperclass()) {
                for (Field field : above.getDeclaredFields()) {
                    if (field.getName().equals(name) && field.getType() == type) {
                        return field;
                    }
                }
            }
            throw new NoSuchFieldException("no such field: " + holder.getName() + "." + name + "/" + type.getName());
        }

        private MethodHandle call(Method method, Class<?> receiver) throws IllegalAccessException {
            MethodType type = methodType(method.getReturnType(), method.getParameterTypes());
            if (Modifier.isStatic(method.getModifiers())) {
                return direct(method, method.isVarArgs(), type, arguments -> Mirrors.invoke(method, null, arguments));
            }
            return direct(method, method.isVarArgs(), type.insertParameterTypes(0, receiver), arguments -> Mirrors.invoke(method, arguments[0], splice(arguments, 0, 1)));
        }

        public MethodHandle unreflect(Method method) throws IllegalAccessException {
            return call(method, method.getDeclaringClass());
        }

        public MethodHandle unreflectSpecial(Method method, Class<?> caller) throws IllegalAccessException {
            if (Modifier.isPrivate(method.getModifiers())) {
                return call(method, caller);
            }
            if (!method.isDefault()) {
                throw Unsupported.missing("A handle that calls a superclass's method");
            }
            MethodType type = methodType(method.getReturnType(), caller, method.getParameterTypes());
            return direct(method, method.isVarArgs(), type, arguments -> Mirrors.invokeDefault(method, arguments[0], splice(arguments, 0, 1)));
        }

        public MethodHandle unreflectConstructor(Constructor<?> constructor) throws IllegalAccessException {
            Class<?> holder = constructor.getDeclaringClass();
            return direct(constructor, constructor.isVarArgs(), methodType(holder, constructor.getParameterTypes()),
                    arguments -> Mirrors.construct(constructor, Mirrors.allocate(holder), arguments));
        }

        public MethodHandle unreflectGetter(Field field) throws IllegalAccessException {
            return Modifier.isStatic(field.getModifiers())
                    ? direct(field, false, methodType(field.getType()), arguments -> Mirrors.read(field, null))
                    : direct(field, false, methodType(field.getType(), field.getDeclaringClass()), arguments -> Mirrors.read(field, arguments[0]));
        }

        @SuppressWarnings("deprecation")
        public MethodHandle unreflectSetter(Field field) throws IllegalAccessException {
            boolean isStatic = Modifier.isStatic(field.getModifiers());
            if (Modifier.isFinal(field.getModifiers()) && (isStatic || !field.isAccessible())) {
                throw new IllegalAccessException("final field has no write access: " + field);
            }
            MethodType type = methodType(void.class, field.getDeclaringClass(), field.getType());
            return direct(field, false, type.dropParameterTypes(0, isStatic ? 1 : 0), arguments -> {
                Mirrors.write(field, arguments[0], arguments[arguments.length - 1]);
                return null;
            });
        }

        public VarHandle unreflectVarHandle(Field field) { return VarHandle.ofField(Mirrors.token(field), field.getType()); }
        public VarHandle findVarHandle(Class<?> holder, String name, Class<?> type) throws ReflectiveOperationException { return unreflectVarHandle(field(holder, name, type)); }
        public VarHandle findStaticVarHandle(Class<?> holder, String name, Class<?> type) throws ReflectiveOperationException { return unreflectVarHandle(field(holder, name, type)); }
        public MethodHandle findStatic(Class<?> holder, String name, MethodType type) throws ReflectiveOperationException { return call(method(holder, name, type, true), null); }
        public MethodHandle findVirtual(Class<?> holder, String name, MethodType type) throws ReflectiveOperationException { return call(method(holder, name, type, false), holder); }
        public MethodHandle findSpecial(Class<?> holder, String name, MethodType type, Class<?> caller) throws ReflectiveOperationException { return unreflectSpecial(method(holder, name, type, false), caller); }
        public MethodHandle findConstructor(Class<?> holder, MethodType type) throws ReflectiveOperationException { return unreflectConstructor(holder.getDeclaredConstructor(type.parameters)); }
        public MethodHandle findGetter(Class<?> holder, String name, Class<?> type) throws ReflectiveOperationException { return unreflectGetter(field(holder, name, type)); }
        public MethodHandle findSetter(Class<?> holder, String name, Class<?> type) throws ReflectiveOperationException { return unreflectSetter(field(holder, name, type)); }
        public MethodHandle findStaticGetter(Class<?> holder, String name, Class<?> type) throws ReflectiveOperationException { return findGetter(holder, name, type); }
        public MethodHandle findStaticSetter(Class<?> holder, String name, Class<?> type) throws ReflectiveOperationException { return findSetter(holder, name, type); }

        public MethodHandle bind(Object receiver, String name, MethodType type) throws ReflectiveOperationException {
            MethodHandle handle = findVirtual(receiver.getClass(), name, type);
            return handle.bindTo(receiver).withVarargs(handle.isVarargsCollector());
        }
    }

    public static <T extends Member> T reflectAs(Class<T> kind, MethodHandle handle) {
        if (handle.member == null) {
            throw new IllegalArgumentException("not a direct method handle");
        }
        return kind.cast(handle.member);
    }

    private static void require(boolean fits, MethodHandle one, MethodHandle other) {
        if (!fits) {
            throw new IllegalArgumentException("the types do not match: " + one.type + ", " + other.type);
        }
    }

    public static MethodHandle identity(Class<?> type) { return new MethodHandle(methodType(type, type), arguments -> arguments[0]); }
    public static MethodHandle constant(Class<?> type, Object value) { return insertArguments(identity(type), 0, value); }
    public static MethodHandle empty(MethodType type) { return new MethodHandle(type, arguments -> Boxes.zero(type.result)); }
    public static MethodHandle zero(Class<?> type) { return empty(methodType(type)); }
    public static MethodHandle dropReturn(MethodHandle target) { return target.asType(target.type.changeReturnType(void.class)); }
    public static MethodHandle explicitCastArguments(MethodHandle target, MethodType type) { return target.asFixedArity().adapt(type, true); }
    public static MethodHandle arrayLength(Class<?> array) { return new MethodHandle(methodType(int.class, array), arguments -> Array.getLength(arguments[0])); }

    public static MethodHandle arrayConstructor(Class<?> array) {
        return new MethodHandle(methodType(array, int.class), arguments -> Array.newInstance(array.getComponentType(), (Integer) arguments[0]));
    }

    public static MethodHandle arrayElementGetter(Class<?> array) {
        return new MethodHandle(methodType(array.getComponentType(), array, int.class), arguments -> Array.get(arguments[0], (Integer) arguments[1]));
    }

    public static MethodHandle arrayElementSetter(Class<?> array) {
        return new MethodHandle(methodType(void.class, array, int.class, array.getComponentType()), arguments -> {
            Array.set(arguments[0], (Integer) arguments[1], arguments[2]);
            return null;
        });
    }

    public static MethodHandle throwException(Class<?> result, Class<? extends Throwable> thrown) {
        return new MethodHandle(methodType(result, thrown), arguments -> {
            throw (Throwable) arguments[0];
        });
    }

    private static MethodHandle invoker(MethodType type, boolean isExact) {
        return new MethodHandle(type.insertParameterTypes(0, MethodHandle.class),
                arguments -> MethodHandle.callFrom((MethodHandle) arguments[0], isExact, type.descriptor, splice(arguments, 0, 1)));
    }

    public static MethodHandle invoker(MethodType type) { return invoker(type, false); }
    public static MethodHandle exactInvoker(MethodType type) { return invoker(type, true); }
    public static MethodHandle spreadInvoker(MethodType type, int leading) { return invoker(type).asSpreader(Object[].class, type.parameterCount() - leading); }

    public static MethodHandle insertArguments(MethodHandle target, int position, Object... given) {
        Object[] values = new Object[given.length];
        Arrays.setAll(values, i -> MethodHandle.convert(given[i], target.type.parameters[position + i], false));
        return new MethodHandle(target.type.dropParameterTypes(position, position + values.length), arguments -> target.body.call(splice(arguments, position, position, values)));
    }

    public static MethodHandle dropArguments(MethodHandle target, int position, Class<?>... types) {
        int end = position + types.length;
        return new MethodHandle(target.type.insertParameterTypes(position, types), arguments -> target.body.call(splice(arguments, position, end)));
    }

    public static MethodHandle dropArguments(MethodHandle target, int position, List<Class<?>> types) {
        return dropArguments(target, position, types.toArray(new Class<?>[0]));
    }

    public static MethodHandle permuteArguments(MethodHandle target, MethodType type, int... given) {
        int[] sources = given.clone();
        return new MethodHandle(type, arguments -> {
            Object[] ordered = new Object[sources.length];
            Arrays.setAll(ordered, i -> arguments[sources[i]]);
            return target.body.call(ordered);
        });
    }

    /** What a handle hands on: its result, unless it has none. */
    private static Object[] results(MethodHandle handle, Object[] arguments) throws Throwable {
        Object result = handle.body.call(arguments);
        return handle.type.result == void.class ? new Object[0] : new Object[] {result};
    }

    private static int resultCount(MethodHandle handle) {
        return handle.type.result == void.class ? 0 : 1;
    }

    public static MethodHandle collectArguments(MethodHandle target, int position, MethodHandle filter) {
        require(resultCount(filter) == 0 || filter.type.result == target.type.parameters[position], target, filter);
        int end = position + filter.type.parameterCount();
        return new MethodHandle(target.type.splice(position, position + resultCount(filter), filter.type.parameterList()),
                arguments -> target.body.call(splice(arguments, position, end, results(filter, Arrays.copyOfRange(arguments, position, end)))));
    }

    public static MethodHandle filterArguments(MethodHandle target, int position, MethodHandle... filters) {
        for (int i = filters.length - 1; i >= 0; i--) {
            target = filters[i] == null ? target : collectArguments(target, position + i, filters[i]);
        }
        return target;
    }

    public static MethodHandle filterReturnValue(MethodHandle target, MethodHandle filter) {
        return collectArguments(filter, 0, target);
    }

    public static MethodHandle foldArguments(MethodHandle target, MethodHandle combiner) {
        return foldArguments(target, 0, combiner);
    }

    public static MethodHandle foldArguments(MethodHandle target, int position, MethodHandle combiner) {
        require(resultCount(combiner) == 0 || combiner.type.result == target.type.parameters[position], target, combiner);
        int end = position + combiner.type.parameterCount();
        return new MethodHandle(target.type.dropParameterTypes(position, position + resultCount(combiner)),
                arguments -> target.body.call(splice(arguments, position, position, results(combiner, Arrays.copyOfRange(arguments, position, end)))));
    }

    public static MethodHandle guardWithTest(MethodHandle test, MethodHandle target, MethodHandle fallback) {
        require(target.type == fallback.type, target, fallback);
        return new MethodHandle(target.type,
                arguments -> ((Boolean) test.body.call(Arrays.copyOf(arguments, test.type.parameterCount())) ? target : fallback).body.call(arguments));
    }

    public static MethodHandle tryFinally(MethodHandle target, MethodHandle cleanup) {
        require(target.type.result == cleanup.type.result, target, cleanup);
        return new MethodHandle(target.type, arguments -> {
            Throwable thrown = null;
            Object result;
            try {
                result = target.body.call(arguments.clone());
            } catch (Throwable caught) {
                thrown = caught;
                result = zero(target.type.result).body.call(new Object[0]);
            }
            Object[] given = target.type.result == void.class ? arguments : splice(arguments, 0, 0, result);
            result = cleanup.body.call(Arrays.copyOf(splice(given, 0, 0, thrown), cleanup.type.parameterCount()));
            if (thrown != null) {
                throw thrown;
            }
            return result;
        });
    }

    public static MethodHandle catchException(MethodHandle target, Class<? extends Throwable> caught, MethodHandle handler) {
        require(target.type.result == handler.type.result, target, handler);
        return new MethodHandle(target.type, arguments -> {
            try {
                return target.body.call(arguments.clone());
            } catch (Throwable thrown) {
                if (!caught.isInstance(thrown)) {
                    throw thrown;
                }
                return handler.body.call(Arrays.copyOf(splice(arguments, 0, 0, thrown), handler.type.parameterCount()));
            }
        });
    }
}
