package java.lang;

import java.io.InputStream;
import vm.Resources;

/** There are two: the class path's, which has no name, and one that stands for the whole JDK. */
public final class Module {
    static final Module UNNAMED = new Module(null);
    static final Module BASE = new Module("java.base");

    private final String name;

    private Module(String name) {
        this.name = name;
    }

    public String getName() { return name; }
    public boolean isNamed() { return name != null; }
    public ClassLoader getClassLoader() { return isNamed() ? null : ClassLoader.getSystemClassLoader(); }
    public java.lang.module.ModuleDescriptor getDescriptor() { return null; }
    public ModuleLayer getLayer() { return null; }

    public boolean isExported(String name) {
        boolean isInternal = name.startsWith("sun.") || name.contains(".internal") || name.startsWith("com.sun.beans") || name.startsWith("com.sun.jmx");
        return !isInternal || isOpen(name);
    }

    public boolean isOpen(String name) { return !isNamed() || name.equals("sun.misc") || name.equals("sun.reflect"); }
    public boolean isExported(String name, Module other) { return other == this || isExported(name); }
    public boolean isOpen(String name, Module other) { return other == this || isOpen(name); }
    public boolean canRead(Module other) { return true; }
    public boolean canUse(Class<?> service) { return true; }
    public Module addReads(Module other) { return this; }
    public Module addUses(Class<?> service) { return this; }
    public Module addExports(String name, Module other) { return this; }
    public Module addOpens(String name, Module other) { return this; }

    public InputStream getResourceAsStream(String name) {
        return Resources.stream(name.startsWith("/") ? name.substring(1) : name);
    }

    @Override
    public String toString() {
        return isNamed() ? "module " + name : "unnamed module @" + Integer.toHexString(hashCode());
    }
}
