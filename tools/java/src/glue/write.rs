//! Helpers for writing stack code.

use crate::classfile::{Body, Dynamic, Invoke, Local, Member, Op, descriptor};
use crate::table::ClassTable;

pub(super) fn malformed(site: &Dynamic) -> anyhow::Error {
    anyhow::anyhow!("the arguments of the bootstrap method `{}` are not valid", site.bootstrap.name)
}

pub(super) const fn call_static<'a>(class: &'a str, name: &'a str, descriptor: &'a str) -> Op<'a> {
    Op::Invoke(Invoke::Static, Member::new(class, name, descriptor))
}

/// A method's parameters with their locals, which start at `first`.
pub(super) fn locals(descriptor: &str, first: Local) -> impl Iterator<Item = (Local, &str)> {
    descriptor::parameters(descriptor).scan(first, |next, parameter| {
        Some((std::mem::replace(next, next.wrapping_add(descriptor::words(parameter).into())), parameter))
    })
}

pub(super) fn return_op<'a>(result: &str) -> Op<'a> {
    if result == "V" { Op::Return } else { Op::ReturnValue }
}

impl<'a> Body<'a> {
    pub(super) fn add(&mut self, ops: impl IntoIterator<Item = Op<'a>>) {
        self.extend(ops, 0);
    }

    /// Adds a branch over the code that `write` adds.
    pub(super) fn unless(&mut self, branch: impl FnOnce(usize) -> Op<'a>, write: impl FnOnce(&mut Body<'a>)) {
        let position = self.ops.len();
        self.add([Op::Nop]);
        write(self);
        self.ops[position] = branch(self.ops.len());
    }

    /// Adds a switch on the operand, whose cases are runs of code. The default goes on past them all.
    pub(super) fn switch(
        &mut self,
        table: &ClassTable<'a>,
        cases: impl IntoIterator<Item = (i32, Body<'a>)>,
    ) {
        let position = self.ops.len();
        self.add([Op::Nop]);
        let mut targets = Vec::new();
        for (key, case) in cases {
            targets.push((key, self.ops.len()));
            self.append(table.arena, &case);
        }
        targets.sort_unstable();
        self.ops[position] = Op::Switch(table.arena.alloc_slice_copy(&targets), self.ops.len());
    }
}
