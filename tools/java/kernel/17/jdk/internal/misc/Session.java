package jdk.internal.misc;

import vm.Patch;

/** The JDK's type for the lifetime of foreign memory. A plain buffer has none, and passes null. */
@Patch("jdk.internal.misc.ScopedMemoryAccess$Scope")
final class Session {}
