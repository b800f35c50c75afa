package vm;

import java.util.ResourceBundle;

/**
 * The JDK's locale data, for English and for the languages and countries that the program names. The linker
 * writes these methods. Each takes the end of a bundle's name, such as {@code _de_CH}, and gives a new bundle or null.
 */
public final class LocaleBundles {
    private LocaleBundles() {}

    /** The codes that were linked, each between spaces. */
    public static native String codes();

    public static native ResourceBundle FormatData(String suffix);
    public static native ResourceBundle CalendarData(String suffix);
    public static native ResourceBundle CurrencyNames(String suffix);
    public static native ResourceBundle LocaleNames(String suffix);
    public static native ResourceBundle TimeZoneNames(String suffix);
}
