package vm;

import java.io.IOException;
import java.util.List;

/** Reads the files of Linux's /proc. One that cannot be read seems empty. */
public final class Proc {
    /** The same on every Linux. */
    public static final long NANOS_PER_TICK = 10_000_000;

    // Positions among what stat gives.
    public static final int PARENT = 1;
    public static final int USER_TICKS = 11;
    public static final int SYSTEM_TICKS = 12;
    public static final int START_TICKS = 19;

    private Proc() {}

    public static String text(String name) {
        try (var input = new java.io.FileInputStream("/proc/" + name)) {
            return new String(input.readAllBytes());
        } catch (IOException unreadable) {
            return "";
        }
    }

    /** The words after a label, up to the end of their line. */
    public static List<String> after(String name, String label) {
        String text = "\n" + text(name) + "\n";
        int found = text.indexOf("\n" + label);
        int start = found + 1 + label.length();
        return found < 0 ? List.of() : Text.split(text.substring(start, text.indexOf('\n', start)).replace('\t', ' '), ' ');
    }

    /** The words of a process's stat file after its name, which may hold any character. */
    public static List<String> stat(String process) {
        String text = text(process + "/stat");
        return Text.split(text.substring(text.lastIndexOf(')') + 1), ' ');
    }

    /** -1 if there is no number there. */
    public static long number(List<String> words, int position) {
        return position < words.size() && Character.isDigit(words.get(position).charAt(0)) ? Long.parseLong(words.get(position)) : -1;
    }

    /** -1 if the process is gone. */
    public static long cpuNanos(String process) {
        List<String> stat = stat(process);
        return stat.isEmpty() ? -1 : (number(stat, USER_TICKS) + number(stat, SYSTEM_TICKS)) * NANOS_PER_TICK;
    }
}
