package java.nio;

import vm.Patch;

/** The JDK's type for the foreign memory beneath a buffer. A plain buffer has none. */
@Patch("jdk.internal.access.foreign.MemorySegmentProxy")
interface Segment {}
