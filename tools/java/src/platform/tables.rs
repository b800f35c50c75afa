//! The kernel's `@Table` methods, each with what it answers.

use super::names::{CLASSES, FIELDS, LOCALE_BUNDLES, MEMBERS, RESOURCES};
use crate::classfile::Member;

/// In the order in which they are filled: a proxy exposes its interfaces, and a description gives out tokens.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Table {
    Proxies,
    Descriptions,
    Arrays,
    EnumValues,
    Interfaces,
    Locations,
    Initializers,
    Allocators,
    Constructors,
    Methods,
    DefaultMethods,
    Fields,
    ResourceIndex,
    ResourceContents,
    LocaleCodes,
    /// With the paths at which the names of the family's classes start.
    LocaleBundles(&'static [&'static str]),
}

macro_rules! bundles {
    ($package:literal, $family:literal) => {
        (
            LOCALE_BUNDLES,
            $family,
            Table::LocaleBundles(&[concat!($package, "/", $family), concat!($package, "/ext/", $family)]),
        )
    };
}

const TABLES: &[(&str, &str, Table)] = &[
    (CLASSES, "proxy", Table::Proxies),
    (CLASSES, "description", Table::Descriptions),
    (CLASSES, "array", Table::Arrays),
    (CLASSES, "enumValues", Table::EnumValues),
    (CLASSES, "interfaces", Table::Interfaces),
    (CLASSES, "location", Table::Locations),
    (CLASSES, "initialize", Table::Initializers),
    (CLASSES, "allocate", Table::Allocators),
    (MEMBERS, "construct", Table::Constructors),
    (MEMBERS, "invoke", Table::Methods),
    (MEMBERS, "invokeDefault", Table::DefaultMethods),
    (FIELDS, "load", Table::Fields),
    (FIELDS, "loadBits", Table::Fields),
    (FIELDS, "store", Table::Fields),
    (FIELDS, "storeBits", Table::Fields),
    (FIELDS, "exchange", Table::Fields),
    (FIELDS, "exchangeBits", Table::Fields),
    (RESOURCES, "index", Table::ResourceIndex),
    (RESOURCES, "contents", Table::ResourceContents),
    (LOCALE_BUNDLES, "codes", Table::LocaleCodes),
    bundles!("sun/text/resources/cldr", "FormatData"),
    bundles!("sun/util/resources/cldr", "CalendarData"),
    bundles!("sun/util/resources/cldr", "CurrencyNames"),
    bundles!("sun/util/resources/cldr", "LocaleNames"),
    bundles!("sun/util/resources/cldr", "TimeZoneNames"),
    bundles!("sun/text/resources", "CollationData"),
];

pub fn kind(method: Member) -> Option<Table> {
    TABLES
        .iter()
        .find(|&&(class, name, _)| (class, name) == (method.class, method.name))
        .map(|&(.., table)| table)
}
