package java.lang.reflect;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Objects;
import java.util.StringJoiner;
import vm.Hidden;
import vm.Unsupported;
import vm.reflect.Boxes;
import vm.reflect.Classes;
import vm.reflect.Description;

/** The superclass of the proxy classes, which the linker writes for the lists of interfaces that it expects. */
public class Proxy implements Serializable {
    private static final long serialVersionUID = -2222568056686623797L;

    /** By token. A race only loses an entry, which is then made again. */
    private static volatile Method[] methods = {};

    protected InvocationHandler h;

    protected Proxy(InvocationHandler handler) {
        h = Objects.requireNonNull(handler);
    }

    public static Object newProxyInstance(ClassLoader loader, Class<?>[] interfaces, InvocationHandler handler) {
        Objects.requireNonNull(handler);
        int hash = 0;
        for (Class<?> type : interfaces) {
            if (!type.isInterface()) {
                throw new IllegalArgumentException(type.getName() + " is not an interface");
            }
            hash = hash * 65_599 + type.key();
        }
        Proxy proxy = (Proxy) Classes.proxy(hash);
        if (proxy == null || !Arrays.equals(proxy.getClass().getInterfaces(), interfaces)) {
            StringJoiner names = new StringJoiner(",");
            for (Class<?> type : interfaces) {
                names.add(type.getName());
            }
            throw Unsupported.unlinked("A proxy of " + names, "proxy:" + names);
        }
        proxy.h = handler;
        return proxy;
    }

    public static Class<?> getProxyClass(ClassLoader loader, Class<?>... interfaces) {
        return newProxyInstance(loader, interfaces, (proxy, method, arguments) -> null).getClass();
    }

    public static boolean isProxyClass(Class<?> type) {
        return type.getSuperclass() == Proxy.class && type.getName().startsWith("jdk.proxy");
    }

    public static InvocationHandler getInvocationHandler(Object proxy) {
        if (!isProxyClass(proxy.getClass())) {
            throw new IllegalArgumentException("not a proxy instance");
        }
        return ((Proxy) proxy).h;
    }

    private static Method method(Class<?> declarer, int token) {
        Method[] known = methods;
        if (token < known.length && known[token] != null) {
            return known[token];
        }
        known = Arrays.copyOf(known, Math.max(known.length, token + 1));
        known[token] = Mirrors.method(declarer, Description.find(declarer.description().methods, token)).copy();
        methods = known;
        return known[token];
    }

    /** The body of every method of a proxy class. */
    @Hidden
    static Object call(Proxy proxy, Class<?> declarer, int token, Object[] arguments) throws Throwable {
        Method method = method(declarer, token);
        try {
            Object result = proxy.h.invoke(proxy, method, arguments.length == 0 ? null : arguments);
            return method.getReturnType() == void.class ? null : Boxes.wrap(method.getReturnType()).cast(result);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable checked) {
            for (Class<?> declared : method.getExceptionTypes()) {
                if (declared.isInstance(checked)) {
                    throw checked;
                }
            }
            throw new UndeclaredThrowableException(checked);
        }
    }

    @vm.Patch("java.lang.reflect.InvocationHandler")
    interface Defaults {
        static Object invokeDefault(Object proxy, Method method, Object... arguments) throws Throwable {
            if (!method.isDefault() || !isProxyClass(proxy.getClass()) || !method.getDeclaringClass().isInstance(proxy)) {
                throw new IllegalArgumentException("\"" + method + "\" is not a default method of the proxy");
            }
            return Mirrors.invokeDefault(method, proxy, Mirrors.converted(arguments, method.getParameterTypes()));
        }
    }
}
