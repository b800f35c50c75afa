package java.nio;

import vm.Patch;

/** The JDK's type for the foreign memory beneath a buffer. A plain buffer has none. */
@Patch("java.lang.foreign.MemorySegment")
interface Segment {}
