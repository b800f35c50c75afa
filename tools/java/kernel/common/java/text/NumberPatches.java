package java.text;

import java.util.Currency;
import java.util.Locale;
import vm.Alias;
import vm.Needs;
import vm.Patch;

/** Numbers are written by a {@link NumberStyle}, so most programs link and load none of the JDK's locale data. */
final class NumberPatches {
    private NumberPatches() {}

    @Patch("java.text.DecimalFormatSymbols")
    static final class Symbols {
        @Alias private Locale locale;
        @Alias private char zeroDigit, digit, patternSeparator, minusSign, percent, perMill, exponential;
        @Alias private char decimalSeparator, groupingSeparator, monetarySeparator, monetaryGroupingSeparator;
        @Alias private String minusSignText, percentText, perMillText, exponentialSeparator, infinity, NaN;
        @Alias private String intlCurrencySymbol, currencySymbol;
        @Alias private Currency currency;
        @Alias private volatile boolean currencyInitialized;

        public static DecimalFormatSymbols getInstance(Locale locale) {
            return new DecimalFormatSymbols(locale);
        }

        /** See {@link Decimal}. */
        @Override
        public String toString() {
            return super.toString();
        }

        @Alias private native void initialize$original(Locale locale);
        @Alias private native void initializeCurrency$original(Locale locale);

        private void initialize(Locale locale) {
            NumberStyle style = NumberStyle.of(locale);
            if (style == null) {
                initialize$original(locale);
                return;
            }
            this.locale = locale;
            zeroDigit = style.character(0);
            digit = style.character(1);
            patternSeparator = style.character(2);
            decimalSeparator = style.character(3);
            groupingSeparator = style.character(4);
            monetarySeparator = style.character(5);
            monetaryGroupingSeparator = style.character(6);
            minusSign = style.character(7);
            percent = style.character(8);
            perMill = style.character(9);
            minusSignText = style.symbol(10);
            percentText = style.symbol(11);
            perMillText = style.symbol(12);
            exponential = (exponentialSeparator = style.symbol(13)).charAt(0);
            infinity = style.symbol(14);
            NaN = style.symbol(15);
        }

        private void initializeCurrency(Locale locale) {
            if (currencyInitialized) {
                return;
            }
            NumberStyle style = NumberStyle.of(locale);
            if (Needs.otherLocales() && (style == null || !style.isExact)) {
                initializeCurrency$original(locale);
                return;
            }
            style = style == null ? NumberStyle.of(locale.stripExtensions()) : style;
            currency = Currency.getInstance(intlCurrencySymbol = style.currencyCode());
            currencySymbol = style.currencySymbol();
            currencyInitialized = true;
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
        // The JDK's numbers for the styles.
        private static final int NUMBER = 0;
        private static final int CURRENCY = 1;
        private static final int INTEGER = 4;
        private static final int COMPACT = 5;

        @Alias private static native NumberFormat getInstance$original(Locale locale, NumberFormat.Style length, int style);

        @Alias
        private static native NumberFormat getInstance(sun.util.locale.provider.LocaleProviderAdapter adapter, Locale locale, NumberFormat.Style length, int style);

        public static NumberFormat getCompactNumberInstance() {
            return getCompactNumberInstance(Locale.getDefault(Locale.Category.FORMAT), NumberFormat.Style.SHORT);
        }

        public static NumberFormat getCompactNumberInstance(Locale locale, NumberFormat.Style length) {
            return getInstance(sun.util.locale.provider.LocaleProviderAdapter.forJRE(), locale, java.util.Objects.requireNonNull(length), COMPACT);
        }

        private static NumberFormat getInstance(Locale locale, NumberFormat.Style length, int choice) {
            NumberStyle style = NumberStyle.of(locale);
            if (style == null || Needs.otherLocales() && choice == CURRENCY && !style.isExact) {
                return getInstance$original(locale, length, choice);
            }
            DecimalFormat format = new DecimalFormat(style.pattern(choice == INTEGER ? NUMBER : choice), new DecimalFormatSymbols(locale));
            if (choice == INTEGER) {
                format.setMaximumFractionDigits(0);
                format.setParseIntegerOnly(true);
            }
            return format;
        }
    }
}
