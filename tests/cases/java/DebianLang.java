// classpath: /usr/share/java/commons-lang3.jar
// Apache Commons Lang, from Debian's libcommons-lang3-java.
import java.util.*;
import org.apache.commons.lang3.*;
import org.apache.commons.lang3.builder.*;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.math.*;
import org.apache.commons.lang3.time.DurationFormatUtils;
import org.apache.commons.lang3.tuple.Pair;

public class DebianLang {
    public static void main(String[] args) {
        System.out.println(StringUtils.center(StringUtils.capitalize("title"), 11, '*') + StringUtils.abbreviate("a rather long sentence", 12));
        System.out.println(StringUtils.join(StringUtils.splitByCharacterTypeCamelCase("parseHTTPHeader2"), '|') + " " + StringUtils.difference("abcde", "abxyz"));
        System.out.println(StringUtils.stripAccents("crème brûlée") + " " + StringUtils.swapCase("Hello") + " " + StringUtils.countMatches("banana", "an"));
        int[] numbers = ArrayUtils.addAll(new int[] {3, 1}, 4, 1, 5);
        ArrayUtils.reverse(numbers);
        System.out.println(ArrayUtils.toString(ArrayUtils.removeElement(numbers, 4)) + " " + Arrays.toString(ArrayUtils.insert(1, new String[] {"a", "c"}, "b")));
        System.out.println(Fraction.getFraction(3, 4).add(Fraction.getFraction("1 2/3")).toProperString() + " " + NumberUtils.createNumber("0x1F") + " " + Range.between(1, 9).contains(4));
        System.out.println(Pair.of("k", 2) + " " + new HashCodeBuilder().append(numbers).append("x").toHashCode());
        System.out.println(new ToStringBuilder(new DebianLang(), ToStringStyle.SHORT_PREFIX_STYLE).append("numbers", numbers).append("list", List.of(1)));
        System.out.println(DurationFormatUtils.formatDurationWords(93_784_000, true, true) + " " + RandomStringUtils.random(8, 0, 0, true, true, null, new Random(1)));
        try {
            Validate.inclusiveBetween(1, 5, 7, "%d is out of range", 7);
        } catch (IllegalArgumentException e) {
            System.out.println(ExceptionUtils.getRootCauseMessage(new RuntimeException(e)));
        }
    }
}
