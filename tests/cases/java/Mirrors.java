// What Class can tell without reflection on members.
import java.lang.reflect.Array;
import java.lang.reflect.Modifier;
import java.util.*;

public class Mirrors {
    interface Shape {}
    record Circle(double radius) implements Shape {}
    enum Level { LOW, HIGH {} }
    abstract static class Base<T> implements Comparable<T> {}

    public static void main(String[] args) throws Exception {
        class Local {}
        for (Class<?> type : List.of(int.class, void.class, String[][].class, long[].class, Shape.class, Circle.class,
                Level.class, Level.HIGH.getClass(), Base.class, Local.class, new Object() {}.getClass(), Map.Entry.class)) {
            System.out.println(type + "|" + type.getSimpleName() + "|" + type.getCanonicalName() + "|" + type.getTypeName() + "|" + type.getSuperclass()
                    + "|" + type.isEnum() + type.isRecord() + type.isInterface() + type.isPrimitive() + Modifier.isAbstract(type.getModifiers()));
        }
        System.out.println(Arrays.toString(Circle.class.getInterfaces()) + Arrays.toString(Level.class.getEnumConstants()) + Circle.class.getEnclosingClass());
        Map<Class<?>, Object> byType = new HashMap<>(Map.of(Shape.class, new Circle(2), Integer.TYPE, 1));
        System.out.println(Shape.class.cast(byType.get(Shape.class)) + " " + byType.get(int.class) + " " + Number.class.isAssignableFrom(Long.class));
        Object grid = Array.newInstance(int.class, 2, 3);
        Array.setInt(Array.get(grid, 1), 2, 9);
        System.out.println(Arrays.deepToString((int[][]) grid) + " " + String.class.getPackageName());
        System.out.println(Class.forName("java.lang.String") == String.class);
        try {
            Class.forName("no.such.Driver");
        } catch (ClassNotFoundException e) {
            System.out.println(e);
        }
    }
}
