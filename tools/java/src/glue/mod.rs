//! Code that the linker writes itself, for what HotSpot would generate while the program runs.

mod access;
mod adapt;
mod arrays;
mod lambdas;
mod locales;
mod records;
mod strings;
mod supplied;
mod switches;

pub use access::{Access, Target, accessor, boxing_accessor};
pub use arrays::nested_arrays;
use bytecode::{ClassId, FieldId};
pub use lambdas::lambda_class;
pub use locales::Locales;
pub use records::record_method;
use rustc_hash::FxHashMap;
pub use strings::{CONCATENATE, Piece, concatenation, string, stringify};
pub use supplied::{Linked, Main, supplied_body, supplies};
pub use switches::pattern_switch;

use super::classfile::{Body, Dynamic, Flags, Invoke, Member, Method, Op, Slot, descriptor};
use super::world::{Outcome, World};

/// The kernel's class that receives the generated methods.
const HOME: &str = "vm/lowering/Generated";

/// What a generated method is for. Each is written once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose<'a> {
    CallSite((&'a str, u16)),
    NestedArrays(&'a str, u8),
    Access(Target<'a>, Access, &'a str),
    BoxingAccess(Access, &'a str),
}

#[derive(Default)]
pub struct Glue<'a> {
    methods: FxHashMap<Purpose<'a>, Member<'a>>,
    lambdas: FxHashMap<(&'a str, u16), ClassId>,
    /// The fields that can be named at run time: the first by the token -1, the next by -2.
    named_fields: Vec<FieldId>,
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
fn generate<'a>(
    world: &mut World<'a>,
    purpose: Purpose<'a>,
    name: &str,
    descriptor: &'a str,
    write: impl FnOnce(&mut World<'a>) -> Outcome<Body<'a>>,
) -> Outcome<Member<'a>> {
    if let Some(&member) = world.glue.methods.get(&purpose) {
        return Ok(member);
    }
    let body = write(world)?;
    let home = world.require(HOME)?;
    let name = world.text(format!("{name}${}", world.glue.methods.len()));
    world.set_method(home, Method::generated(name, descriptor, Flags::STATIC, body))?;
    Ok(*world.glue.methods.entry(purpose).or_insert(Member::new(HOME, name, descriptor)))
}

fn malformed(site: &Dynamic) -> anyhow::Error {
    anyhow::anyhow!("the arguments of the bootstrap method `{}` are not valid", site.bootstrap.name)
}

const fn call_static<'a>(class: &'a str, name: &'a str, descriptor: &'a str) -> Op<'a> {
    Op::Invoke(Invoke::Static, Member::new(class, name, descriptor))
}

/// A method's parameters with their slots, which start at `first`.
fn slots(descriptor: &str, first: Slot) -> impl Iterator<Item = (Slot, &str)> {
    descriptor::parameters(descriptor).scan(first, |next, parameter| {
        Some((std::mem::replace(next, next.wrapping_add(descriptor::words(parameter).into())), parameter))
    })
}

fn return_op<'a>(result: &str) -> Op<'a> {
    if result == "V" { Op::Return } else { Op::ReturnValue }
}

impl<'a> Body<'a> {
    fn add(&mut self, ops: impl IntoIterator<Item = Op<'a>>) {
        self.extend(ops, 0);
    }

    /// Adds a branch over the code that `write` adds.
    fn unless(&mut self, branch: impl FnOnce(usize) -> Op<'a>, write: impl FnOnce(&mut Body<'a>)) {
        let position = self.ops.len();
        self.add([Op::Nop]);
        write(self);
        self.ops[position] = branch(self.ops.len());
    }

    /// Adds a switch on the operand, whose cases are runs of code. The default goes on past them all.
    fn switch(&mut self, world: &World<'a>, cases: impl IntoIterator<Item = (i32, Body<'a>)>) {
        let position = self.ops.len();
        self.add([Op::Nop]);
        let mut table = Vec::new();
        for (key, case) in cases {
            table.push((key, self.ops.len()));
            self.append(world.arena, &case);
        }
        table.sort_unstable();
        self.ops[position] = Op::Switch(world.arena.alloc_slice_copy(&table), self.ops.len());
    }
}
