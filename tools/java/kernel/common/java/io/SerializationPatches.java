package java.io;

import vm.Named;
import vm.Patch;

/** Serialisation is the JDK's, without the filters that security properties would configure. */
final class SerializationPatches {
    private SerializationPatches() {}

    @Patch("java.io.ObjectStreamClass")
    static final class Descriptor {
        private static void initNative() {}

        private static boolean hasStaticInitializer(Class<?> type) {
            return type.description().hasInitializer;
        }
    }

    @Patch("java.io.ObjectInputFilter$Config")
    static final class Filters {
        private static volatile ObjectInputFilter global;

        @Named("<clinit>")
        static void initialize() {}

        public static ObjectInputFilter getSerialFilter() {
            String pattern = System.getProperty("jdk.serialFilter");
            return global != null || pattern == null ? global : ObjectInputFilter.Config.createFilter(pattern);
        }

        public static synchronized void setSerialFilter(ObjectInputFilter filter) {
            if (getSerialFilter() != null) {
                throw new IllegalStateException("Serial filter can only be set once");
            }
            global = java.util.Objects.requireNonNull(filter, "filter");
        }

        static java.util.function.BinaryOperator<ObjectInputFilter> getSerialFilterFactorySingleton() {
            return (current, next) -> next != null ? next : getSerialFilter();
        }

        private static void traceFilter(String format, Object... arguments) {}
    }

    @Patch("java.io.ObjectInputStream$Logging")
    static final class Logging {
        @Named("<clinit>")
        static void initialize() {}
    }
}
