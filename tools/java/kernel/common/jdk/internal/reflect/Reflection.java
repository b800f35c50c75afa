package jdk.internal.reflect;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import vm.Builtins;
import vm.Hidden;

/** Who is calling, and what they may use. The JDK itself may use everything. */
public class Reflection {
    private Reflection() {}

    /** The class that called the caller. */
    @Hidden
    public static Class<?> getCallerClass() {
        return caller(1);
    }

    /** The class of the first frame, past some, that is not reflection's own. */
    @Hidden
    public static Class<?> caller(int skipped) {
        int[] frames = Builtins.backtrace();
        for (int i = 2 * skipped; i < frames.length; i += 2) {
            Class<?> type = Class.of(Builtins.methodClass(frames[i]));
            if (!isReflection(type)) {
                return type;
            }
        }
        return Object.class;
    }

    public static boolean isReflection(Class<?> type) {
        return type == Class.class || type == Reflection.class || type.getName().startsWith("java.lang.reflect.") || type.getName().startsWith("java.lang.invoke.");
    }

    /** As in the class file, where a nested class is public or has its package's access. */
    public static int getClassAccessFlags(Class<?> type) {
        int modifiers = type.getModifiers();
        return modifiers & ~(Modifier.PRIVATE | Modifier.PROTECTED | Modifier.STATIC) | (Modifier.isProtected(modifiers) ? Modifier.PUBLIC : 0);
    }

    public static boolean verifyPublicMemberAccess(Class<?> holder, int modifiers) {
        return Modifier.isPublic(modifiers & getClassAccessFlags(holder)) && holder.isExported();
    }

    public static boolean verifyMemberAccess(Class<?> caller, Class<?> holder, Class<?> target, int modifiers) {
        if (caller == holder || caller.isPlatform()) {
            return true;
        }
        boolean isNeighbour = caller.getPackageName().equals(holder.getPackageName());
        if (!holder.isExported() || !isNeighbour && !Modifier.isPublic(getClassAccessFlags(holder))) {
            return false;
        }
        if (Modifier.isPrivate(modifiers)) {
            return topLevelName(caller).equals(topLevelName(holder));
        }
        return Modifier.isPublic(modifiers) || isNeighbour || Modifier.isProtected(modifiers) && holder.isAssignableFrom(caller);
    }

    private static String topLevelName(Class<?> type) {
        String name = type.getName();
        boolean isNested = type.isMemberClass() || type.isLocalClass() || type.isAnonymousClass() || type.isHidden();
        return isNested ? name.substring(0, name.indexOf('$')) : name;
    }

    public static void ensureMemberAccess(Class<?> caller, Class<?> holder, Class<?> target, int modifiers) throws IllegalAccessException {
        if (!verifyMemberAccess(caller, holder, target, modifiers)) {
            String module = holder.isPlatform() ? " (in " + holder.getModule() + ")" : "";
            String access = Modifier.toString(modifiers);
            throw new IllegalAccessException(caller + " cannot access a member of " + holder + module
                    + (access.isEmpty() && vm.Intrinsics.featureVersion() > 21 ? " with package access" : " with modifiers \"" + access + "\""));
        }
    }

    public static Field[] filterFields(Class<?> holder, Field[] fields) { return fields; }
    public static Method[] filterMethods(Class<?> holder, Method[] methods) { return methods; }
    public static boolean isCallerSensitive(Method method) { return false; }
    public static boolean areNestMates(Class<?> one, Class<?> other) { return topLevelName(one).equals(topLevelName(other)); }
}
