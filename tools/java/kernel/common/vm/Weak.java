package vm;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** The collector clears this field once nothing else keeps its object alive. */
@Target(ElementType.FIELD)
public @interface Weak {}
