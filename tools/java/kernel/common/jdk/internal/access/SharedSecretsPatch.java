package jdk.internal.access;

import java.io.FileDescriptor;
import vm.Alias;
import vm.Named;
import vm.Patch;

/** Reaches each package's accessor directly, where the JDK would load its class by name. */
@Patch("jdk.internal.access.SharedSecrets")
final class SharedSecretsPatch {
    @Alias private static JavaUtilCollectionAccess javaUtilCollectionAccess;
    @Alias private static RandomAccess javaUtilConcurrentTLRAccess;

    @Named("<clinit>")
    static void initialize() {}

    public static JavaLangAccess getJavaLangAccess() {
        return LanguageAccess.INSTANCE;
    }

    public static JavaIOFileDescriptorAccess getJavaIOFileDescriptorAccess() {
        return FileDescriptor.ACCESS;
    }

    public static JavaUtilCollectionAccess getJavaUtilCollectionAccess() {
        CollectionAccessOwner.ensureInitialized();
        return javaUtilCollectionAccess;
    }

    public static RandomAccess getJavaUtilConcurrentTLRAccess() {
        RandomAccessOwner.ensureInitialized();
        return javaUtilConcurrentTLRAccess;
    }

    @Patch("jdk.internal.access.JavaUtilConcurrentTLRAccess")
    interface RandomAccess {}

    // Each of these registers its accessor when it is initialised, which any static call brings about.

    @Patch("java.util.ImmutableCollections$Access")
    static final class CollectionAccessOwner {
        static void ensureInitialized() {}
    }

    @Patch("java.util.concurrent.ThreadLocalRandom$Access")
    static final class RandomAccessOwner {
        static void ensureInitialized() {}
    }
}
