//! Large parts of the JDK that everyday calls could lead to, but only if the program asks for them.
//!
//! `String.format` can print dates in any language, and so reaches calendars, time zones and locale data.
//! Such calls are left out until the program's code shows a sign of needing them.

use std::rc::Rc;
use std::sync::LazyLock;

use bytecode::MethodId;
use regex_lite::Regex;
use rustc_hash::FxHashSet;

use crate::classfile::{Body, Constant, Member, Op};
use crate::glue::Locales;
use crate::platform::features::{CALL_SIGNS, Feature, GATES, TEXT_SIGNS};

#[derive(Default)]
pub struct Features {
    pub locales: Locales,
    needed: FxHashSet<Feature>,
    /// The methods that were lowered without a feature.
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
        static SIGNS: LazyLock<Vec<(Regex, Feature)>> = LazyLock::new(|| {
            TEXT_SIGNS.iter().filter_map(|&(sign, feature)| Some((Regex::new(sign).ok()?, feature))).collect()
        });
        let text = String::from_utf16_lossy(text);
        self.needed
            .extend(SIGNS.iter().filter(|(sign, _)| sign.is_match(&text)).map(|&(_, feature)| feature));
    }

    fn note_call(&mut self, Member { class, name, .. }: Member) {
        let signs =
            CALL_SIGNS.iter().filter(|(start, part, _)| class.starts_with(start) && name.contains(part));
        self.needed.extend(signs.map(|&(.., feature)| feature));
    }

    fn has(&self, feature: Feature) -> bool {
        self.needed.contains(&feature) || (feature == Feature::OtherLocales && self.locales.has_others())
    }

    /// Cuts the calls for which there is no need so far out of a method of the platform.
    pub fn trim(&mut self, method: MethodId, class: &str, body: &mut Rc<Body>) {
        for (caller, callee, feature) in GATES {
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
