package sun.security.util;

/** The security classes never trace what they do. */
public class Debug {
    private Debug() {}

    public static Debug getInstance(String option) { return null; }
    public static Debug getInstance(String option, String prefix) { return null; }
    public static boolean isOn(String option) { return false; }
    public static boolean isVerbose() { return false; }
    public static String toHexString(java.math.BigInteger number) { return number.toString(16); }
}
