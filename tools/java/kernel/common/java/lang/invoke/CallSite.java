package java.lang.invoke;

/** Holds a handle. No instruction is ever bound to one. */
public class CallSite {
    volatile MethodHandle target;

    CallSite(MethodHandle target) {
        this.target = java.util.Objects.requireNonNull(target);
    }

    public MethodType type() { return target.type; }
    public MethodHandle getTarget() { return target; }
    public MethodHandle dynamicInvoker() { return new MethodHandle(type(), arguments -> target.body.call(arguments)); }

    public void setTarget(MethodHandle next) {
        if (next.type != type()) {
            throw new WrongMethodTypeException(next + " should be of type " + type());
        }
        target = next;
    }
}
