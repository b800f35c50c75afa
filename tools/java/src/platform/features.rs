//! Large parts of the JDK that everyday calls could lead to, and the signs that a program needs them.

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Feature {
    DateFormats,
    Currencies,
    OtherLocales,
    CharacterNames,
    /// Those with one byte to a character, beyond the few that every program has.
    Charsets,
    AllCharsets,
    /// Classes that are found by a computed name.
    ClassNames,
    /// Fields, methods, constructors, annotations and generic types.
    Members,
    Resources,
    /// The program's own class files, as resources.
    ClassFiles,
    Bundles,
    Proxies,
    Serialization,
    /// Initialisers outside the JDK that can fail.
    Initializers,
    /// The JDK's security providers.
    Cryptography,
    /// Sockets, or anything that opens them.
    Network,
    /// Opening `http` and `https` URLs.
    RemoteUrls,
    Tls,
    VirtualThreads,
    /// The platform's management beans, found by name in its server.
    PlatformBeans,
}

use Feature::{
    Bundles, ClassNames, Currencies, DateFormats, Members, OtherLocales, Proxies, Resources, Serialization,
};

const SPECIFIER: &str = "java/util/Formatter$FormatSpecifier";
const SYMBOLS: &str = "java/text/DecimalFormatSymbols";
const NO_LOCALE: &str = "A locale that the program never names (link with --keep locale:TAG)";

/// The calls that are left out without a feature: the calling class, the name of what it calls, the feature,
/// and what a program that makes the call after all is told is missing.
pub const GATES: &[(&str, &str, Feature, &str)] = &[
    (
        "java/util/regex/Pattern",
        "codePointOf",
        Feature::CharacterNames,
        "\\N, which no pattern in the program uses,",
    ),
    (SPECIFIER, "printDateTime", DateFormats, "%t, which no format in the program uses,"),
    (SYMBOLS, "initializeCurrency", Currencies, "Currency data, which the program never asks for,"),
    (SYMBOLS, "initialize$original", OtherLocales, NO_LOCALE),
    ("java/text/NumberFormat", "getInstance$original", OtherLocales, NO_LOCALE),
    (SPECIFIER, "getAdapter", OtherLocales, NO_LOCALE),
    ("java/util/Scanner", "getAdapter", OtherLocales, NO_LOCALE),
];

/// The methods of the kernel's `Needs`, each of which tells whether the program has a feature.
pub const QUESTIONS: &[(&str, Feature)] = &[
    ("members", Members),
    ("charsets", Feature::Charsets),
    ("otherLocales", OtherLocales),
    ("initializers", Feature::Initializers),
    ("allCharsets", Feature::AllCharsets),
    ("cryptography", Feature::Cryptography),
    ("network", Feature::Network),
    ("remoteUrls", Feature::RemoteUrls),
    ("tls", Feature::Tls),
    ("virtualThreads", Feature::VirtualThreads),
    ("platformBeans", Feature::PlatformBeans),
    ("proxies", Proxies),
];

const SOCKETS: &[Feature] = &[Feature::Network, DateFormats];
const TLS: &[Feature] = &[Feature::Tls, Feature::Cryptography, Feature::Network, DateFormats];
/// All of the network. Any URL may turn out to be one that needs TLS.
pub const WEB: &[Feature] =
    &[Feature::RemoteUrls, Feature::Tls, Feature::Cryptography, Feature::Network, DateFormats];

/// The calls that ask for features only in the program's own code. Libraries make URLs to find their resources.
pub const OWN_CALL_SIGNS: &[(&str, &[&str], &[Feature])] = &[
    ("java/net/URL", &["<init>", "of"], WEB),
    ("java/net/URI", &["toURL"], WEB),
    ("javax/management/", &["query"], &[Feature::PlatformBeans, Members]),
];

/// The classes of the JDK that need a feature as soon as any of their code is linked.
pub const CLASS_SIGNS: &[(&str, Feature)] = &[("java/util/logging/SimpleFormatter", DateFormats)];

/// The calls that ask for features: how the class's name starts, and parts of the methods' names.
pub const CALL_SIGNS: &[(&str, &[&str], &[Feature])] = &[
    ("java/text/", &["Currency"], &[Currencies]),
    // A date's format may come from elsewhere, but what it prints is made by one of these.
    ("java/time/Local", &[""], &[DateFormats]),
    ("java/time/ZonedDateTime", &[""], &[DateFormats]),
    ("java/util/Date", &[""], &[DateFormats]),
    ("java/util/Calendar", &[""], &[DateFormats]),
    ("java/nio/charset/Charset", &["availableCharsets"], &[Feature::Charsets, Feature::AllCharsets]),
    ("java/lang/Character", &["getName", "codePointOf"], &[Feature::CharacterNames]),
    ("java/lang/Class", &["forName", "loadClass", "findSystemClass"], &[ClassNames, Feature::Charsets]),
    (
        "java/lang/Class",
        &[
            "Field",
            "Method",
            "Constructor",
            "newInstance",
            "Annotat",
            "Generic",
            "TypeParameters",
            "Components",
            "Classes",
            "Sealed",
            "Permitted",
            "Enclosing",
            "getDeclaringClass",
        ],
        &[Members],
    ),
    ("java/lang/Class", &["Resource"], &[Resources]),
    ("java/lang/FailedInitializer", &[""], &[Feature::Initializers]),
    ("javax/crypto/", &["getInstance"], &[Feature::Cryptography]),
    ("java/security/Security", &["Provider", "Algorithms"], &[Feature::Cryptography]),
    ("java/security/SecureRandom", &["getProvider"], &[Feature::Cryptography]),
    ("java/security/Key", &["getInstance"], &[Feature::Cryptography]),
    ("java/security/Signature", &["getInstance"], &[Feature::Cryptography]),
    ("java/net/HttpURLConnection", &[""], WEB),
    ("javax/net/ssl/HttpsURLConnection", &[""], WEB),
    ("javax/net/ssl/", &["getInstance", "getDefault"], TLS),
    ("java/net/http/HttpClient", &["new"], TLS),
    ("com/sun/net/httpserver/", &["create"], SOCKETS),
    ("java/net/Cookie", &[""], SOCKETS),
    ("java/net/IDN", &[""], &[Feature::Network]),
    ("java/net/InetAddress", &["ByName"], &[Feature::Network]),
    ("java/net/InetSocketAddress", &["<init>"], &[Feature::Network]),
    ("java/net/Socket", &["<init>"], &[Feature::Network]),
    ("java/lang/Thread", &["ofVirtual", "startVirtual"], &[Feature::VirtualThreads]),
    ("java/util/concurrent/Executors", &["Virtual"], &[Feature::VirtualThreads]),
    ("java/util/concurrent/StructuredTaskScope", &[""], &[Feature::VirtualThreads]),
    ("java/util/logging/", &[""], &[DateFormats]),
    ("java/lang/System", &["getLogger"], &[DateFormats]),
    ("java/lang/Module", &["Resource"], &[Resources]),
    ("java/lang/Package", &["Implementation", "Specification"], &[Resources]),
    ("java/lang/Package", &["Annotation"], &[ClassNames, Members]),
    ("java/lang/reflect/", &["Annotat", "Generic"], &[Members]),
    ("java/lang/reflect/Proxy", &["newProxyInstance", "getProxyClass"], &[Members, Proxies]),
    ("java/lang/invoke/MethodHandles$Lookup", &["find", "bind"], &[Members]),
    ("java/lang/invoke/MethodHandles$Lookup", &["findClass"], &[ClassNames]),
    ("java/lang/invoke/MethodHandleProxies", &[""], &[Proxies]),
    ("java/lang/invoke/LambdaMetafactory", &[""], &[Proxies]),
    ("java/util/concurrent/atomic/", &["newUpdater"], &[Members]),
    ("sun/misc/Unsafe", &["allocateInstance"], &[Members]),
    ("sun/reflect/ReflectionFactory", &[""], &[Members]),
    ("java/net/URLClassLoader", &["Resource"], &[Resources]),
    ("java/util/ResourceBundle", &["getBundle"], &[Resources, Bundles]),
    ("java/util/logging/LogManager", &["Configuration"], &[ClassNames]),
    ("java/io/ObjectOutputStream", &["<init>"], &[Members, Serialization]),
    ("java/io/ObjectInputStream", &["<init>"], &[Members, Serialization, ClassNames]),
    ("java/io/ObjectStreamClass", &["lookup"], &[Members, Serialization]),
    ("java/beans/", &["getBeanInfo", "findEditor", "<init>"], &[Members]),
    ("javax/management/", &["registerMBean", "<init>"], &[Members]),
    ("java/lang/management/ManagementFactory", &["Proxy"], &[Feature::PlatformBeans, Members, Proxies]),
    ("javax/management/", &["Proxy"], &[Members, Proxies]),
];

/// The strings that ask for a feature: characters of which one must be there, and a regular expression. The first
/// three are the patterns of `Formatter`, `DecimalFormat` and `MessageFormat`.
pub const TEXT_SIGNS: &[(&str, &str, &[Feature])] = &[
    ("%", "%[^A-Za-z%]*[tT]", &[DateFormats]),
    ("¤", "¤", &[Currencies]),
    ("{", r",\s*currency\s*}", &[Currencies]),
    ("{", r"\\N\{", &[Feature::CharacterNames]),
    ("3/2", r"^(SHA3-[0-9]+|SHA-512/[0-9]+|MD2)$", &[Feature::Cryptography]),
    ("V", "^(ofVirtual|startVirtualThread|newVirtualThreadPerTaskExecutor)$", &[Feature::VirtualThreads]),
    (":", r"^java\.(lang|nio):", &[Feature::PlatformBeans, Members]),
    (".", r"\.class$", &[Feature::ClassFiles]),
    (
        "012345689",
        r"(?i)^(x-)?((iso[-_]?)?8859[-_]([2-9]|1[0-46])|(windows|cp|ibm|ms)-?(125[013-8]|[0-9]{3}|1[01][0-9]{2})|koi8-[ru]|tis-620)$",
        &[Feature::Charsets],
    ),
    (
        "0123456789EGJejg",
        r"(?i)^(x-)?(shift[-_]jis|sjis|euc[-_]..|iso-2022-..|gbk|gb2312|gb18030|big5|(windows|ms|cp)-?(31j|93[26]|949|950))$",
        &[Feature::Charsets, Feature::AllCharsets],
    ),
];

/// Where the JDK's charsets are, and what the class file of one with a byte to a character names.
pub const CHARSET_PACKAGE: &str = "sun/nio/cs/";
pub const SINGLE_BYTE: &[u8] = b"sun/nio/cs/SingleByte";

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
