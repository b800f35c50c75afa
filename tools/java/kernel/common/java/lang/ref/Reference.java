package java.lang.ref;

/** A reference that the collector may clear. Each subclass holds the field, since the field has the strength. */
public abstract class Reference<T> {
    private static Object neverReferenced;

    /** Null once this has been enqueued, or if it never will be. */
    volatile ReferenceQueue<? super T> queue;
    volatile boolean enqueued;
    Reference<?> next;

    Reference(ReferenceQueue<? super T> queue) {
        this.queue = queue;
    }

    abstract T referent();

    abstract void forget();

    public T get() {
        return referent();
    }

    public final boolean refersTo(T object) {
        return referent() == object;
    }

    public void clear() {
        forget();
    }

    public boolean enqueue() {
        forget();
        return moveToQueue();
    }

    final boolean moveToQueue() {
        ReferenceQueue<? super T> target = queue;
        return target != null && target.add(this);
    }

    public boolean isEnqueued() {
        ReferenceQueue.deliverCleared();
        return enqueued;
    }

    /** The comparison is a use that no optimiser can drop, so the argument stays in a live register until here. */
    public static void reachabilityFence(Object object) {
        if (object == neverReferenced) {
            neverReferenced = null;
        }
    }
}
