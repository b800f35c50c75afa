//! Which of the JDK's locale data a program gets: English, and the locales that its code names.

use std::collections::BTreeSet;

use bytecode::Condition;

use super::strings::string;
use crate::classfile::{Body, Constant, Invoke, Member, Op};
use crate::platform::features::{
    self, LOCALE, LOCALE_BUILDER, LOCALE_CONSTANTS, LOCALE_FACTORIES, REGIONS, SCRIPTS,
};
use crate::platform::names::STRING_EQUALS;
use crate::table::ClassTable;

const AMERICAN_ENGLISH: [&str; 2] = ["en", "US"];

#[derive(Default)]
pub struct Locales {
    certain: BTreeSet<String>,
    /// From string constants, which count only in a program that makes locales of strings.
    possible: BTreeSet<String>,
    makes_locales: bool,
}

impl Locales {
    /// Takes in a method that is not the platform's.
    pub fn note(&mut self, body: &Body) {
        for op in &body.ops {
            match *op {
                Op::GetStatic(Member { class: LOCALE, name, .. }) => {
                    let tags = LOCALE_CONSTANTS.iter().filter(|(constant, _)| *constant == name);
                    self.certain.extend(tags.flat_map(|(_, tag)| codes_of(tag)));
                }
                Op::Invoke(_, Member { class: LOCALE, name, .. }) => {
                    self.makes_locales |= LOCALE_FACTORIES.contains(&name)
                }
                Op::New(LOCALE_BUILDER) => self.makes_locales = true,
                Op::Push(Constant::String(text)) if text.len() <= "zh-Hant-TW".len() => {
                    self.possible.extend(codes_of(&String::from_utf16_lossy(text)));
                }
                _ => {}
            }
        }
    }

    pub fn has_others(&self) -> bool {
        self.codes().iter().any(|code| !AMERICAN_ENGLISH.contains(code))
    }

    /// Languages are in lower case, and countries in upper case.
    fn codes(&self) -> BTreeSet<&str> {
        let named = self.certain.iter().chain(self.possible.iter().filter(|_| self.makes_locales));
        named.map(String::as_str).chain(AMERICAN_ENGLISH).collect()
    }
}

/// The language and the country in what may be a tag, such as `de`, `CH` or `de-CH`.
fn codes_of(tag: &str) -> Vec<String> {
    let parts = tag.split(['-', '_']).filter(|part| part.len() == 2);
    parts.filter(|part| part.bytes().all(|byte| byte.is_ascii_alphabetic())).map(str::to_owned).collect()
}

/// A method of the kernel's `LocaleBundles`, which is named for a family of bundles.
pub(super) fn bundle_method<'a>(table: &ClassTable<'a>, family: &str, locales: &Locales) -> Body<'a> {
    let codes = locales.codes();
    if family == "codes" {
        let list: String = codes.iter().flat_map(|code| [" ", code, " "]).collect();
        // The linker takes a longer body to mean a newer one.
        let padding = codes.iter().map(|_| Op::Nop);
        return Body::of(padding.chain([string(table, &list), Op::ReturnValue]));
    }
    let (languages, countries): (Vec<&str>, Vec<&str>) =
        codes.into_iter().partition(|code| code.bytes().all(|byte| byte.is_ascii_lowercase()));
    let find = |suffix: &str| {
        let names = features::bundle_packages(family).map(|package| format!("{package}/{family}{suffix}"));
        names.into_iter().find(|name| table.jdk.class(name).is_some())
    };
    let places: Vec<String> = REGIONS
        .map(str::to_owned)
        .into_iter()
        .chain(countries.iter().map(|code| format!("_{code}")))
        .collect();
    let stems = languages.iter().flat_map(|language| SCRIPTS.map(|script| format!("_{language}{script}")));
    let stems = stems.filter(|stem| stem.len() == "_en".len() || find(stem).is_some());
    let suffixes = stems.flat_map(|stem| places.iter().map(move |place| format!("{stem}{place}")));

    let mut body = Body::default();
    for suffix in std::iter::once(String::new()).chain(suffixes) {
        let Some(class) = find(&suffix).map(|name| table.text(name)) else { continue };
        body.add([Op::Load(0), string(table, &suffix), Op::Invoke(Invoke::Virtual, STRING_EQUALS)]);
        let construct = Op::Invoke(Invoke::Special, Member::new(class, "<init>", "()V"));
        body.unless(
            |past| Op::IfZero(Condition::Eq, past),
            |body| {
                body.add([Op::New(class), Op::Duplicate { words: 1, under: 0 }, construct, Op::ReturnValue])
            },
        );
    }
    body.add([Op::Push(Constant::Null), Op::ReturnValue]);
    body
}
