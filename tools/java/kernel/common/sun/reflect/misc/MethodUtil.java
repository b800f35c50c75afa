package sun.reflect.misc;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Calls a method directly, where the JDK would define a class to call it from. */
public final class MethodUtil {
    private MethodUtil() {}

    public static Method getMethod(Class<?> type, String name, Class<?>[] parameters) throws NoSuchMethodException {
        return type.getMethod(name, parameters);
    }

    public static Method[] getMethods(Class<?> type) {
        return type.getMethods();
    }

    public static Object invoke(Method method, Object receiver, Object[] arguments) throws InvocationTargetException, IllegalAccessException {
        return method.invoke(receiver, arguments);
    }
}
