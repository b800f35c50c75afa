//! What linked code shows of the program's needs, beyond what it calls outright.
//!
//! `String.format` can print dates in any language, and so reaches calendars, time zones and locale data.
//! Such calls are left out until code that is not the platform's shows a sign of needing them. What
//! reflection is given also follows from signs: the calls, class literals and strings in the code.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::LazyLock;

use bytecode::{Base, ClassId, Code, Instruction, MethodId, Type};
use regex_lite::Regex;
use rustc_hash::FxHashSet;

use super::locales::Locales;
use crate::classfile::{Body, Member, Op};
use crate::input::Owner;
use crate::platform::features::{
    CALL_SIGNS, CLASS_SIGNS, Feature, GATES, OWN_CALL_SIGNS, QUESTIONS, TEXT_SIGNS,
};
use crate::platform::names;
use crate::table::ClassTable;

#[derive(Default)]
pub struct Signs {
    pub locales: Locales,
    pub needed: FxHashSet<Feature>,
    /// The classes that have a literal, each with whose code that is in.
    pub literals: BTreeSet<(ClassId, Owner)>,
    /// The classes whose methods the program's own code calls.
    pub called_by_program: BTreeSet<ClassId>,
    /// The arrays of two or more literals, which may be the interfaces of a proxy.
    pub literal_lists: BTreeSet<Vec<ClassId>>,
    /// By class: the interfaces that each of its methods has literals of, in order.
    pub named_interfaces: BTreeMap<ClassId, Vec<Vec<ClassId>>>,
    /// The classes that call `Proxy`.
    pub proxy_makers: BTreeSet<ClassId>,
    /// The strings that may name something, each with the class that holds it.
    pub texts: Vec<(String, ClassId)>,
    noted_calls: FxHashSet<MethodId>,
    /// The methods that were lowered without a feature.
    waiting: Vec<(MethodId, Feature)>,
}

impl Signs {
    pub fn note(&mut self, table: &ClassTable, holder: ClassId, code: &Code) {
        let owner = table.class(holder).owner;
        self.needed
            .extend(CLASS_SIGNS.iter().filter(|sign| sign.0 == table.class(holder).name).map(|sign| sign.1));
        let first_text = self.texts.len();
        let mut list: Option<Vec<ClassId>> = None;
        let (mut interfaces, mut makes_locales) = (Vec::new(), false);
        for instruction in &code.instructions {
            match *instruction {
                Instruction::TypeId { ty: Type { base: Base::Class(class), .. }, .. } => {
                    // Those parts of the JDK reflect on their literals as a library would.
                    let reflects = owner == Owner::Platform
                        && names::REFLECTIVE_PACKAGES
                            .iter()
                            .any(|it| table.class(holder).name.starts_with(it));
                    self.literals.extend(
                        [(class, owner)].into_iter().chain(reflects.then_some((class, Owner::Library))),
                    );
                    list.iter_mut().for_each(|list| list.push(class));
                    if owner != Owner::Platform
                        && table.class(class).is_interface()
                        && !interfaces.contains(&class)
                    {
                        interfaces.push(class);
                    }
                }
                Instruction::String { ref text, .. } if owner != Owner::Platform || may_be_name(text) => {
                    self.texts.push((String::from_utf16_lossy(text), holder));
                }
                _ if owner == Owner::Platform => {}
                Instruction::NewArray { element, .. } => {
                    list = element
                        .as_class()
                        .filter(|&it| table.class(it).name == names::CLASS)
                        .map(|_| Vec::new());
                }
                Instruction::GetStatic { field, .. } => self.locales.note_field(table.field_member(field)),
                Instruction::Call { method, .. } if table.method_member(method) != names::CLASS_OF => {
                    self.literal_lists.extend(list.take().filter(|list| list.len() > 1));
                    self.called_by_program.extend((owner == Owner::Program).then_some(method.class));
                    self.proxy_makers
                        .extend((table.class(method.class).name == names::PROXY).then_some(holder));
                    makes_locales |= Locales::is_factory(table.method_member(method));
                    if table.class(method.class).owner == Owner::Platform && self.noted_calls.insert(method) {
                        self.note_call(CALL_SIGNS, table.method_member(method));
                    }
                    if owner == Owner::Program {
                        self.note_call(OWN_CALL_SIGNS, table.method_member(method));
                    }
                }
                _ => {}
            }
        }
        self.literal_lists.extend(list.filter(|list| list.len() > 1));
        if !interfaces.is_empty() {
            self.named_interfaces.entry(holder).or_default().push(interfaces);
        }
        if owner != Owner::Platform {
            let texts = || self.texts[first_text..].iter().map(|(text, _)| text.as_str());
            self.needed.extend(texts().flat_map(features_in));
            self.locales.note_texts(texts(), owner, makes_locales);
        }
    }

    fn note_call(&mut self, signs: &[(&str, &[&str], &[Feature])], Member { class, name, .. }: Member) {
        let signs = signs.iter().filter(|(start, parts, _)| {
            class.starts_with(start) && parts.iter().any(|part| name.contains(part))
        });
        self.needed.extend(signs.flat_map(|(.., features)| features.iter()));
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.needed.contains(&feature) || (feature == Feature::OtherLocales && self.locales.has_others())
    }

    /// Answers the kernel's questions about features, and cuts the calls for which there is no need so far out
    /// of a method of the platform.
    pub fn trim(&mut self, method: MethodId, class: &str, body: &mut Rc<Body>) {
        for index in 0..body.ops.len() {
            let Op::Invoke(_, callee) = body.ops[index] else { continue };
            let (feature, replacement) = if callee.class == names::NEEDS {
                let Some(&(_, feature)) = QUESTIONS.iter().find(|(name, _)| *name == callee.name) else {
                    continue;
                };
                (feature, Op::int(self.has(feature).into()))
            } else {
                let gate = GATES.iter().find(|&&(caller, name, ..)| name == callee.name && caller == class);
                let Some(&(.., feature, what)) = gate.filter(|gate| !self.has(gate.2)) else { continue };
                (feature, Op::Missing(what))
            };
            Rc::make_mut(body).ops[index] = replacement;
            self.waiting.extend((!self.has(feature)).then_some((method, feature)));
        }
    }

    /// The trimmed methods whose feature has since turned out to be needed.
    pub fn take_outdated(&mut self) -> Vec<MethodId> {
        let (outdated, waiting) = self.waiting.iter().partition(|&&(_, feature)| self.has(feature));
        self.waiting = waiting;
        Vec::into_iter(outdated).map(|(method, _)| method).collect()
    }
}

/// Whether a string could be the name of a class, a bundle or a file.
fn may_be_name(text: &[u16]) -> bool {
    (4..200).contains(&text.len())
        && text.contains(&b'.'.into())
        && text.iter().all(|unit| (33..127).contains(unit))
}

fn features_in(text: &str) -> impl Iterator<Item = Feature> {
    static SIGNS: LazyLock<Vec<(Regex, &str, &[Feature])>> = LazyLock::new(|| {
        let compile =
            |&(hint, sign, feature)| (Regex::new(sign).expect("the signs are valid"), hint, feature);
        TEXT_SIGNS.iter().map(compile).collect()
    });
    // Compiling and running the expressions costs more than ruling them out.
    let is_hinted = move |hint: &str| text.chars().any(|it| hint.contains(it));
    let signs =
        TEXT_SIGNS.iter().any(|(hint, ..)| is_hinted(hint)).then(|| SIGNS.iter()).into_iter().flatten();
    signs
        .filter(move |(sign, hint, _)| is_hinted(hint) && sign.is_match(text))
        .flat_map(|(.., features)| features.iter().copied())
}
