package java.lang;

import vm.Builtins;
import vm.Intrinsics;

/** The root class, over the VM's monitors and identity hashes. */
public class Object {
    public Object() {}

    public final Class<?> getClass() {
        return Class.of(Intrinsics.typeOf(this));
    }

    public int hashCode() {
        return Builtins.identityHash(this);
    }

    public boolean equals(Object other) {
        return this == other;
    }

    protected Object clone() throws CloneNotSupportedException {
        if (!(this instanceof Cloneable)) {
            throw new CloneNotSupportedException(getClass().getName());
        }
        return Builtins.clone(this);
    }

    public String toString() {
        return getClass().getName() + "@" + Integer.toHexString(hashCode());
    }

    public final void notify() {
        Builtins.notify(this);
    }

    public final void notifyAll() {
        Builtins.notifyAll(this);
    }

    public final void wait() throws InterruptedException {
        wait(0, 0);
    }

    public final void wait(long millis) throws InterruptedException {
        wait(millis, 0);
    }

    public final void wait(long millis, int nanos) throws InterruptedException {
        long limit = Thread.toNanos(millis, nanos);
        if (!Builtins.wait(this, limit == 0 ? -1 : limit) && Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    /** Never called by the VM. */
    protected void finalize() throws Throwable {}
}
