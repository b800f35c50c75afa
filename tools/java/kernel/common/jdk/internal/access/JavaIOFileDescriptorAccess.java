package jdk.internal.access;

import java.io.FileDescriptor;

/** All that streams and channels ask of a descriptor. */
public interface JavaIOFileDescriptorAccess {
    boolean getAppend(FileDescriptor descriptor);

    default int get(FileDescriptor descriptor) {
        return descriptor.file.result();
    }
}
