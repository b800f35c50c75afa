package java.lang.invoke;

import java.lang.reflect.Array;
import java.lang.reflect.Member;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import vm.Hidden;
import vm.reflect.Boxes;

/** A type and a function of boxed arguments. The linker turns each call of a handle into {@link #callFrom}. */
public final class MethodHandle {
    interface Body {
        /** Each argument has exactly its parameter's type, boxed, and so has the result. The array is the callee's. */
        Object call(Object[] arguments) throws Throwable;
    }

    final MethodType type;
    final Body body;
    /** Set for a handle that is just a member. */
    Member member;
    private boolean isVarargs;
    private volatile MethodHandle lastAdapted;

    MethodHandle(MethodType type, Body body) {
        this.type = type;
        this.body = body;
    }

    public final native Object invoke(Object... arguments) throws Throwable;

    public final native Object invokeExact(Object... arguments) throws Throwable;

    @Hidden
    static Object callFrom(MethodHandle handle, boolean isExact, String descriptor, Object[] arguments) throws Throwable {
        if (descriptor == handle.type.descriptor) {
            return handle.body.call(arguments);
        }
        MethodType site = MethodType.fromMethodDescriptorString(descriptor, null);
        if (isExact) {
            throw new WrongMethodTypeException((vm.Intrinsics.featureVersion() < 20 ? "expected " : "handle's method type ") + handle.type + " but found " + site);
        }
        return handle.asType(site).body.call(arguments);
    }

    public MethodType type() { return type; }
    public boolean isVarargsCollector() { return isVarargs; }
    public MethodHandle asFixedArity() { return withVarargs(false); }
    public MethodHandle asVarargsCollector(Class<?> array) { return asFixedArity().asType(type.changeParameterType(type.parameterCount() - 1, array)).withVarargs(true); }
    @Override public String toString() { return "MethodHandle" + type; }

    public MethodHandle withVarargs(boolean collects) {
        MethodHandle copy = new MethodHandle(type, body);
        copy.member = member;
        copy.isVarargs = collects;
        return collects == isVarargs ? this : copy;
    }

    public Object invokeWithArguments(Object... arguments) throws Throwable {
        Object[] copy = arguments == null ? new Object[0] : Arrays.copyOf(arguments, arguments.length, Object[].class);
        return asType(MethodType.genericMethodType(copy.length)).body.call(copy);
    }

    public Object invokeWithArguments(List<?> arguments) throws Throwable {
        return invokeWithArguments(arguments.toArray());
    }

    public MethodHandle bindTo(Object first) {
        if (type.parameterCount() == 0 || type.parameters[0].isPrimitive()) {
            throw new IllegalArgumentException("no leading reference parameter");
        }
        return MethodHandles.insertArguments(this, 0, first);
    }

    public MethodHandle asType(MethodType wanted) {
        MethodHandle last = lastAdapted;
        return wanted == type ? this : last != null && last.type == wanted ? last : (lastAdapted = adapt(wanted, false));
    }

    /** With {@code casts}, primitives also narrow and null is zero. */
    MethodHandle adapt(MethodType wanted, boolean casts) {
        int count = type.parameterCount();
        if (isVarargs && wanted.parameterCount() >= count - 1
                && !(wanted.parameterCount() == count && type.lastParameterType().isAssignableFrom(wanted.lastParameterType()))) {
            return asCollector(type.lastParameterType(), wanted.parameterCount() - count + 1).adapt(wanted, casts);
        }
        boolean isPossible = wanted.parameterCount() == count && (casts || converts(type.result, wanted.result));
        for (int i = 0; isPossible && !casts && i < count; i++) {
            isPossible = converts(wanted.parameters[i], type.parameters[i]);
        }
        if (!isPossible) {
            throw new WrongMethodTypeException("cannot convert " + this + " to " + wanted);
        }
        return new MethodHandle(wanted, arguments -> {
            for (int i = 0; i < count; i++) {
                arguments[i] = convert(arguments[i], type.parameters[i], casts);
            }
            Object result = body.call(arguments);
            return type.result == void.class || wanted.result == void.class ? Boxes.zero(wanted.result) : convert(result, wanted.result, casts);
        });
    }

    private static boolean converts(Class<?> from, Class<?> to) {
        if (from == void.class || to == void.class || !from.isPrimitive() && !to.isPrimitive()) {
            return true;
        }
        return to.isPrimitive() ? Boxes.widens(Boxes.unwrap(from), to) || from.isAssignableFrom(Boxes.wrap(to)) : to.isAssignableFrom(Boxes.wrap(from));
    }

    static Object convert(Object value, Class<?> to, boolean casts) {
        if (!to.isPrimitive()) {
            return to.cast(value);
        }
        if (casts && value == null) {
            return Boxes.zero(to);
        }
        Class<?> from = Boxes.unwrap(value.getClass());
        return (casts ? from.isPrimitive() : Boxes.widens(from, to)) ? Boxes.cast(value, to) : Boxes.wrap(to).cast(value);
    }

    /** A copy with some values in place of a range. */
    static Object[] splice(Object[] arguments, int start, int end, Object... values) {
        Object[] changed = new Object[arguments.length - (end - start) + values.length];
        System.arraycopy(arguments, 0, changed, 0, start);
        System.arraycopy(values, 0, changed, start, values.length);
        System.arraycopy(arguments, end, changed, start + values.length, arguments.length - end);
        return changed;
    }

    public MethodHandle asSpreader(Class<?> array, int count) { return asSpreader(type.parameterCount() - count, array, count); }
    public MethodHandle asCollector(Class<?> array, int count) { return asCollector(type.parameterCount() - 1, array, count); }

    public MethodHandle asSpreader(int position, Class<?> array, int count) {
        MethodHandle target = asFixedArity().asType(type.splice(position, position + count, Collections.nCopies(count, array.getComponentType())));
        return new MethodHandle(type.splice(position, position + count, List.of(array)), arguments -> {
            Object spread = arguments[position];
            if ((spread == null && count == 0 ? 0 : Array.getLength(spread)) != count) {
                throw new IllegalArgumentException("array is not of length " + count);
            }
            Object[] elements = new Object[count];
            Arrays.setAll(elements, i -> Array.get(spread, i));
            return target.body.call(splice(arguments, position, position + 1, elements));
        });
    }

    public MethodHandle asCollector(int position, Class<?> array, int count) {
        return new MethodHandle(type.splice(position, position + 1, Collections.nCopies(count, array.getComponentType())), arguments -> {
            Object collected = Array.newInstance(array.getComponentType(), count);
            for (int i = 0; i < count; i++) {
                Array.set(collected, i, arguments[position + i]);
            }
            return body.call(splice(arguments, position, position + count, new Object[] {collected}));
        });
    }
}
