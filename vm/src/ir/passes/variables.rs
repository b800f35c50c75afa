//! Brings something that is assigned in several blocks into single-assignment form.

use std::hash::Hash;

use bytecode::Type;
use rustc_hash::FxHashMap;

use crate::ir::cfg::Cfg;
use crate::ir::graph::{BlockId, Graph, Value};

/// `V` names a variable. Every path to a place where one is read must pass an assignment.
pub(super) struct Variables<V> {
    at_end: FxHashMap<(V, BlockId), Value>,
    at_start: FxHashMap<(V, BlockId), Value>,
}

impl<V: Copy + Eq + Hash> Variables<V> {
    pub(super) fn new() -> Variables<V> {
        Variables { at_end: FxHashMap::default(), at_start: FxHashMap::default() }
    }

    /// Of several assignments in one block, the last counts.
    pub(super) fn assign(&mut self, variable: V, block: BlockId, value: Value) {
        self.at_end.insert((variable, block), value);
    }

    /// Adds parameters where paths join. Those that turn out to be needless are left for `tidy`.
    pub(super) fn at_start(
        &mut self,
        graph: &mut Graph,
        cfg: &Cfg,
        variable: V,
        ty: Type,
        block: BlockId,
    ) -> Value {
        let mut joins = Vec::new();
        let value = self.find(graph, cfg, (variable, ty), block, &mut joins);
        while let Some(join) = joins.pop() {
            for (from, edge) in cfg.incoming(join.index()) {
                let from = BlockId(from as u32);
                let assigned = self.at_end.get(&(variable, from)).copied();
                let argument =
                    assigned.unwrap_or_else(|| self.find(graph, cfg, (variable, ty), from, &mut joins));
                graph[from].end.edges[edge].arguments.push(argument);
            }
        }
        value
    }

    fn find(
        &mut self,
        graph: &mut Graph,
        cfg: &Cfg,
        (variable, ty): (V, Type),
        mut block: BlockId,
        joins: &mut Vec<BlockId>,
    ) -> Value {
        while cfg.incoming(block.index()).len() == 1 {
            block = BlockId(cfg.incoming(block.index()).map(|(from, _)| from as u32).sum());
            if let Some(&assigned) = self.at_end.get(&(variable, block)) {
                return assigned;
            }
        }
        assert!(block != BlockId::ENTRY, "a variable is read before it is assigned");
        *self.at_start.entry((variable, block)).or_insert_with(|| {
            joins.push(block);
            graph.add_parameter(block, ty)
        })
    }
}
