package vm;

/** The entry point of every linked program. */
public final class Launcher {
    private Launcher() {}

    @Hidden
    public static void main(String[] arguments) {
        try {
            Intrinsics.main(arguments);
        } catch (Throwable uncaught) {
            uncaught.printStackTrace();
            Builtins.exit(1);
        }
    }
}
