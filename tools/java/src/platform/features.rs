//! Large parts of the JDK that everyday calls could lead to, and the signs that a program needs them.

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Feature {
    DateFormats,
    Currencies,
    OtherLocales,
}

impl Feature {
    /// What the program is told is missing, if it needs the feature after all.
    pub fn description(self) -> &'static str {
        match self {
            Feature::DateFormats => "%t, which no format in the program uses,",
            Feature::Currencies => "Currency data, which the program never asks for,",
            Feature::OtherLocales => "A locale that the program never names",
        }
    }
}

const SPECIFIER: &str = "java/util/Formatter$FormatSpecifier";
const SYMBOLS: &str = "java/text/DecimalFormatSymbols";

/// The calls that are left out without a feature: the calling class, and the name of what it calls.
pub const GATES: [(&str, &str, Feature); 6] = [
    (SPECIFIER, "printDateTime", Feature::DateFormats),
    (SYMBOLS, "initializeCurrency", Feature::Currencies),
    (SYMBOLS, "initialize$original", Feature::OtherLocales),
    ("java/text/NumberFormat", "getNumberInstance$original", Feature::OtherLocales),
    (SPECIFIER, "getAdapter", Feature::OtherLocales),
    ("java/util/Scanner", "getAdapter", Feature::OtherLocales),
];

/// The calls that ask for a feature: how the class's name starts, and a part of the method's name. A date's
/// format may come from elsewhere, but what it prints is made by one of these.
pub const CALL_SIGNS: [(&str, &str, Feature); 5] = [
    ("java/text/", "Currency", Feature::Currencies),
    ("java/time/Local", "", Feature::DateFormats),
    ("java/time/ZonedDateTime", "", Feature::DateFormats),
    ("java/util/Date", "", Feature::DateFormats),
    ("java/util/Calendar", "", Feature::DateFormats),
];

/// The strings that ask for a feature, as regular expressions: the patterns of `Formatter`, `DecimalFormat`
/// and `MessageFormat`.
pub const TEXT_SIGNS: [(&str, Feature); 2] =
    [("%[^A-Za-z%]*[tT]", Feature::DateFormats), (r"¤|,\s*currency\s*}", Feature::Currencies)];

pub const LOCALE: &str = "java/util/Locale";
pub const LOCALE_BUILDER: &str = "java/util/Locale$Builder";
/// The methods of `Locale` that make one of strings.
pub const LOCALE_FACTORIES: [&str; 3] = ["<init>", "of", "forLanguageTag"];

/// The constants of `Locale`, with their codes.
pub const LOCALE_CONSTANTS: [(&str, &str); 19] = [
    ("CANADA", "CA"),
    ("CANADA_FRENCH", "fr-CA"),
    ("CHINA", "zh-CN"),
    ("CHINESE", "zh"),
    ("FRANCE", "fr-FR"),
    ("FRENCH", "fr"),
    ("GERMAN", "de"),
    ("GERMANY", "de-DE"),
    ("ITALIAN", "it"),
    ("ITALY", "it-IT"),
    ("JAPAN", "ja-JP"),
    ("JAPANESE", "ja"),
    ("KOREA", "ko-KR"),
    ("KOREAN", "ko"),
    ("PRC", "zh-CN"),
    ("SIMPLIFIED_CHINESE", "zh-CN"),
    ("TAIWAN", "zh-TW"),
    ("TRADITIONAL_CHINESE", "zh-TW"),
    ("UK", "GB"),
];

/// The scripts and the groups of countries whose bundles others inherit from.
pub const SCRIPTS: [&str; 5] = ["", "_Hans", "_Hant", "_Latn", "_Cyrl"];
pub const REGIONS: [&str; 4] = ["", "_001", "_150", "_419"];

/// The packages in which a family of bundles may be.
pub fn bundle_packages(family: &str) -> [&'static str; 2] {
    match family {
        "FormatData" => ["sun/text/resources/cldr", "sun/text/resources/cldr/ext"],
        _ => ["sun/util/resources/cldr", "sun/util/resources/cldr/ext"],
    }
}
