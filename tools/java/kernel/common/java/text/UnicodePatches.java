package java.text;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Locale;
import jdk.internal.icu.util.VersionInfo;
import vm.Alias;
import vm.Patch;
import vm.Unsupported;

/** The parts of Unicode that the JDK reads from files. */
final class UnicodePatches {
    private UnicodePatches() {}

    @Patch("jdk.internal.icu.impl.ICUBinary")
    static final class Tables {
        @SuppressWarnings("deprecation")
        private static final String FOLDER = "/jdk/internal/icu/impl/data/icudt" + VersionInfo.ICU_DATA_VERSION_PATH;

        public static ByteBuffer getRequiredData(String path) throws IOException {
            InputStream table = switch (path) {
                case FOLDER + "/nfc.nrm" -> Object.class.getResourceAsStream(FOLDER + "/nfc.nrm");
                case FOLDER + "/nfkc.nrm" -> Object.class.getResourceAsStream(FOLDER + "/nfkc.nrm");
                default -> throw Unsupported.missing("The Unicode table " + path);
            };
            return ByteBuffer.wrap(table.readAllBytes());
        }
    }

    /** English needs no rules beyond the default ones. */
    @Patch("java.text.Collator")
    static final class Collation {
        public static Collator getInstance(Locale locale) throws ParseException {
            if (!locale.getLanguage().isEmpty() && !locale.getLanguage().equals("en")) {
                throw Unsupported.missing("Collation for " + locale);
            }
            Collator collator = new RuleBasedCollator(DefaultRules.DEFAULTRULES);
            collator.setDecomposition(Collator.NO_DECOMPOSITION);
            return collator;
        }
    }

    @Patch("sun.util.locale.provider.CollationRules")
    static final class DefaultRules {
        @Alias static String DEFAULTRULES;
    }

    /** Takes a word to be a run of letters, marks, digits and apostrophes, where the JDK has a table of rules. */
    @Patch("java.lang.ConditionalSpecialCasing")
    static final class FinalSigma {
        @Alias
        private static native boolean isCased(int codePoint);

        private static boolean isFinalCased(String text, int index, Locale locale) {
            return casedFollows(text, index, -1) && !casedFollows(text, index, 1);
        }

        private static boolean casedFollows(String text, int index, int step) {
            for (int at = index + step; at >= 0 && at < text.length(); at += step) {
                char unit = text.charAt(at);
                if (isCased(unit)) {
                    return true;
                }
                if (!Character.isLetterOrDigit(unit) && Character.getType(unit) != Character.NON_SPACING_MARK && unit != '\'') {
                    break;
                }
            }
            return false;
        }
    }
}
