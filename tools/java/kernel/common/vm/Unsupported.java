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

    // Libraries catch these two to tell one version of a class from another.

    @Hidden
    static Error missingMethod(String what) {
        return new NoSuchMethodError(what.concat(" is not available on this VM"));
    }

    @Hidden
    static Error missingField(String what) {
        return new NoSuchFieldError(what.concat(" is not available on this VM"));
    }

    /** For what the linker could have kept. */
    @Hidden
    public static Error unlinked(String what, String pattern) {
        return new Unsupported(what + " was not linked: link with --keep '" + pattern + "'");
    }
}
