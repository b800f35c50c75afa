package vm;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Gives a method of a patch a name that Java cannot spell, such as {@code <clinit>}. */
@Target(ElementType.METHOD)
public @interface Named {
    String value();
}
