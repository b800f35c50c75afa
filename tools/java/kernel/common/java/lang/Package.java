package java.lang;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.util.HashMap;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.Manifest;
import vm.Resources;
import vm.reflect.Classes;

/** A package, with the versions in its jar's manifest and the annotations of its {@code package-info}. */
public class Package implements AnnotatedElement {
    private static final Map<String, Package> KNOWN = new HashMap<>();

    /** Any one of its classes. */
    private final Class<?> member;

    private Package(Class<?> member) {
        this.member = member;
    }

    static synchronized Package of(Class<?> member) {
        KNOWN.putIfAbsent(member.getPackageName(), new Package(member));
        return KNOWN.get(member.getPackageName());
    }

    private static boolean isInPackage(Class<?> type) { return !type.isArray() && !type.isPrimitive() && !type.isMissing(); }

    public static Package[] getPackages() {
        Map<String, Package> found = new HashMap<>();
        for (int id = 0; id < vm.Builtins.typeCount(); id++) {
            Class<?> type = Class.of(id);
            if (isInPackage(type)) {
                found.putIfAbsent(type.getPackageName(), of(type));
            }
        }
        return found.values().toArray(new Package[0]);
    }

    public static Package getPackage(String name) {
        for (int id = 0; id < vm.Builtins.typeCount(); id++) {
            Class<?> type = Class.of(id);
            if (isInPackage(type) && type.getPackageName().equals(name)) {
                return of(type);
            }
        }
        return null;
    }

    public String getName() { return member.getPackageName(); }
    public String getSpecificationTitle() { return attribute("Specification-Title"); }
    public String getSpecificationVersion() { return attribute("Specification-Version"); }
    public String getSpecificationVendor() { return attribute("Specification-Vendor"); }
    public String getImplementationTitle() { return attribute("Implementation-Title"); }
    public String getImplementationVersion() { return attribute("Implementation-Version"); }
    public String getImplementationVendor() { return attribute("Implementation-Vendor"); }
    public boolean isSealed() { return member.isPlatform(); }

    private String attribute(String key) {
        for (Resources.Entry file : Resources.named("META-INF/MANIFEST.MF")) {
            if (file.location.startsWith("jar:") && file.location.equals(Classes.location(member.key()))) {
                try {
                    Manifest manifest = new Manifest(file.open());
                    Attributes own = manifest.getAttributes(getName().replace('.', '/') + "/");
                    return own != null && own.getValue(key) != null ? own.getValue(key) : manifest.getMainAttributes().getValue(key);
                } catch (IOException damaged) {
                    throw new UncheckedIOException(damaged);
                }
            }
        }
        return null;
    }

    private Class<?> info() {
        Class<?> info = Class.find(getName() + ".package-info");
        return info != null ? info : void.class;
    }

    public <A extends Annotation> A getAnnotation(Class<A> type) { return info().getAnnotation(type); }
    public Annotation[] getAnnotations() { return info().getAnnotations(); }
    public Annotation[] getDeclaredAnnotations() { return info().getDeclaredAnnotations(); }

    @Override public int hashCode() { return getName().hashCode(); }
    @Override public String toString() { return "package " + getName(); }
}
