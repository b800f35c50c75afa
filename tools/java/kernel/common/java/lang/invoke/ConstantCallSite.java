package java.lang.invoke;

/** A site that keeps its first handle. */
public class ConstantCallSite extends CallSite {
    public ConstantCallSite(MethodHandle target) {
        super(target);
    }

    @Override
    public final void setTarget(MethodHandle next) {
        throw new UnsupportedOperationException();
    }
}
