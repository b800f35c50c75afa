//! What has been generated so far.

use bytecode::{ClassId, FieldId};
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
}

#[derive(Default)]
pub struct Glue<'a> {
    methods: FxHashMap<Purpose<'a>, Member<'a>>,
    pub(super) lambdas: FxHashMap<(&'a str, u16), ClassId>,
    /// The fields that can be named at run time: the first by the token -1, the next by -2.
    pub(super) named_fields: Vec<FieldId>,
}

impl Glue<'_> {
    pub fn token(&mut self, field: FieldId) -> i32 {
        let position = self.named_fields.iter().position(|&known| known == field).unwrap_or_else(|| {
            self.named_fields.push(field);
            self.named_fields.len() - 1
        });
        !(position as i32)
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
    if let Some(&member) = glue.methods.get(&purpose) {
        return Ok(member);
    }
    let body = write(table)?;
    let home = table.require(GENERATED)?;
    let name = table.text(format!("{name}${}", glue.methods.len()));
    table.set_method(home, Method::generated(name, descriptor, Flags::STATIC, body))?;
    Ok(*glue.methods.entry(purpose).or_insert(Member::new(GENERATED, name, descriptor)))
}
