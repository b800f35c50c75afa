package vm.lowering;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;

/** What {@code newUpdater} gives, once the linker has turned its arguments into a field's token. */
final class Updaters {
    private Updaters() {}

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
