package java.lang;

/** Stands for the application's loader where libraries pass one around. It loads nothing. */
public class ClassLoader {
    private static final ClassLoader APPLICATION = new ClassLoader("app");

    private final String name;

    private ClassLoader(String name) {
        this.name = name;
    }

    public static ClassLoader getSystemClassLoader() {
        return APPLICATION;
    }

    public String getName() {
        return name;
    }

    public final ClassLoader getParent() {
        return null;
    }
}
