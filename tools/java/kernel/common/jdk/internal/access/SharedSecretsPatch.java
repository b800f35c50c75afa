package jdk.internal.access;

import java.io.FileDescriptor;
import vm.Named;
import vm.Patch;

/** The accessors of the packages whose classes the kernel replaces. */
@Patch("jdk.internal.access.SharedSecrets")
final class SharedSecretsPatch {
    @Named("<clinit>")
    static void initialize() {}

    public static JavaLangAccess getJavaLangAccess() {
        return LanguageAccess.INSTANCE;
    }

    public static JavaIOFileDescriptorAccess getJavaIOFileDescriptorAccess() {
        return FileDescriptor.ACCESS;
    }
}
