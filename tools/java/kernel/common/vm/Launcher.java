package vm;

/** The entry point of every linked program. */
public final class Launcher {
    private Launcher() {}

    @Hidden
    public static void main(String[] arguments) {
        Throwable failure = null;
        try {
            Intrinsics.main(arguments);
        } catch (Throwable uncaught) {
            failure = uncaught;
        }
        Thread.mainEnded(failure);
    }
}
