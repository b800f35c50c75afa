package vm;

import java.util.ResourceBundle;

/**
 * The JDK's locale data, for English and for the languages and countries that the program names. Each family takes
 * the hash code of the end of a bundle's name, such as {@code _de_CH}, and gives a new bundle or null.
 */
public final class LocaleBundles {
    private LocaleBundles() {}

    /** The codes that were linked, each between spaces. */
    @Table public static String codes(int zero) { return ""; }

    @Table public static ResourceBundle FormatData(int suffix) { return null; }
    @Table public static ResourceBundle CalendarData(int suffix) { return null; }
    @Table public static ResourceBundle CurrencyNames(int suffix) { return null; }
    @Table public static ResourceBundle LocaleNames(int suffix) { return null; }
    @Table public static ResourceBundle TimeZoneNames(int suffix) { return null; }
    @Table public static ResourceBundle CollationData(int suffix) { return null; }
}
