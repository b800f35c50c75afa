package java.awt;

/** Lets the plain values of this package, such as colours and rectangles, be initialised. */
final class Toolkit {
    private Toolkit() {}

    static void loadLibraries() {}
}
