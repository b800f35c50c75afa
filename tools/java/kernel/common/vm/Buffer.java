package vm;

/** Native memory under the tag Other. Only {@link Builtins#bufferAllocate} makes one. */
public final class Buffer {
    private Buffer() {}
}
