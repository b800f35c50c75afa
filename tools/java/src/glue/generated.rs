//! What has been generated so far.

use std::collections::BTreeSet;
use std::hash::Hash;

use bytecode::{ClassId, FieldId, MethodId};
use rustc_hash::FxHashMap;

use super::modes::{Access, Target};
use crate::classfile::{Body, Flags, Member, Method};
use crate::platform::names::GENERATED;
use crate::table::{ClassTable, Outcome};

/// What a generated method is for. Each is written once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Purpose<'a> {
    CallSite((&'a str, u16)),
    NestedArrays(&'a str, u8),
    Access(Target<'a>, Access, &'a str),
    BoxingAccess(Access, &'a str),
    HandleCall(Member<'a>),
    Resource(i32),
}

/// Numbers items in the order in which they are first asked about.
#[derive(Default)]
pub struct Tokens<T> {
    items: Vec<T>,
    tokens: FxHashMap<T, i32>,
}

impl<T: Copy + Eq + Hash> Tokens<T> {
    pub fn token(&mut self, item: T) -> i32 {
        *self.tokens.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as i32 - 1
        })
    }

    pub fn find(&self, item: T) -> Option<i32> {
        self.tokens.get(&item).copied()
    }

    pub fn item(&self, token: i32) -> T {
        self.items[token as usize]
    }
}

#[derive(Default)]
pub struct Glue<'a> {
    generated: FxHashMap<Purpose<'a>, Member<'a>>,
    pub(super) lambdas: FxHashMap<(&'a str, u16), ClassId>,
    /// The members that can be named while the program runs. It knows a field by the complement of its token.
    pub fields: Tokens<FieldId>,
    pub methods: Tokens<MethodId>,
    /// The fields that code names with constants.
    pub named_fields: BTreeSet<FieldId>,
}

impl Glue<'_> {
    /// What stands for the offset of a field that code names with constants, which is negative.
    pub fn token(&mut self, field: FieldId) -> i32 {
        self.named_fields.insert(field);
        !self.fields.token(field)
    }
}

/// The static method for a purpose, which `write` fills in the first time.
pub(super) fn generate<'a>(
    table: &mut ClassTable<'a>,
    glue: &mut Glue<'a>,
    purpose: Purpose<'a>,
    name: &str,
    descriptor: &'a str,
    write: impl FnOnce(&mut ClassTable<'a>) -> Outcome<Body<'a>>,
) -> Outcome<Member<'a>> {
    if let Some(&member) = glue.generated.get(&purpose) {
        return Ok(member);
    }
    let body = write(table)?;
    let home = table.require(GENERATED)?;
    let name = table.text(format!("{name}${}", glue.generated.len()));
    table.set_method(home, Method::generated(name, descriptor, Flags::STATIC, body))?;
    Ok(*glue.generated.entry(purpose).or_insert(Member::new(GENERATED, name, descriptor)))
}
