package vm;

/** Thrown when a program runs into a part of a library that could not be linked. */
public final class Unsupported extends NoClassDefFoundError {
    private Unsupported(String message) {
        super(message);
    }

    @Hidden
    public static Error missing(String what) {
        return new Unsupported(what.concat(" is not available on this VM"));
    }
}
