// String.format, java.text, text blocks and the newer String methods.
import java.math.*;
import java.text.*;
import java.util.*;

public class Formatting {
    public static void main(String[] args) throws ParseException {
        System.out.printf("[%5d] [%-5d] [%05d] [%+d] [%,d] [%(d] [%x] [%#o] [%X]%n", 42, 42, -42, 42, 1234567890123L, -7, -1, 8, 48879);
        System.out.printf("[%f] [%.0f] [%10.3e] [%g] [%,.2f] [%a] [%8.2f] [%f]%n", Math.PI, 2.5, 12345.678, 1e-5, 1e9 / 7, 1.0, 1.005f, Double.NaN);
        System.out.printf("[%s] [%10S] [%.2s] [%c] [%b] [%h] [%%] [%2$s] [%<s]%n", null, "up", "cut", 0x1F600, "x", "hi");
        System.out.println("%,.3f %d".formatted(new BigDecimal("1234567.8915"), BigInteger.TWO.pow(70)));
        System.out.println(String.format(Locale.ROOT, "%,.1f", 9876.54) + " " + String.format(Locale.GERMANY, "%,.1f", 9876.54));
        for (String bad : new String[] {"%d", "%q", "%s %s", "%-d"}) {
            try {
                String.format(bad, "text");
            } catch (IllegalFormatException e) {
                System.out.println(e);
            }
        }
        System.out.println(new DecimalFormat("#,##0.00;(#)").format(-1234.565) + " " + new DecimalFormat("0.###E0").format(0.00012345));
        System.out.println(NumberFormat.getInstance().format(1234567.891) + " " + NumberFormat.getPercentInstance().format(0.256));
        System.out.println(NumberFormat.getCurrencyInstance(Locale.US).format(1999.5) + " " + NumberFormat.getCurrencyInstance(Locale.UK).format(3));
        System.out.println(NumberFormat.getInstance(Locale.forLanguageTag("it-IT")).parse("1.234,5"));
        System.out.println(NumberFormat.getCompactNumberInstance(Locale.US, NumberFormat.Style.SHORT).format(2_400_000));
        System.out.println(MessageFormat.format("{0} has {1,choice,0#no files|1#one file|1<{1,number,integer} files}", "disk", 1200));

        String page = """
            <p>
              "quoted"\tand \
            joined\s
            </p>
            """;
        System.out.print(page.indent(2));
        System.out.println(page.lines().map(String::strip).toList() + " " + "ab".repeat(3) + " " + " \u2003".isBlank());
        System.out.println("Straße İ".toUpperCase() + " " + "ΟΔΟΣ ΣΑΣ".toLowerCase() + " " + "a\\tb".translateEscapes() + " " + "Hi".compareToIgnoreCase("hI"));
        System.out.println(String.join("/", "a,b,,c,,".split(",")) + " " + "x😀y".codePoints().mapToObj(Integer::toHexString).toList());
        System.out.println(Character.getType('€') + " " + Character.isLetter('ж') + " " + Character.getNumericValue('Ⅷ') + " " + Character.UnicodeBlock.of('あ'));
        System.out.println(Long.toBinaryString(-1L >>> 60) + " " + Integer.toString(-255, 16) + " " + Long.parseUnsignedLong("18446744073709551615") + " " + Double.parseDouble("0x1.8p1"));
        try {
            ResourceBundle.getBundle("absent.Messages", Locale.US);
        } catch (MissingResourceException e) {
            System.out.println("no bundle, so built-in text");
        }
    }
}
