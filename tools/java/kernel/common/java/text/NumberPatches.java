package java.text;

import java.util.Locale;
import vm.Alias;
import vm.Patch;

/** Numbers in American English or the root locale need no locale data, so most programs link and load none. */
final class NumberPatches {
    private NumberPatches() {}

    static boolean isPlain(Locale locale) {
        return locale.equals(Locale.US) || locale.equals(Locale.ROOT) || locale.equals(Locale.ENGLISH);
    }

    @Patch("java.text.DecimalFormatSymbols")
    static final class Symbols {
        @Alias private Locale locale;
        @Alias private char zeroDigit, digit, patternSeparator, minusSign, percent, perMill, exponential;
        @Alias private char decimalSeparator, groupingSeparator, monetarySeparator, monetaryGroupingSeparator;
        @Alias private String minusSignText, percentText, perMillText, exponentialSeparator, infinity, NaN;

        public static DecimalFormatSymbols getInstance(Locale locale) {
            return new DecimalFormatSymbols(locale);
        }

        /** See {@link Decimal}. */
        @Override
        public String toString() {
            return super.toString();
        }

        @Alias
        private native void initialize$original(Locale locale);

        private void initialize(Locale locale) {
            if (!isPlain(locale)) {
                initialize$original(locale);
                return;
            }
            this.locale = locale;
            zeroDigit = '0';
            digit = '#';
            patternSeparator = ';';
            decimalSeparator = monetarySeparator = '.';
            groupingSeparator = monetaryGroupingSeparator = ',';
            minusSign = (minusSignText = "-").charAt(0);
            percent = (percentText = "%").charAt(0);
            perMill = (perMillText = "‰").charAt(0);
            exponential = (exponentialSeparator = "E").charAt(0);
            infinity = "∞";
            NaN = "NaN";
        }
    }

    /** JDK 25 would name the locale in words, which links all locale data into any program that prints an object. */
    @Patch("java.text.DecimalFormat")
    static final class Decimal {
        @Override
        public String toString() {
            return getClass().getName() + "@" + Integer.toHexString(hashCode());
        }
    }

    @Patch("java.text.NumberFormat")
    static final class Formats {
        @Alias
        static native NumberFormat getNumberInstance$original(Locale locale);

        public static NumberFormat getInstance() { return getNumberInstance(); }
        public static NumberFormat getInstance(Locale locale) { return getNumberInstance(locale); }
        public static NumberFormat getNumberInstance() { return getNumberInstance(Locale.getDefault(Locale.Category.FORMAT)); }

        public static NumberFormat getNumberInstance(Locale locale) {
            return isPlain(locale) ? new DecimalFormat("#,##0.###", new DecimalFormatSymbols(locale)) : getNumberInstance$original(locale);
        }
    }
}
