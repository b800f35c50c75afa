package vm;

import java.util.ArrayList;
import java.util.List;

/** Takes apart the lists that built-ins give as one string. */
public final class Text {
    private Text() {}

    /** The pieces between separators, without empty ones. */
    public static List<String> split(String text, char separator) {
        List<String> pieces = new ArrayList<>();
        for (int start = 0; start < text.length(); ) {
            int end = text.indexOf(separator, start);
            end = end < 0 ? text.length() : end;
            if (end > start) {
                pieces.add(text.substring(start, end));
            }
            start = end + 1;
        }
        return pieces;
    }
}
