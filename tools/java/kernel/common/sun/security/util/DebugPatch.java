package sun.security.util;

import vm.Named;
import vm.Patch;

/** The security classes never trace what they do. */
@Patch("sun.security.util.Debug")
final class DebugPatch {
    @Named("<clinit>")
    static void initialize() {}

    public static Debug getInstance(String option) { return null; }
    public static Debug getInstance(String option, String prefix) { return null; }
    public static Debug of(String prefix, String property) { return null; }
    public static boolean isOn(String option) { return false; }
    public static boolean isVerbose() { return false; }
}
