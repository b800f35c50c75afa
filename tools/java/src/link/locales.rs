//! Which of the JDK's locale data a program gets: English, and the locales that its code names.

use std::collections::BTreeSet;

use crate::classfile::Member;
use crate::input::{Jdk, Owner};
use crate::platform::features::{LOCALE, LOCALE_BUILDER, LOCALE_CONSTANTS, LOCALE_FACTORIES};

const AMERICAN_ENGLISH: [&str; 2] = ["en", "US"];

/// Languages are in lower case, and countries in upper case.
#[derive(Default)]
pub struct Locales {
    certain: BTreeSet<String>,
    /// From the program's own strings, which count only if some code makes locales of strings.
    possible: BTreeSet<String>,
    makes_locales: bool,
}

impl Locales {
    pub fn is_factory(Member { class, name, .. }: Member) -> bool {
        class == LOCALE_BUILDER || (class == LOCALE && LOCALE_FACTORIES.contains(&name))
    }

    pub fn add(&mut self, tag: &str) {
        self.certain.extend(tag.split(['-', '_']).filter(|code| !code.is_empty()).map(str::to_owned));
    }

    pub fn note_field(&mut self, Member { class, name, .. }: Member) {
        let tags = LOCALE_CONSTANTS.iter().filter(|(constant, _)| class == LOCALE && *constant == name);
        tags.for_each(|(_, tag)| self.add(tag));
    }

    /// The strings of one method. A library has too many short words for all of them to count.
    pub fn note_texts<'t>(
        &mut self,
        texts: impl Iterator<Item = &'t str>,
        owner: Owner,
        makes_locales: bool,
    ) {
        self.makes_locales |= makes_locales;
        let codes = texts.filter(|text| text.len() <= "zh-Hant-TW".len()).flat_map(codes_of);
        if makes_locales {
            self.certain.extend(codes);
        } else if owner == Owner::Program {
            self.possible.extend(codes);
        }
    }

    pub fn has_others(&self) -> bool {
        self.codes().iter().any(|code| !AMERICAN_ENGLISH.contains(code))
    }

    pub fn codes(&self) -> BTreeSet<&str> {
        let named = self.certain.iter().chain(self.possible.iter().filter(|_| self.makes_locales));
        named.map(String::as_str).chain(AMERICAN_ENGLISH).collect()
    }

    /// The JDK's files of one bundle, such as `a/B`, for these locales. Each comes with its suffix, such as `_de_CH`.
    pub fn variants<'j>(&self, jdk: &'j Jdk, bundle: &str) -> Vec<(&'j str, &'j str)> {
        let codes = self.codes();
        // A script, such as `Hant`, or a group of countries, such as `419`, may be the parent of any locale.
        let is_linked = |suffix: &str| {
            let mut parts = suffix.split('_');
            parts.next() == Some("")
                && parts.next().is_none_or(|language| codes.contains(language))
                && parts.all(|part| codes.contains(part) || matches!(part.len(), 3 | 4))
        };
        let files = jdk
            .files_starting(bundle)
            .filter_map(|path| Some((path, path[bundle.len()..].rsplit_once('.')?.0)));
        files.filter(|(_, suffix)| is_linked(suffix)).collect()
    }
}

/// The language and the country in what may be a tag, such as `de`, `CH` or `de-CH`.
fn codes_of(tag: &str) -> impl Iterator<Item = String> {
    let parts = tag.split(['-', '_']).filter(|part| part.len() == 2);
    parts.filter(|part| part.bytes().all(|byte| byte.is_ascii_alphabetic())).map(str::to_owned)
}
