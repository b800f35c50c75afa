package java.lang.invoke;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import vm.Intrinsics;
import vm.Memory;
import vm.files.BufferPlace;
import vm.lowering.Places;

/**
 * A handle as an object. The linker turns each access through a handle that it can follow into an access to
 * the field or element itself, and any other into a call of {@link #access}, which is always volatile.
 */
public final class VarHandle {
    // The linker's numbers for the access modes.
    private static final int GET = 0;
    private static final int SET = 1;
    private static final int COMPARE_AND_SET = 2;
    private static final int COMPARE_AND_EXCHANGE = 3;
    private static final int GET_AND_SET = 4;
    private static final int ADD = 5;
    private static final int OR = 6;
    private static final int AND = 7;

    private final Class<?> type;
    private final int width;
    /** The type of the array or buffer, or null for a field. */
    private final Class<?> array;
    private final int token;
    /** Set for a view of bytes as wider values. */
    private final ByteOrder order;

    private VarHandle(Class<?> type, Class<?> array, int token, ByteOrder order) {
        this.type = type;
        this.width = Places.widthOf(type);
        this.array = array;
        this.token = token;
        this.order = order;
    }

    static VarHandle ofField(int token, Class<?> type) {
        return new VarHandle(type, null, token, null);
    }

    static VarHandle ofArray(Class<?> array) {
        return new VarHandle(elementOf(array), array, 0, null);
    }

    static VarHandle ofView(Class<?> view, ByteOrder order) {
        return new VarHandle(elementOf(view), byte[].class, 0, Objects.requireNonNull(order));
    }

    static VarHandle ofBufferView(Class<?> view, ByteOrder order) {
        return new VarHandle(elementOf(view), ByteBuffer.class, 0, Objects.requireNonNull(order));
    }

    private static Class<?> elementOf(Class<?> array) {
        if (!array.isArray()) {
            throw new IllegalArgumentException("not an array class: " + array);
        }
        return array.getComponentType();
    }

    /** Declared for the kernel's own calls; the linker needs no declaration. */
    public final native Object compareAndExchange(Object... arguments);

    /** Accesses convert their arguments either way. */
    public VarHandle withInvokeExactBehavior() {
        return this;
    }

    public Class<?> varType() {
        return type;
    }

    Object access(int mode, Object holder, int index, Object first, Object second) {
        if (array == ByteBuffer.class) {
            return accessBuffer(mode, (ByteBuffer) holder, index, first, second);
        }
        long offset = array == null ? token : offsetOf(array.cast(holder), index);
        if (type.isPrimitive()) {
            long bits = mode == GET ? 0 : Places.unbox(type, first);
            return accessBits(mode, holder, offset, bits, second == null ? 0 : Places.unbox(type, second));
        }
        switch (mode) {
            case GET:
                Object value = Places.load(holder, offset);
                Intrinsics.acquireFence();
                return value;
            case SET:
                Intrinsics.releaseFence();
                Places.store(holder, offset, type.cast(first));
                Intrinsics.fullFence();
                return null;
            case COMPARE_AND_SET:
                return Places.exchange(holder, offset, first, type.cast(second)) == first;
            case COMPARE_AND_EXCHANGE:
                return Places.exchange(holder, offset, first, type.cast(second));
            case GET_AND_SET:
                Object old;
                do {
                    old = Places.load(holder, offset);
                } while (Places.exchange(holder, offset, old, type.cast(first)) != old);
                return old;
            default:
                throw new UnsupportedOperationException();
        }
    }

    private Object accessBuffer(int mode, ByteBuffer buffer, int index, Object first, Object second) {
        if (mode != GET && buffer.isReadOnly()) {
            throw new java.nio.ReadOnlyBufferException();
        }
        long offset = BufferPlace.start(buffer) + Objects.checkIndex(index, buffer.limit() - (width - 1));
        try {
            return accessBits(mode, BufferPlace.holder(buffer), offset, mode == GET ? 0 : Places.unbox(type, first), second == null ? 0 : Places.unbox(type, second));
        } finally {
            java.lang.ref.Reference.reachabilityFence(buffer);
        }
    }

    private long offsetOf(Object holder, int index) {
        int length = Array.getLength(holder) - (order == null ? 0 : width - 1);
        if (index < 0 || index >= length) {
            throw new ArrayIndexOutOfBoundsException("Index " + index + " out of bounds for length " + length);
        }
        return order == null ? (long) index * width : index;
    }

    private Object accessBits(int mode, Object holder, long offset, long first, long second) {
        if (mode == SET) {
            Intrinsics.releaseFence();
            Places.store(holder, offset, ordered(first), width);
            Intrinsics.fullFence();
            return null;
        }
        if (mode == COMPARE_AND_SET || mode == COMPARE_AND_EXCHANGE) {
            long held = exchange(holder, offset, first, second);
            return mode == COMPARE_AND_SET ? (Object) isSame(held, first) : Places.box(type, held);
        }
        long old;
        do {
            old = ordered(Places.load(holder, offset, width));
            Intrinsics.acquireFence();
        } while (mode != GET && !isSame(exchange(holder, offset, old, apply(mode, old, first)), old));
        return Places.box(type, old);
    }

    private long exchange(Object holder, long offset, long expected, long value) {
        return ordered(Places.exchange(holder, offset, ordered(expected), ordered(value), width));
    }

    private long ordered(long bits) {
        return order == ByteOrder.BIG_ENDIAN ? Memory.swap(bits, width) : bits;
    }

    private boolean isSame(long left, long right) {
        return (left ^ right) << Long.SIZE - Byte.SIZE * width == 0;
    }

    private long apply(int mode, long old, long operand) {
        if (mode == ADD && (type == float.class || type == double.class)) {
            return Places.unbox(type, ((Number) Places.box(type, old)).doubleValue() + ((Number) Places.box(type, operand)).doubleValue());
        }
        return switch (mode) {
            case GET_AND_SET -> operand;
            case ADD -> old + operand;
            case OR -> old | operand;
            case AND -> old & operand;
            default -> old ^ operand;
        };
    }
}
