//! The cells that report entries and exits to a method trace. Hidden methods are left out.

use super::body::{Node, Op};
use super::emit::Emitter;
use crate::recording::method_trace::steps::{TraceEnter, TraceExit};
use bytecode::{Instruction, MethodId};

impl Emitter<'_> {
    pub(super) fn trace_entry(&mut self, method: MethodId, depth: u16) {
        if !self.program.module.method(method).hidden {
            self.cells.push(TraceEnter { method: self.program.number_of(method), depth });
        }
    }

    /// Comes before the node's own cells, and only for nodes that are not sites.
    pub(super) fn trace_node(&mut self, node: &Node) {
        let depth = node.origin.chain(&self.body.scopes).count() as u16 - 1;
        match node.op {
            Op::Enter(method) => self.trace_entry(method, depth + 1),
            Op::Leave => self.cells.push(TraceExit { depth }),
            Op::Plain(Instruction::Return {} | Instruction::ReturnValue { .. }) => {
                self.cells.push(TraceExit { depth: 0 });
            }
            _ => {}
        }
    }
}
