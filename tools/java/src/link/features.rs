//! Large parts of the JDK that everyday calls could lead to, but only if the program asks for them.
//!
//! `String.format` can print dates in any language, and so reaches calendars, time zones and locale data.
//! The calls listed here are left out until the program's code shows a sign of needing them.

use std::rc::Rc;

use bytecode::MethodId;

use crate::classfile::{Body, Constant, Member, Op};
use crate::glue::Locales;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Feature {
    DateFormats,
    Currencies,
    OtherLocales,
}

const SPECIFIER: &str = "java/util/Formatter$FormatSpecifier";
const SYMBOLS: &str = "java/text/DecimalFormatSymbols";

/// The calling class, the name of the method that it calls, and what that is for.
const CALLS: [(&str, &str, Feature); 6] = [
    (SPECIFIER, "printDateTime", Feature::DateFormats),
    (SYMBOLS, "initializeCurrency", Feature::Currencies),
    (SYMBOLS, "initialize$original", Feature::OtherLocales),
    ("java/text/NumberFormat", "getNumberInstance$original", Feature::OtherLocales),
    (SPECIFIER, "getAdapter", Feature::OtherLocales),
    ("java/util/Scanner", "getAdapter", Feature::OtherLocales),
];

impl Feature {
    fn description(self) -> &'static str {
        match self {
            Feature::DateFormats => "%t, which no format in the program uses,",
            Feature::Currencies => "Currency data, which the program never asks for,",
            Feature::OtherLocales => "A locale that the program never names",
        }
    }
}

#[derive(Default)]
pub struct Features {
    pub locales: Locales,
    formats_dates: bool,
    uses_currencies: bool,
    /// The methods that were translated without a feature.
    waiting: Vec<(MethodId, Feature)>,
}

impl Features {
    /// Takes in a method that is not the platform's.
    pub fn note(&mut self, body: &Body) {
        self.locales.note(body);
        for op in &body.ops {
            match *op {
                Op::Push(Constant::String(text)) => self.note_text(text),
                Op::InvokeDynamic(site) => site.arguments.iter().for_each(|argument| match *argument {
                    Constant::String(text) => self.note_text(text),
                    Constant::Handle(_, member) => self.note_call(member),
                    _ => {}
                }),
                Op::Invoke(_, member) => self.note_call(member),
                _ => {}
            }
        }
    }

    fn note_text(&mut self, text: &[u16]) {
        let text = String::from_utf16_lossy(text);
        let conversion = |rest: &str| rest.chars().find(|&it| it.is_alphabetic() || it == '%');
        self.formats_dates |= text.split('%').skip(1).any(|rest| matches!(conversion(rest), Some('t' | 'T')));
        self.uses_currencies |= text.contains('¤') || text.contains("currency");
    }

    fn note_call(&mut self, Member { class, name, .. }: Member) {
        self.uses_currencies |= class.starts_with("java/text/") && name.contains("Currency");
        // The format may come from elsewhere, but what it prints is made here.
        self.formats_dates |= class.starts_with("java/time/Local")
            || matches!(class, "java/util/Date" | "java/util/Calendar" | "java/time/ZonedDateTime");
    }

    fn has(&self, feature: Feature) -> bool {
        match feature {
            Feature::DateFormats => self.formats_dates,
            Feature::Currencies => self.uses_currencies,
            Feature::OtherLocales => self.locales.has_others(),
        }
    }

    /// Cuts the calls for which there is no need so far out of a method of the platform.
    pub fn trim(&mut self, method: MethodId, class: &str, body: &mut Rc<Body>) {
        for (caller, callee, feature) in CALLS {
            let is_call = |op: &Op| matches!(op, Op::Invoke(_, member) if member.name == callee);
            if caller == class && !self.has(feature) && body.ops.iter().any(is_call) {
                let calls = Rc::make_mut(body).ops.iter_mut().filter(|op| is_call(op));
                calls.for_each(|op| *op = Op::Missing(feature.description()));
                self.waiting.push((method, feature));
            }
        }
    }

    /// The trimmed methods whose feature has since turned out to be needed.
    pub fn take_outdated(&mut self) -> Vec<MethodId> {
        let (outdated, waiting) = self.waiting.iter().partition(|&&(_, feature)| self.has(feature));
        self.waiting = waiting;
        Vec::into_iter(outdated).map(|(method, _)| method).collect()
    }
}
