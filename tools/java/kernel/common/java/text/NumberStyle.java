package java.text;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import vm.Text;

/** How numbers are written in one locale. Every program that formats numbers carries this for all locales. */
final class NumberStyle {
    // The columns that follow the symbols.
    private static final int PATTERNS = 16;
    private static final int CURRENCY = 19;

    private static final NumberStyle AMERICAN = new NumberStyle("0\t#\t;\t.\t,\t.\t,\t-\t%\t‰\t-\t%\t‰\tE\t∞\tNaN\t#,##0.###\t¤#,##0.00\t#,##0%\tUSD\t$", true);

    private static String table;

    private final List<String> columns;
    /** Whether it is that of the very locale, and not only of its language. */
    final boolean isExact;

    private NumberStyle(String row, boolean isExact) {
        this.columns = Text.split(row, '\t');
        this.isExact = isExact;
    }

    /** Null for a locale with extensions, which can change anything. */
    static NumberStyle of(Locale locale) {
        if (locale.equals(Locale.US)) {
            return AMERICAN;
        }
        if (locale.hasExtensions()) {
            return null;
        }
        String language = locale.getLanguage();
        String[] names = {
            locale.toString(), language + "_" + locale.getCountry(), language + "__#" + locale.getScript(), language, "",
        };
        for (int i = 0; ; i++) {
            int found = table().indexOf(" " + names[i] + " ");
            if (found >= 0) {
                return new NumberStyle(table.substring(table.indexOf('\t', found), table.indexOf('\n', found)), i < 2);
            }
        }
    }

    private static synchronized String table() {
        try {
            if (table == null) {
                table = new String(Object.class.getResourceAsStream("/vm/numbers.txt").readAllBytes(), StandardCharsets.UTF_8);
            }
            return table;
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    String symbol(int column) { return columns.get(column); }
    char character(int column) { return symbol(column).charAt(0); }
    /** For a number, a currency or a percentage: 0 to 2. */
    String pattern(int style) { return columns.get(PATTERNS + style); }
    String currencyCode() { return columns.get(CURRENCY); }
    String currencySymbol() { return columns.get(CURRENCY + 1); }
}
