//! Scalar replacement: an object that never leaves the unit is not allocated, and its fields become values.
//!
//! An object may also leave on rare paths, such as one that throws, if the unit has no use for it beyond
//! that block. It is then allocated just there.

use bytecode::{CoreClass, Kind, Strength, Type};
use rustc_hash::FxHashMap;

use super::variables::Variables;
use crate::ir::graph::{Aliases, Graph, Operation, Value, Values};
use crate::ir::liveness::Liveness;
use crate::ir::op::{Op, Place, narrowing};
use crate::ir::translate::Context;
use crate::program::Program;

const PART_LIMIT: usize = 16;
/// The share of its allocations with which an object may leave.
const RARE: f32 = 0.3;

/// A field, or an element at a constant index.
#[derive(Clone, Copy)]
struct Part {
    place: Place,
    index: Option<Value>,
    ty: Type,
}

struct Candidate {
    allocation: Operation,
    parts: Vec<Part>,
    /// What is left of the frequency with which it may leave.
    allowance: f32,
}

impl Candidate {
    /// The part that an operation loads or stores, if it does so to this object and nothing else with it.
    fn part(&self, operation: &Operation) -> Option<usize> {
        let (Op::Load(place) | Op::Store(place)) = operation.op else { return None };
        let (&object, others) = operation.operands.split_first()?;
        let index = others.first().copied().filter(|_| matches!(place, Place::Element(_)));
        let is_plain = Some(object) == self.allocation.result && !others.contains(&object);
        self.parts.iter().position(|part| is_plain && part.place == place && part.index == index)
    }
}

/// Gives whether any object was replaced.
pub(in crate::ir) fn replace_scalars(context: &mut Context, graph: &mut Graph) -> bool {
    let mut candidates = FxHashMap::default();
    for block in graph.ids() {
        for at in 0..graph[block].operations.len() {
            if let Operation { op: Op::New(_) | Op::NewArray(_), result: Some(object), .. } =
                graph[block].operations[at]
            {
                let (allocation, allowance) =
                    (graph[block].operations[at].clone(), RARE * graph[block].frequency);
                let parts = parts(context.program, graph, &allocation).filter(|_| allowance > 0.0);
                candidates.extend(parts.map(|parts| (object, Candidate { allocation, parts, allowance })));
            }
        }
    }
    if !candidates.is_empty() {
        drop_escaping(graph, &mut candidates);
    }
    if !candidates.is_empty() {
        replace(graph, &candidates);
    }
    !candidates.is_empty()
}

fn parts(program: &Program, graph: &mut Graph, allocation: &Operation) -> Option<Vec<Part>> {
    let module = &program.module;
    let parts: Vec<_> = match (allocation.op, graph[allocation.result?].ty.element()) {
        (Op::New(class), _) => {
            let fields = module.ancestors(class).flat_map(|class| module.fields_of(class));
            let fields =
                fields.filter(|(_, field)| !field.is_static).take(PART_LIMIT + 1).map(|(id, field)| {
                    (field.strength == Strength::Strong).then_some(Part {
                        place: Place::Field(id),
                        index: None,
                        ty: field.ty,
                    })
                });
            fields.collect::<Option<_>>()?
        }
        (_, element) => {
            let (ty, length) = (element?, u64::try_from(graph.integer(allocation.operands[0])?).ok()?);
            let object = Type::class(program.hierarchy.core(CoreClass::Object));
            let place = Place::Element(if ty.is_reference() { object } else { ty });
            let indices = (0..length).take(PART_LIMIT + 1).map(|index| graph.constant(Kind::Int, index));
            indices.map(|index| Part { place, index: Some(index), ty }).collect()
        }
    };
    (parts.len() <= PART_LIMIT).then_some(parts)
}

fn drop_escaping(graph: &Graph, candidates: &mut FxHashMap<Value, Candidate>) {
    let liveness = Liveness::of(graph, &graph.cfg());
    for id in graph.ids() {
        let block = &graph[id];
        // A handler sees what a field held when the exception came, which the graph does not show.
        let watched = block.landing.iter().flat_map(|&landing| liveness.live_in(landing));
        watched.copied().chain(block.end.uses()).for_each(|object| _ = candidates.remove(&object));
        // A block's landing is only known to be right for the allocation from its first throwing operation on.
        let mut may_allocate = false;
        for operation in &block.operations {
            may_allocate |= operation.op.effects().throws;
            for &object in &operation.operands {
                let Some(candidate) = candidates.get_mut(&object).filter(|it| it.part(operation).is_none())
                else {
                    continue;
                };
                candidate.allowance -= block.frequency;
                let is_needed_later =
                    block.end.edges.iter().any(|edge| liveness.is_live_in(edge.target, object));
                // One that is stored in another candidate waits until that is replaced.
                if candidate.allowance < 0.0
                    || is_needed_later
                    || !may_allocate
                    || matches!(operation.op, Op::Store(_))
                {
                    candidates.remove(&object);
                }
            }
        }
    }
}

fn replace(graph: &mut Graph, candidates: &FxHashMap<Value, Candidate>) {
    let (mut variables, mut aliases) = (Variables::new(), Aliases::default());
    let mut from_earlier_blocks = Vec::new();
    for block in graph.ids() {
        let mut held: FxHashMap<(Value, usize), Value> = FxHashMap::default();
        let mut allocated: FxHashMap<Value, Value> = FxHashMap::default();
        let mut read = |graph: &mut Graph, held: &FxHashMap<_, _>, object: Value, part: usize| {
            held.get(&(object, part)).copied().unwrap_or_else(|| {
                let placeholder = graph.add_value(candidates[&object].parts[part].ty);
                from_earlier_blocks.push((placeholder, (object, part), block));
                placeholder
            })
        };
        let mut kept = Vec::new();
        for mut operation in std::mem::take(&mut graph[block].operations) {
            operation.operands.iter_mut().for_each(|it| *it = allocated.get(it).copied().unwrap_or(*it));
            if let Some((&object, candidate)) = operation.result.and_then(|it| candidates.get_key_value(&it))
            {
                for (part, Part { ty, .. }) in candidate.parts.iter().enumerate() {
                    held.insert((object, part), graph.constant(ty.kind(), 0));
                }
                continue;
            }
            let owner = operation.operands.first().and_then(|object| candidates.get_key_value(object));
            if let Some((object, part, ty)) = owner
                .and_then(|(&object, it)| it.part(&operation).map(|part| (object, part, it.parts[part].ty)))
            {
                match (operation.result, operation.operands[operation.operands.len() - 1], narrowing(ty)) {
                    (Some(loaded), ..) => aliases.set(loaded, read(graph, &held, object, part)),
                    (None, stored, None) => _ = held.insert((object, part), stored),
                    (None, stored, Some(op)) => {
                        let narrowed = graph.add_value(Type::INT);
                        kept.push(Operation {
                            op,
                            result: Some(narrowed),
                            operands: [stored][..].into(),
                            ..operation
                        });
                        held.insert((object, part), narrowed);
                    }
                }
                continue;
            }
            for operand in &mut operation.operands {
                let (object, Some(Candidate { allocation, parts, .. })) = (*operand, candidates.get(operand))
                else {
                    continue;
                };
                *operand = *allocated.entry(object).or_insert_with(|| {
                    let real = graph.add_value(graph[object].ty);
                    kept.push(Operation { result: Some(real), ..allocation.clone() });
                    for (part, &Part { place, index, .. }) in parts.iter().enumerate() {
                        let operands: Values = [real]
                            .into_iter()
                            .chain(index)
                            .chain([read(graph, &held, object, part)])
                            .collect();
                        kept.push(Operation {
                            op: Op::Store(place),
                            result: None,
                            operands,
                            source: allocation.source,
                        });
                    }
                    real
                });
            }
            kept.push(operation);
        }
        graph[block].operations = kept;
        held.into_iter().for_each(|(variable, value)| variables.assign(variable, block, value));
    }
    let cfg = graph.cfg();
    for (placeholder, variable, block) in from_earlier_blocks {
        aliases.set(placeholder, variables.at_start(graph, &cfg, variable, graph[placeholder].ty, block));
    }
    graph.apply(&aliases);
}
