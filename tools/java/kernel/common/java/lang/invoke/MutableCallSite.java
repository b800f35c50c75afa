package java.lang.invoke;

/** A site whose changes every thread sees at once. */
public class MutableCallSite extends CallSite {
    public MutableCallSite(MethodHandle target) {
        super(target);
    }

    public MutableCallSite(MethodType type) {
        super(new MethodHandle(type, arguments -> {
            throw new IllegalStateException("uninitialized call site");
        }));
    }

    public static void syncAll(MutableCallSite[] sites) {}
}
