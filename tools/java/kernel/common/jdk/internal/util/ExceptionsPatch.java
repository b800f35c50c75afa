package jdk.internal.util;

import vm.Alias;
import vm.Patch;

/** What JDK 25's messages may reveal, as its default security settings have it. */
@Patch("jdk.internal.util.Exceptions")
final class ExceptionsPatch {
    @Alias private static volatile boolean enhancedNonSocketExceptionText;

    public static void setup() {
        enhancedNonSocketExceptionText = true;
    }
}
