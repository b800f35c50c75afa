package java.lang.invoke;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;

/** A handle behind an interface, as a proxy. */
public final class MethodHandleProxies {
    private MethodHandleProxies() {}

    public static <T> T asInterfaceInstance(Class<T> type, MethodHandle target) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, given) -> {
            Object[] arguments = given == null ? new Object[0] : given;
            if (method.getDeclaringClass() != Object.class) {
                MethodType called = MethodType.methodType(method.getReturnType(), method.getParameterTypes());
                return method.isDefault() ? InvocationHandler.invokeDefault(proxy, method, arguments) : target.asType(called).body.call(arguments);
            }
            return switch (method.getName()) {
                case "equals" -> proxy == arguments[0];
                case "hashCode" -> System.identityHashCode(proxy);
                default -> proxy.getClass().getName() + "@" + Integer.toHexString(System.identityHashCode(proxy));
            };
        }));
    }
}
