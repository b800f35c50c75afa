package vm.lowering;

/** Receives the static methods that the linker writes. */
final class Generated {
    private Generated() {}
}
