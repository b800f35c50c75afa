package vm.reflect;

import vm.Table;

/** Calls of methods by the linker's tokens. The arguments must have exactly the parameters' types, boxed. */
public final class Members {
    /** The result for a method that was not linked. */
    public static final Object ABSENT = new Object();

    private Members() {}

    @Table public static Object invoke(int token, Object receiver, Object[] arguments) throws Throwable { return ABSENT; }

    /** Calls an interface's own body. */
    @Table public static Object invokeDefault(int token, Object receiver, Object[] arguments) throws Throwable { return ABSENT; }

    @Table public static Object construct(int token, Object fresh, Object[] arguments) throws Throwable { return ABSENT; }
}
