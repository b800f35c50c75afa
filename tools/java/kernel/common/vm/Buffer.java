package vm;

/** Owns a block of native memory or a mapping. Only built-ins make one. */
public final class Buffer {
    private Buffer() {}
}
