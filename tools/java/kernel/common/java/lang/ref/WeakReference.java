package java.lang.ref;

import vm.Weak;

/** Cleared once its object has no stronger reference. */
public class WeakReference<T> extends Reference<T> {
    @Weak private T referent;

    public WeakReference(T referent) {
        this(referent, null);
    }

    public WeakReference(T referent, ReferenceQueue<? super T> queue) {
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
