package vm;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Adds this class's members to the named JDK class, in place of any with the same name and descriptor. The
 * patch's own name means the target wherever it appears. */
@Target(ElementType.TYPE)
public @interface Patch {
    String value();
}
