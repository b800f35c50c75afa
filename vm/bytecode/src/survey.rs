//! What a loader must know about all of a module's code before any of it runs.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Code, FieldId, INITIALIZER, Instruction, MethodId, Module, Operand};

#[derive(Debug, Default, PartialEq)]
pub struct Survey {
    /// The sum of [`Code::weight`].
    pub weight: usize,
    /// By [`Base::index`](crate::Base::index), one dimension more than any instruction mentions, so that a
    /// library can make an array of whatever it is handed. Where there is no entry, that is 1.
    pub deepest_arrays: BTreeMap<usize, u8>,
    /// The static fields that something other than their own class's initialiser writes.
    pub changing_statics: BTreeSet<FieldId>,
}

impl Survey {
    pub fn add(&mut self, module: &Module, method: MethodId, code: &Code) {
        let initialized = (&*module.method(method).name == INITIALIZER).then_some(method.class);
        self.weight += code.weight();
        for instruction in &code.instructions {
            if let Instruction::PutStatic { field, .. } | Instruction::CasStatic { field, .. } = *instruction
                && initialized != Some(field.class)
            {
                self.changing_statics.insert(field);
            }
            let extra = 1 + u8::from(matches!(instruction, Instruction::NewArray { .. }));
            instruction.for_each_operand(|operand| {
                if let Operand::Type(ty) = operand
                    && let depth @ 2.. = ty.dimensions.saturating_add(extra)
                {
                    let known = self.deepest_arrays.entry(ty.base.index()).or_default();
                    *known = depth.max(*known);
                }
            });
        }
    }

    /// Whether this has room for all that a part of the code does.
    pub fn includes(&self, part: &Survey) -> bool {
        part.changing_statics.iter().all(|field| self.changing_statics.contains(field))
            && part.deepest_arrays.iter().all(|(base, depth)| self.deepest_arrays.get(base) >= Some(depth))
    }
}
