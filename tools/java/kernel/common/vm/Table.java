package vm;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Marks a static method to which the linker adds cases, chosen by its first {@code int}. Its own body serves the rest. */
@Target(ElementType.METHOD)
public @interface Table {}
