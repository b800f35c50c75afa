package vm;

/** What the program's code shows a need for. The linker answers, and links only the side that is taken. Not for initialisers. */
public final class Needs {
    private Needs() {}

    public static native boolean members();
    public static native boolean initializers();
    public static native boolean proxies();
    public static native boolean allCharsets();
    public static native boolean cryptography();
    public static native boolean network();
    public static native boolean remoteUrls();
    public static native boolean tls();
    public static native boolean virtualThreads();
    public static native boolean platformBeans();
    public static native boolean charsets();
    public static native boolean otherLocales();
}
