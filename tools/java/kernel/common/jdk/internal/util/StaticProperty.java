package jdk.internal.util;

import vm.Builtins;
import vm.SystemProperties;

/** Properties as they were at start-up. */
public final class StaticProperty {
    private StaticProperty() {}

    public static String javaHome() {
        return SystemProperties.initial("java.home");
    }

    public static String userDir() {
        return SystemProperties.initial("user.dir");
    }

    public static String userHome() {
        return SystemProperties.initial("user.home");
    }

    public static String userName() {
        return SystemProperties.initial("user.name");
    }

    public static String javaIoTmpDir() {
        return SystemProperties.initial("java.io.tmpdir");
    }

    public static String javaPropertiesDate() {
        return Builtins.property("java.properties.date");
    }

    public static String javaLocaleUseOldISOCodes() {
        return "";
    }
}
