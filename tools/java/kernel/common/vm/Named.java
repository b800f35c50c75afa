package vm;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Gives a method of a patch a name that Java cannot spell, such as {@code <clinit>}. A patch's
 * constructor replaces the target's only if it is named {@code <init>}. */
@Target({ElementType.METHOD, ElementType.CONSTRUCTOR})
public @interface Named {
    String value();
}
