package jdk.internal.misc;

import vm.Builtins;

/** The JDK's questions about its own start-up, which is always over. */
public final class VM {
    private VM() {}

    public static boolean isBooted() {
        return true;
    }

    public static boolean isModuleSystemInited() {
        return true;
    }

    public static boolean isSetUID() {
        return false;
    }

    public static int initLevel() {
        return 4;
    }

    public static boolean isSystemDomainLoader(ClassLoader loader) {
        return loader == null || loader == ClassLoader.getPlatformClassLoader();
    }

    public static ClassLoader latestUserDefinedLoader() {
        return ClassLoader.getSystemClassLoader();
    }

    public static String getSavedProperty(String name) {
        String given = Builtins.property(name);
        return given != null ? given : Builtins.hostProperty(name);
    }

    /** Nanoseconds since the given second, or -1 if that is too far off to count from. */
    public static long getNanoTimeAdjustment(long epochSecond) {
        long now = Builtins.wallTime();
        return Math.abs(now / 1_000_000_000 - epochSecond) >= 1L << 32 ? -1 : now - epochSecond * 1_000_000_000;
    }
}
