package java.util;

import vm.Patch;

/** Tree bins find out whether two keys compare by trying, not by reading generic signatures. */
final class HashMapPatches {
    private HashMapPatches() {}

    @SuppressWarnings("unchecked")
    static int tryCompare(Class<?> type, Object key, Object other) {
        try {
            return other != null && other.getClass() == type ? ((Comparable<Object>) key).compareTo(other) : 0;
        } catch (ClassCastException comparesWithAnotherType) {
            return 0;
        }
    }

    @Patch("java.util.HashMap")
    static final class Plain {
        static Class<?> comparableClassFor(Object key) {
            return key instanceof Comparable ? key.getClass() : null;
        }

        static int compareComparables(Class<?> type, Object key, Object other) {
            return tryCompare(type, key, other);
        }
    }

    @Patch("java.util.concurrent.ConcurrentHashMap")
    static final class Concurrent {
        static Class<?> comparableClassFor(Object key) {
            return HashMap.comparableClassFor(key);
        }

        static int compareComparables(Class<?> type, Object key, Object other) {
            return tryCompare(type, key, other);
        }
    }
}
