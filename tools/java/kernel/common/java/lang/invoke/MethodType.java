package java.lang.invoke;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import vm.reflect.Boxes;

/** A result type and parameter types. Equal ones are one object. */
public final class MethodType {
    private static final ConcurrentHashMap<String, MethodType> BY_DESCRIPTOR = new ConcurrentHashMap<>();
    private static final String CODES = "ZBCSIJFDV";
    private static final Class<?>[] PRIMITIVES = {
        boolean.class, byte.class, char.class, short.class, int.class, long.class, float.class, double.class, void.class,
    };

    final Class<?> result;
    final Class<?>[] parameters;
    /** Interned, as the one at a call's site is. */
    final String descriptor;

    private MethodType(Class<?> result, Class<?>[] parameters, String descriptor) {
        this.result = result;
        this.parameters = parameters;
        this.descriptor = descriptor.intern();
    }

    public static MethodType methodType(Class<?> result, Class<?>[] parameters) {
        StringBuilder text = new StringBuilder("(");
        for (Class<?> parameter : parameters) {
            if (parameter == void.class) {
                throw new IllegalArgumentException("parameter type cannot be void");
            }
            text.append(parameter.descriptorString());
        }
        String descriptor = text.append(')').append(result.descriptorString()).toString();
        return BY_DESCRIPTOR.computeIfAbsent(descriptor, key -> new MethodType(result, parameters.clone(), key));
    }

    public static MethodType methodType(Class<?> result) { return methodType(result, new Class<?>[0]); }
    public static MethodType methodType(Class<?> result, Class<?> only) { return methodType(result, new Class<?>[] {only}); }
    public static MethodType methodType(Class<?> result, Class<?> first, Class<?>... rest) { return methodType(result, rest).insertParameterTypes(0, first); }
    public static MethodType methodType(Class<?> result, List<Class<?>> parameters) { return methodType(result, parameters.toArray(new Class<?>[0])); }
    public static MethodType methodType(Class<?> result, MethodType other) { return methodType(result, other.parameters); }
    public static MethodType genericMethodType(int count) { return methodType(Object.class, Collections.<Class<?>>nCopies(count, Object.class)); }

    public static MethodType genericMethodType(int count, boolean endsInArray) {
        return endsInArray ? genericMethodType(count).appendParameterTypes(Object[].class) : genericMethodType(count);
    }

    public static MethodType fromMethodDescriptorString(String descriptor, ClassLoader loader) {
        MethodType known = BY_DESCRIPTOR.get(descriptor);
        if (known != null) {
            return known;
        }
        List<Class<?>> types = new ArrayList<>();
        for (int at = 1, dimensions = 0; at < descriptor.length(); at++) {
            char code = descriptor.charAt(at);
            if (code == '[' || code == ')') {
                dimensions += code == '[' ? 1 : 0;
                continue;
            }
            String name = code == 'L' ? descriptor.substring(at + 1, at = descriptor.indexOf(';', at)).replace('/', '.') : null;
            Class<?> type = name == null ? PRIMITIVES[CODES.indexOf(code)] : Class.find(name);
            if (type == null) {
                throw new TypeNotPresentException(name, null);
            }
            for (; dimensions > 0; dimensions--) {
                type = type.arrayType();
            }
            types.add(type);
        }
        return methodType(types.remove(types.size() - 1), types);
    }

    /** With some types in place of a range of parameters. */
    MethodType splice(int start, int end, List<Class<?>> types) {
        List<Class<?>> changed = new ArrayList<>(parameterList());
        changed.subList(start, end).clear();
        changed.addAll(start, types);
        return methodType(result, changed);
    }

    private MethodType map(UnaryOperator<Class<?>> change) {
        List<Class<?>> changed = new ArrayList<>(parameterList());
        changed.replaceAll(change);
        return methodType(change.apply(result), changed);
    }

    public Class<?> returnType() { return result; }
    public int parameterCount() { return parameters.length; }
    public Class<?> parameterType(int index) { return parameters[index]; }
    public Class<?> lastParameterType() { return parameters.length == 0 ? void.class : parameters[parameters.length - 1]; }
    public Class<?>[] parameterArray() { return parameters.clone(); }
    public List<Class<?>> parameterList() { return List.of(parameters); }
    public MethodType changeReturnType(Class<?> type) { return methodType(type, parameters); }
    public MethodType changeParameterType(int index, Class<?> type) { return splice(index, index + 1, List.of(type)); }
    public MethodType insertParameterTypes(int index, List<Class<?>> types) { return splice(index, index, types); }
    public MethodType insertParameterTypes(int index, Class<?>... types) { return splice(index, index, Arrays.asList(types)); }
    public MethodType appendParameterTypes(List<Class<?>> types) { return insertParameterTypes(parameters.length, types); }
    public MethodType appendParameterTypes(Class<?>... types) { return insertParameterTypes(parameters.length, types); }
    public MethodType dropParameterTypes(int start, int end) { return splice(start, end, List.of()); }
    public MethodType generic() { return genericMethodType(parameters.length); }
    public MethodType erase() { return map(type -> type.isPrimitive() ? type : Object.class); }
    public MethodType wrap() { return map(Boxes::wrap); }
    public MethodType unwrap() { return map(Boxes::unwrap); }
    public boolean hasPrimitives() { return wrap() != this; }
    public String toMethodDescriptorString() { return descriptor; }
    public String descriptorString() { return descriptor; }

    @Override
    public int hashCode() {
        return Objects.hashCode(descriptor);
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(",", "(", ")" + result.getSimpleName());
        for (Class<?> parameter : parameters) {
            text.add(parameter.getSimpleName());
        }
        return text.toString();
    }
}
