package vm;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** As {@link Weak}, but only when memory runs short. */
@Target(ElementType.FIELD)
public @interface Soft {}
