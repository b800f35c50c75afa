//! Packs registers: drops dead instructions, merges the two sides of each move where their lifetimes
//! allow, and lets values of one type that are never live together share a register.

use bytecode::{Code, Instruction, OperandMut, Reg, Type, Value};
use fixedbitset::FixedBitSet;

use super::layout;
use super::liveness::Liveness;
use crate::sets::DisjointSets;

/// The first `parameters` registers keep their places and types.
pub(super) fn allocate(code: &mut Code, types: &[Type], parameters: usize, removable: &FixedBitSet) {
    let mut graph = Graph {
        types: types.to_vec(),
        conflicts: vec![Vec::new(); types.len()],
        sets: DisjointSets::new(types.len()),
        parameters,
    };
    let mut needed = FixedBitSet::with_capacity(code.instructions.len());
    let mut unused_results = Vec::new();
    let liveness = Liveness::new(code, types.len(), removable);
    liveness.walk(|index, live| {
        needed.insert(index);
        match (&code.instructions[index], code.instructions[index].written()) {
            (Instruction::Call { .. } | Instruction::Native { .. }, Some(dst)) if !live[dst.index()] => {
                unused_results.push(index);
            }
            (Instruction::Move { value: Value::Reg(source), .. }, Some(dst)) => {
                graph.separate(dst, live.ones().filter(|&other| other != source.index()));
            }
            (_, Some(dst)) => graph.separate(dst, live.ones()),
            (_, None) => {}
        }
    });
    for handler in &code.handlers {
        graph.separate(handler.dst, liveness.before(handler.target.index()).ones());
    }
    for index in unused_results {
        if let Instruction::Call { dst, .. } | Instruction::Native { dst, .. } = &mut code.instructions[index]
        {
            *dst = None;
        }
    }
    layout::retain(code, &needed);

    graph.merge_moves(code);
    let mut places = vec![None; types.len()];
    (0..parameters).for_each(|parameter| places[parameter] = Some(parameter));
    let mut place_types = types[..parameters].to_vec();
    let mut rename = |register: &mut Reg| {
        *register = Reg(graph.place(register.index(), &mut places, &mut place_types) as u16);
    };
    code.instructions.iter_mut().for_each(|instruction| for_each_register(instruction, &mut rename));
    code.handlers.iter_mut().for_each(|handler| rename(&mut handler.dst));
    code.locals = place_types.split_off(parameters);

    let is_useful = |index: &usize| !matches!(code.instructions[*index], Instruction::Move { dst, value } if value == dst.into());
    let useful = (0..code.instructions.len()).filter(is_useful).collect();
    layout::retain(code, &useful);
}

fn for_each_register(instruction: &mut Instruction, visit: &mut impl FnMut(&mut Reg)) {
    for operand in instruction.operands_mut() {
        match operand {
            OperandMut::Dst(register) | OperandMut::Src(register) => visit(register),
            OperandMut::MaybeDst(Some(register)) | OperandMut::Value(Value::Reg(register)) => visit(register),
            OperandMut::Arguments(values) => {
                for value in values {
                    if let Value::Reg(register) = value {
                        visit(register);
                    }
                }
            }
            _ => {}
        }
    }
}

struct Graph {
    types: Vec<Type>,
    /// By register: those that are live where it is written, or the other way round.
    conflicts: Vec<Vec<u16>>,
    sets: DisjointSets,
    parameters: usize,
}

impl Graph {
    fn separate(&mut self, written: Reg, live: impl Iterator<Item = usize>) {
        let kind = self.types[written.index()].kind();
        for other in live.filter(|&other| other != written.index() && self.types[other].kind() == kind) {
            self.conflicts[written.index()].push(other as u16);
            self.conflicts[other].push(written.0);
        }
    }

    fn merge_moves(&mut self, code: &Code) {
        for conflicts in &mut self.conflicts {
            conflicts.sort_unstable();
            conflicts.dedup();
        }
        let mut reads = vec![0_u32; self.types.len()];
        for instruction in &code.instructions {
            instruction.for_each_read(|register| reads[register.index()] += 1);
        }
        for instruction in &code.instructions {
            let &Instruction::Move { dst, value: Value::Reg(source) } = instruction else { continue };
            let (dst, source) = (self.sets.find(dst.index()), self.sets.find(source.index()));
            let (first, second) = (dst.min(source), dst.max(source));
            // A value that is only read by this move can take the wider type of its destination.
            let may_widen = reads[source] == 1 && source >= self.parameters;
            if dst == source
                || second < self.parameters
                || !(may_widen || self.types[dst] == self.types[source])
            {
                continue;
            }
            let (few, many) = if self.conflicts[dst].len() < self.conflicts[source].len() {
                (dst, source)
            } else {
                (source, dst)
            };
            if self.conflicts[few].iter().any(|&other| self.sets.find(other.into()) == many) {
                continue;
            }
            self.sets.unite(dst, source);
            let mut conflicts = std::mem::take(&mut self.conflicts[many]);
            conflicts.append(&mut self.conflicts[few]);
            self.conflicts[first] = conflicts;
            self.types[first] = self.types[dst];
            reads[first] = reads[dst] + reads[source];
        }
    }

    /// The first place of the register's type that nothing in conflict with it has taken.
    fn place(&mut self, register: usize, places: &mut [Option<usize>], place_types: &mut Vec<Type>) -> usize {
        let register = self.sets.find(register);
        if let Some(place) = places[register] {
            return place;
        }
        let mut taken = FixedBitSet::with_capacity(place_types.len());
        taken.extend(
            self.conflicts[register].iter().filter_map(|&other| places[self.sets.find(other.into())]),
        );
        let free = taken.zeroes().find(|&place| place_types[place] == self.types[register]);
        let place = free.unwrap_or_else(|| {
            place_types.push(self.types[register]);
            place_types.len() - 1
        });
        *places[register].insert(place)
    }
}
