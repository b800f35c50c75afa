package jdk.internal.vm;

import vm.Named;
import vm.Patch;

/** No thread is ever inside a structured scope. See {@link ThreadContainer}. */
@Patch("jdk.internal.vm.ScopedValueContainer")
final class ScopedValueContainerPatch {
    @Named("<clinit>")
    static void initialize() {}

    static Scope head() {
        return null;
    }

    @Patch("jdk.internal.vm.StackableScope")
    static final class Scope {}
}
