//! What one translation may assume, and what it has looked up so far.

use std::rc::Rc;

use bytecode::{ClassId, FieldId, Instruction, MethodId};
use rustc_hash::FxHashMap;

use super::flow::Flow;
use crate::ir::op::Unit;
use crate::ir::profile::{Callers, Profiles};
use crate::program::Program;

/// Facts about the running program, each of which stays true.
pub(crate) trait Knowledge {
    fn program(&self) -> &Program;
    fn profiles(&self) -> &Profiles;
    fn is_initialized(&self, class: ClassId) -> bool;
    /// The bits that a static field holds now.
    fn static_bits(&self, field: FieldId) -> u64;
    /// The bytes of machine code that a unit has been compiled to, or 0.
    fn compiled_size(&self, unit: Unit) -> usize;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    /// To be interpreted for good.
    Interpret,
    /// To be interpreted for its first few runs, which are all that most methods have. It is made as quickly as can be.
    Draft,
    /// To be interpreted, counting for the compiler and handing over to it.
    Profile,
    Compile,
}

pub(in crate::ir) struct Context<'k> {
    pub program: &'k Program,
    pub knowledge: &'k dyn Knowledge,
    pub purpose: Purpose,
    flows: FxHashMap<MethodId, Rc<Flow>>,
    sole_targets: FxHashMap<(MethodId, ClassId), Option<MethodId>>,
}

impl<'k> Context<'k> {
    pub(in crate::ir) fn new(knowledge: &'k dyn Knowledge, purpose: Purpose) -> Context<'k> {
        let program = knowledge.program();
        Context {
            program,
            knowledge,
            purpose,
            flows: FxHashMap::default(),
            sole_targets: FxHashMap::default(),
        }
    }

    pub(in crate::ir) fn flow(&mut self, method: MethodId) -> Rc<Flow> {
        self.flows.entry(method).or_insert_with(|| Rc::new(Flow::of(self.program, method))).clone()
    }

    /// The instructions of a method that have run, or all of them if its profile does not tell.
    pub(in crate::ir) fn warm_weight(&mut self, method: MethodId, callers: &Callers) -> usize {
        let flow = self.flow(method);
        if self.purpose != Purpose::Compile || flow.profile_words() == 0 {
            return flow.weight;
        }
        let observed = self.knowledge.profiles().observed(method, callers);
        let warm = (0..flow.run_count).filter(|&run| observed.count(run) > 0.0);
        let weight = || warm.flat_map(|run| flow.instructions(run)).map(Instruction::weight).sum();
        if observed.is_telling(flow.run_count) { weight() } else { flow.weight }
    }

    /// The one method that a virtual call reaches on a receiver that is declared as `bound`, and whether
    /// the receiver is sure to have the method at all.
    pub(in crate::ir) fn sole_target(
        &mut self,
        method: MethodId,
        bound: Option<ClassId>,
    ) -> Option<(MethodId, bool)> {
        let Program { types, hierarchy, .. } = self.program;
        let narrower = bound.filter(|&class| {
            !hierarchy.is_interface(class)
                && types.is_subtype(types.of_class(class), types.of_class(method.class))
        });
        let class = narrower.unwrap_or(method.class);
        let target = self.sole_targets.entry((method, class));
        let target = (*target.or_insert_with(|| self.program.sole_target(method, class)))?;
        Some((target, narrower.is_some() || !hierarchy.is_interface(method.class)))
    }

    /// The bits of a static field that nothing can write any more.
    pub(in crate::ir) fn settled_bits(&self, field: FieldId) -> Option<u64> {
        let is_settled = self.program.is_set_once(field) && self.knowledge.is_initialized(field.class);
        is_settled.then(|| self.knowledge.static_bits(field))
    }
}
