import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.text.NumberFormat;
import java.util.*;

/**
 * Runs on the JDK itself, and prints how it writes numbers in each of its locales. A line has the names of the
 * locales that agree, each between spaces, and then the columns that the kernel's {@code NumberStyle} reads.
 */
public class NumberData {
    private static final String[] SYMBOLS = {
        "zeroDigit", "digit", "patternSeparator", "decimalSeparator", "groupingSeparator", "monetarySeparator",
        "monetaryGroupingSeparator", "minusSign", "percent", "perMill", "minusSignText", "percentText", "perMillText",
        "exponentialSeparator", "infinity", "NaN",
    };

    public static void main(String[] arguments) throws Exception {
        Map<String, Set<String>> names = new TreeMap<>();
        for (Locale locale : NumberFormat.getAvailableLocales()) {
            if (!locale.hasExtensions()) {
                names.computeIfAbsent(columns(locale), columns -> new TreeSet<>()).add(locale.toString());
            }
        }
        StringBuilder text = new StringBuilder();
        names.forEach((columns, locales) -> text.append(' ').append(String.join(" ", locales)).append(" \t").append(columns).append('\n'));
        System.out.write(text.toString().getBytes(StandardCharsets.UTF_8));
        System.out.flush();
    }

    private static String columns(Locale locale) {
        DecimalFormatSymbols symbols = DecimalFormatSymbols.getInstance(locale);
        StringJoiner columns = new StringJoiner("\t");
        for (String name : SYMBOLS) {
            try {
                Field field = DecimalFormatSymbols.class.getDeclaredField(name);
                field.setAccessible(true);
                columns.add(field.get(symbols).toString());
            } catch (ReflectiveOperationException changed) {
                throw new IllegalStateException(changed);
            }
        }
        for (NumberFormat format : List.of(
                NumberFormat.getNumberInstance(locale), NumberFormat.getCurrencyInstance(locale), NumberFormat.getPercentInstance(locale))) {
            columns.add(((DecimalFormat) format).toPattern());
        }
        return columns.add(symbols.getInternationalCurrencySymbol()).add(symbols.getCurrencySymbol()).toString();
    }
}
