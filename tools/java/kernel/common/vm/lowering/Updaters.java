package vm.lowering;

import java.lang.reflect.Mirrors;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import vm.Patch;

/** What {@code newUpdater} gives, by a field's token. The linker finds that itself if the arguments are constants. */
final class Updaters {
    private Updaters() {}

    static int token(Class<?> holder, String name) {
        try {
            return Mirrors.token(holder.getDeclaredField(name));
        } catch (NoSuchFieldException absent) {
            throw new RuntimeException(absent);
        }
    }

    @Patch("java.util.concurrent.atomic.AtomicIntegerFieldUpdater")
    static final class Ints {
        public static AtomicIntegerFieldUpdater<?> newUpdater(Class<?> holder, String name) { return ofInt(token(holder, name)); }
    }

    @Patch("java.util.concurrent.atomic.AtomicLongFieldUpdater")
    static final class Longs {
        public static AtomicLongFieldUpdater<?> newUpdater(Class<?> holder, String name) { return ofLong(token(holder, name)); }
    }

    @Patch("java.util.concurrent.atomic.AtomicReferenceFieldUpdater")
    static final class References {
        public static AtomicReferenceFieldUpdater<?, ?> newUpdater(Class<?> holder, Class<?> type, String name) { return ofReference(token(holder, name)); }
    }

    static <T> AtomicIntegerFieldUpdater<T> ofInt(int token) {
        return new AtomicIntegerFieldUpdater<>() {
            public int get(T holder) { return (int) Fields.loadBits(holder, token); }
            public void set(T holder, int value) { Fields.storeBits(holder, token, value); }
            public void lazySet(T holder, int value) { set(holder, value); }
            public boolean compareAndSet(T holder, int expected, int value) { return Fields.exchangeBits(holder, token, expected, value) == expected; }
            public boolean weakCompareAndSet(T holder, int expected, int value) { return compareAndSet(holder, expected, value); }
        };
    }

    static <T> AtomicLongFieldUpdater<T> ofLong(int token) {
        return new AtomicLongFieldUpdater<>() {
            public long get(T holder) { return Fields.loadBits(holder, token); }
            public void set(T holder, long value) { Fields.storeBits(holder, token, value); }
            public void lazySet(T holder, long value) { set(holder, value); }
            public boolean compareAndSet(T holder, long expected, long value) { return Fields.exchangeBits(holder, token, expected, value) == expected; }
            public boolean weakCompareAndSet(T holder, long expected, long value) { return compareAndSet(holder, expected, value); }
        };
    }

    static <T> AtomicReferenceFieldUpdater<T, Object> ofReference(int token) {
        return new AtomicReferenceFieldUpdater<>() {
            public Object get(T holder) { return Fields.load(holder, token); }
            public void set(T holder, Object value) { Fields.store(holder, token, value); }
            public void lazySet(T holder, Object value) { set(holder, value); }
            public boolean compareAndSet(T holder, Object expected, Object value) { return Fields.exchange(holder, token, expected, value) == expected; }
            public boolean weakCompareAndSet(T holder, Object expected, Object value) { return compareAndSet(holder, expected, value); }
        };
    }
}
