package java.lang.ref;

import vm.Soft;

/** Cleared only when the heap would otherwise run out. */
public class SoftReference<T> extends Reference<T> {
    @Soft private T referent;

    public SoftReference(T referent) {
        this(referent, null);
    }

    public SoftReference(T referent, ReferenceQueue<? super T> queue) {
        super(queue);
        this.referent = referent;
    }

    @Override
    final T referent() {
        return referent;
    }

    @Override
    final void forget() {
        referent = null;
    }
}
