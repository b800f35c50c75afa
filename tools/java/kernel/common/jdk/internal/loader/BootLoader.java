package jdk.internal.loader;

/** The kernel stands in for the JDK's native libraries, so there is none to load. */
public final class BootLoader {
    private BootLoader() {}

    public static void loadLibrary(String name) {}
}
