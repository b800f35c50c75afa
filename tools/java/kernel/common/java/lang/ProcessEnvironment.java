package java.lang;

import java.util.HashMap;
import java.util.Map;

/** The environment that a {@code ProcessBuilder} starts from. */
final class ProcessEnvironment {
    static final int MIN_NAME_LENGTH = 0;

    private ProcessEnvironment() {}

    static Map<String, String> environment() { return new HashMap<>(System.getenv()); }
    static Map<String, String> emptyEnvironment(int capacity) { return new HashMap<>(); }
}
