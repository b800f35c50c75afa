package jdk.internal.util;

import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Index checks, with the JDK's messages but without the formatter that it would link into every program. */
public final class Preconditions {
    public static final BiFunction<String, List<Number>, RuntimeException> SIOOBE_FORMATTER = new Kind(null);
    public static final BiFunction<String, List<Number>, RuntimeException> AIOOBE_FORMATTER = new Kind(null);
    public static final BiFunction<String, List<Number>, RuntimeException> IOOBE_FORMATTER = null;

    /** Says which exception a failed check throws. The JDK's callers only ever pass it back here. */
    private static final class Kind implements BiFunction<String, List<Number>, RuntimeException> {
        final Function<String, ? extends RuntimeException> create;

        Kind(Function<String, ? extends RuntimeException> create) {
            this.create = create;
        }

        @Override
        public RuntimeException apply(String message, List<Number> unused) {
            if (create != null) {
                return create.apply(message);
            }
            return this == SIOOBE_FORMATTER
                    ? new StringIndexOutOfBoundsException(message)
                    : new ArrayIndexOutOfBoundsException(message);
        }
    }

    private Preconditions() {}

    public static BiFunction<String, List<Number>, RuntimeException> outOfBoundsExceptionFormatter(
            Function<String, ? extends RuntimeException> create) {
        return new Kind(create);
    }

    private static RuntimeException outOfBounds(Object kind, String subject, long length) {
        String message = subject + " out of bounds for length " + length;
        RuntimeException chosen = kind instanceof Kind known ? known.apply(message, null) : null;
        return chosen != null ? chosen : new IndexOutOfBoundsException(message);
    }

    private static RuntimeException badIndex(Object kind, long index, long length) {
        return outOfBounds(kind, "Index " + index, length);
    }

    private static RuntimeException badRange(Object kind, long from, long to, long length) {
        return outOfBounds(kind, "Range [" + from + ", " + to + ")", length);
    }

    private static RuntimeException badSize(Object kind, long from, long size, long length) {
        return outOfBounds(kind, "Range [" + from + ", " + from + " + " + size + ")", length);
    }

    public static int checkIndex(int index, int length, BiFunction<?, ?, ?> kind) {
        if (index < 0 || index >= length) {
            throw badIndex(kind, index, length);
        }
        return index;
    }

    public static long checkIndex(long index, long length, BiFunction<?, ?, ?> kind) {
        if (index < 0 || index >= length) {
            throw badIndex(kind, index, length);
        }
        return index;
    }

    public static int checkFromToIndex(int from, int to, int length, BiFunction<?, ?, ?> kind) {
        if (from < 0 || from > to || to > length) {
            throw badRange(kind, from, to, length);
        }
        return from;
    }

    public static long checkFromToIndex(long from, long to, long length, BiFunction<?, ?, ?> kind) {
        if (from < 0 || from > to || to > length) {
            throw badRange(kind, from, to, length);
        }
        return from;
    }

    public static int checkFromIndexSize(int from, int size, int length, BiFunction<?, ?, ?> kind) {
        if ((from | size | length) < 0 || size > length - from) {
            throw badSize(kind, from, size, length);
        }
        return from;
    }

    public static long checkFromIndexSize(long from, long size, long length, BiFunction<?, ?, ?> kind) {
        if ((from | size | length) < 0 || size > length - from) {
            throw badSize(kind, from, size, length);
        }
        return from;
    }
}
