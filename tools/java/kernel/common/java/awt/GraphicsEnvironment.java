package java.awt;

/** There is never a display. */
public final class GraphicsEnvironment {
    private GraphicsEnvironment() {}

    public static boolean isHeadless() {
        return true;
    }
}
