//! The kernel's `@Table` methods, which answer by a number with code that the linker writes as linking goes on.
//!
//! A table is a tree of switches, so that the VM translates only the few cases around the one that is asked
//! for. The method's own body serves every number that has no case.

use std::hash::BuildHasher;

use anyhow::Result;
use bytecode::MethodId;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::write::{call_static, locals, return_op};
use crate::classfile::{Body, Flags, Member, Method, Op, descriptor};
use crate::table::ClassTable;

/// Each level of the tree looks at this many bits of the number; fewer where the cases are long texts, since a
/// leaf's texts all take memory once one is asked for.
const BITS: u32 = 5;
const TEXT_BITS: u32 = 3;
/// The root looks at about this bit and all above it.
const TOP_SHIFT: u32 = 10;

/// A number, and a version that changes whenever its case does.
pub type Case = (i32, u32);

#[derive(Default)]
pub struct Switchboard {
    /// By method of a tree: a hash of the cases that it was last written for.
    written: FxHashMap<MethodId, u64>,
}

struct Tree<'w, 'a> {
    root: Member<'a>,
    default: Member<'a>,
    bits: u32,
    write: &'w mut dyn FnMut(&mut ClassTable<'a>, i32) -> Result<Body<'a>>,
    changed: Vec<MethodId>,
}

impl Switchboard {
    /// Brings a table up to date with its cases. Gives the methods that have changed.
    pub fn update<'a>(
        &mut self,
        table: &mut ClassTable<'a>,
        root: MethodId,
        mut cases: Vec<Case>,
        write: &mut dyn FnMut(&mut ClassTable<'a>, i32) -> Result<Body<'a>>,
    ) -> Result<Vec<MethodId>> {
        if cases.is_empty() {
            return Ok(Vec::new());
        }
        cases.sort_unstable();
        let member = table.method_member(root);
        let default = Member { name: table.text(format!("{}$default", member.name)), ..member };
        if !self.written.contains_key(&root) {
            let mut method = Method { name: default.name, ..table.method(root).clone() };
            (method.marks.table, method.marks.hidden) = (false, true);
            table.set_method(root.class, method)?;
        }
        let bits = if descriptor::result(member.descriptor) == descriptor::STRING { TEXT_BITS } else { BITS };
        let mut tree = Tree { root: member, default, bits, write, changed: Vec::new() };
        self.node(table, &mut tree, member.name, &cases, TOP_SHIFT / bits * bits)?;
        Ok(tree.changed)
    }

    fn node<'a>(
        &mut self,
        table: &mut ClassTable<'a>,
        tree: &mut Tree<'_, 'a>,
        name: &'a str,
        cases: &[Case],
        shift: u32,
    ) -> Result<()> {
        let Member { class, descriptor, .. } = tree.root;
        let home = table.load(class)?;
        let hash = FxBuildHasher.hash_one(cases);
        if table
            .declared_method(home, name, descriptor)
            .is_some_and(|id| self.written.get(&id) == Some(&hash))
        {
            return Ok(());
        }
        let forward = |name| {
            let arguments = locals(descriptor, 0).map(|(local, _)| Op::Load(local));
            Body::of(
                arguments
                    .chain([call_static(class, name, descriptor), return_op(descriptor::result(descriptor))]),
            )
        };
        let number = locals(descriptor, 0).find(|&(_, ty)| ty == "I").map_or(0, |(local, _)| local);
        let mut body = Body::of([Op::Load(number)]);
        let mut branches = Vec::new();
        if cases.len() <= 1 << tree.bits {
            for &(number, _) in cases {
                branches.push((number, (tree.write)(table, number)?));
            }
        } else {
            body.add([Op::int(shift as i32), Op::Binary(bytecode::BinaryOp::Shr)]);
            for group in cases.chunk_by(|left, right| left.0 >> shift == right.0 >> shift) {
                let prefix = group[0].0 >> shift;
                let child = table.text(format!("{}${shift}${}", tree.root.name, prefix as u32));
                self.node(table, tree, child, group, shift - tree.bits)?;
                branches.push((prefix, forward(child)));
            }
        }
        body.switch(table, branches);
        body.append(table.arena, &forward(tree.default.name));
        let mut method = Method::generated(name, descriptor, Flags::STATIC, body);
        method.marks.table = true;
        let id = table.set_method(home, method)?;
        self.written.insert(id, hash);
        tree.changed.push(id);
        Ok(())
    }
}
