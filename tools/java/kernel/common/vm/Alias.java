package vm;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Marks a member of a patch that only stands for the target's own. One named {@code method$original}
 * stands for a method that the patch replaces. */
@Target({ElementType.FIELD, ElementType.METHOD, ElementType.CONSTRUCTOR})
public @interface Alias {}
