package java.lang;

import vm.Alias;
import vm.Patch;

/** Names the JDK's nested class, which outlives its replaced outer one. */
@Patch("java.lang.Runtime$Version")
final class RuntimeVersion {
    @Alias
    public static native RuntimeVersion parse(String text);
}
