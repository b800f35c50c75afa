package jdk.internal.access;

import java.io.FileDescriptor;

/** All that {@code FileOutputStream} asks of a descriptor. */
public interface JavaIOFileDescriptorAccess {
    boolean getAppend(FileDescriptor descriptor);
}
