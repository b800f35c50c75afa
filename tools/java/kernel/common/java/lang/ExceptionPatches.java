package java.lang;

import vm.Builtins;
import vm.Patch;

/** The messages of exceptions that the VM throws. */
final class ExceptionPatches {
    private ExceptionPatches() {}

    /** The VM leaves only a number, of which a message is made when one is asked for. */
    @Patch("java.lang.NullPointerException")
    static final class Null extends RuntimeException {
        private transient long site;

        @Override
        public String getMessage() {
            return site == 0 ? super.getMessage() : Builtins.nullMessage(site);
        }

        @Override
        public Throwable fillInStackTrace() {
            return super.fillInStackTrace();
        }
    }

    /** Adds the modules that HotSpot names, of which the VM knows nothing. */
    @Patch("java.lang.ClassCastException")
    static final class Cast extends RuntimeException {
        private static final String START = "class ";
        private static final String MIDDLE = " cannot be cast to class ";

        @Override
        public String getMessage() {
            String message = super.getMessage();
            int middle = message == null || !message.startsWith(START) || message.endsWith(")") ? -1 : message.indexOf(MIDDLE);
            if (middle < START.length()) {
                return message;
            }
            String actual = message.substring(START.length(), middle);
            String wanted = message.substring(middle + MIDDLE.length());
            String first = homeOf(actual).equals(homeOf(wanted)) ? " and " + wanted + " are" : " is" + homeOf(actual) + "; " + wanted + " is";
            return message + " (" + actual + first + homeOf(wanted) + ")";
        }

        private static String homeOf(String type) {
            boolean isArray = type.startsWith("[");
            boolean isPlatform = isArray && !type.endsWith(";")
                    || StackTraceElement.isPlatform(isArray ? type.substring(type.indexOf('L') + 1) : type);
            return isPlatform ? " in module java.base of loader 'bootstrap'" : " in unnamed module of loader 'app'";
        }
    }
}
