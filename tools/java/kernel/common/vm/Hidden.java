package vm;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Leaves a method out of stack traces. */
@Target({ElementType.METHOD, ElementType.CONSTRUCTOR})
public @interface Hidden {}
