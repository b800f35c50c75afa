package java.lang.invoke;

/** For libraries that call it themselves. The linker writes a class for each of javac's lambdas. */
public final class LambdaMetafactory {
    private LambdaMetafactory() {}

    public static CallSite metafactory(MethodHandles.Lookup caller, String name, MethodType factory, MethodType erased, MethodHandle body, MethodType exact) {
        return new ConstantCallSite(new MethodHandle(factory,
                captured -> MethodHandleProxies.asInterfaceInstance(factory.result, MethodHandles.insertArguments(body, 0, captured).asType(exact))));
    }

    public static CallSite altMetafactory(MethodHandles.Lookup caller, String name, MethodType factory, Object... rest) {
        return metafactory(caller, name, factory, (MethodType) rest[0], (MethodHandle) rest[1], (MethodType) rest[2]);
    }
}
