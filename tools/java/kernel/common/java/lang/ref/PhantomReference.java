package java.lang.ref;

import vm.Weak;

/** Without finalizers, this is a weak reference that never gives its object back. */
public class PhantomReference<T> extends Reference<T> {
    @Weak private T referent;

    public PhantomReference(T referent, ReferenceQueue<? super T> queue) {
        super(queue);
        this.referent = referent;
    }

    @Override
    public T get() {
        return null;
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
