package vm.reflect;

import vm.Table;

/** What the linker knows of classes, each by its key. */
public final class Classes {
    private Classes() {}

    /** What {@code values()} gives for an enum. */
    @Table public static Object[] enumValues(int key) { return null; }

    /** The keys of the interfaces that a class names itself. */
    @Table public static String interfaces(int key) { return ""; }

    /** The URL of the jar or folder that a class came from. */
    @Table public static String location(int key) { return null; }

    @Table static String description(int key) { return null; }

    /** The id of an array type that a description names, by its base there times 256 plus its dimensions. */
    @Table static int array(int number) { return -1; }

    @Table public static void initialize(int key) {}

    /** An instance on which no constructor has run. */
    @Table public static Object allocate(int key) { return null; }

    /** An instance of a proxy class, by a hash of the keys of its interfaces. */
    @Table public static Object proxy(int hash) { return null; }
}
