package java.text;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Locale;
import jdk.internal.icu.util.VersionInfo;
import vm.Alias;
import vm.Needs;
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
                // For international domain names.
                case FOLDER + "/uprops.icu" -> Needs.network() ? Object.class.getResourceAsStream(FOLDER + "/uprops.icu") : null;
                case FOLDER + "/ubidi.icu" -> Needs.network() ? Object.class.getResourceAsStream(FOLDER + "/ubidi.icu") : null;
                default -> null;
            };
            if (table == null) {
                throw Unsupported.missing("The Unicode table " + path);
            }
            return ByteBuffer.wrap(table.readAllBytes());
        }
    }

    /** The rules of all locales but Thai, which has a dictionary. */
    @Patch("java.text.BreakIterator")
    static final class Breaks {
        public static BreakIterator getWordInstance(Locale locale) throws IOException {
            return new sun.text.RuleBasedBreakIterator("words", Object.class.getResourceAsStream("/sun/text/resources/WordBreakIteratorData").readAllBytes());
        }

        public static BreakIterator getLineInstance(Locale locale) throws IOException {
            return new sun.text.RuleBasedBreakIterator("lines", Object.class.getResourceAsStream("/sun/text/resources/LineBreakIteratorData").readAllBytes());
        }

        public static BreakIterator getSentenceInstance(Locale locale) throws IOException {
            return new sun.text.RuleBasedBreakIterator("sentences", Object.class.getResourceAsStream("/sun/text/resources/SentenceBreakIteratorData").readAllBytes());
        }

        public static BreakIterator getCharacterInstance(Locale locale) throws IOException {
            return vm.Intrinsics.featureVersion() >= 20 ? (BreakIterator) (Object) new Graphemes()
                    : new sun.text.RuleBasedBreakIterator("characters", Object.class.getResourceAsStream("/sun/text/resources/CharacterBreakIteratorData").readAllBytes());
        }
    }

    @Patch("sun.util.locale.provider.BreakIteratorProviderImpl$GraphemeBreakIterator")
    static final class Graphemes {
        @Alias Graphemes() {}
    }

    /** Collation is not CLDR's: a locale adds rules to the default ones. */
    @Patch("java.text.Collator")
    static final class Collation {
        public static Collator getInstance(Locale locale) throws ParseException {
            String own = sun.util.LocaleDataPatches.load("collation", locale, vm.LocaleBundles::CollationData).getString("Rule");
            Collator collator = new RuleBasedCollator(DefaultRules.DEFAULTRULES + own);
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
