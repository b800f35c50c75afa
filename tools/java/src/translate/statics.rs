//! What class initialisers do, so that constant fields fold and the platform's unread ones are never set.
//!
//! One JDK class often initialises fields for a dozen purposes. Leaving out each `FIELD = expression;`
//! whose field nothing reads keeps the other eleven from being linked.

use std::ops::RangeInclusive;
use std::rc::Rc;

use anyhow::{Context, Result};
use bytecode::{ClassId, FieldId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Known, Translator};
use crate::classfile::{Body, Flags, Invoke, Member, Op, descriptor};
use crate::world::{Origin, Outcome, Stop, World};

/// How many initialisers may be under examination at once, each waiting for a field of the next.
const MOST_NESTED: usize = 24;

/// The operations of `FIELD = expression;`.
struct Statement {
    field: FieldId,
    ops: RangeInclusive<usize>,
}

#[derive(Default)]
pub struct Statics<'a> {
    statements: Vec<Statement>,
    values: FxHashMap<FieldId, Option<Known<'a>>>,
    /// The fields whose expression needs something missing. Reading one fails, rather than the whole class.
    missing: FxHashMap<FieldId, String>,
}

impl<'a> Statics<'a> {
    pub(super) fn value(&self, field: FieldId) -> Outcome<Option<Known<'a>>> {
        match self.missing.get(&field) {
            Some(what) => Err(Stop::Missing(what.clone())),
            None => Ok(self.values.get(&field).copied().flatten()),
        }
    }

    pub(super) fn record(&mut self, world: &World, field: FieldId, known: Option<Known<'a>>) {
        // Other code can see a field before it is set, which only matters outside the platform.
        let is_platform = world.class(field.class).origin == Origin::Platform;
        let known = known.filter(|known| is_platform || matches!(known, Known::Offset(_) | Known::Handle(_)));
        let known = known.filter(|_| world.field(field).flags.contains(Flags::FINAL));
        let recorded = self.values.entry(field).or_insert(known);
        *recorded = known.filter(|_| known == *recorded);
    }
}

/// The value that a static field always has once its class is initialised.
pub(super) fn value<'a>(world: &mut World<'a>, field: FieldId) -> Outcome<Option<Known<'a>>> {
    let declared = world.field(field);
    let may_fold = world.class(field.class).origin == Origin::Platform
        || matches!(declared.descriptor, "J" | "Ljava/lang/invoke/VarHandle;");
    if !may_fold || !declared.flags.contains(Flags::FINAL) {
        return Ok(None);
    }
    examine(world, field.class)?.map_or(Ok(None), |statics| statics.value(field))
}

/// A platform class's initialiser without the statements that set unread fields, and those fields.
pub(super) fn prune<'a>(
    world: &mut World<'a>,
    class: ClassId,
    body: &Body<'a>,
) -> Result<Option<(Body<'a>, Vec<FieldId>)>> {
    if world.class(class).origin != Origin::Platform {
        return Ok(None);
    }
    let Some(statics) = examine(world, class)? else { return Ok(None) };
    let (mut body, mut unset) = (body.clone(), Vec::new());
    for Statement { field, ops } in &statics.statements {
        let is_missing = statics.missing.contains_key(field);
        if is_missing
            || !(world.read_statics.contains(field)
                || registers_itself(world, class, &body.ops[ops.clone()])?)
        {
            body.ops[ops.clone()].fill(Op::Nop);
            unset.extend((!is_missing).then_some(*field));
        }
    }
    Ok(Some((body, unset)))
}

fn examine<'a>(world: &mut World<'a>, class: ClassId) -> Result<Option<Rc<Statics<'a>>>> {
    if let Some(statics) = world.statics.get(&class) {
        return Ok(statics.clone());
    }
    let Some(method) = world.initializer(class) else { return Ok(None) };
    if world.statics.values().filter(|statics| statics.is_none()).count() >= MOST_NESTED {
        return Ok(None);
    }
    let Some(body) = world.body(method)? else { return Ok(None) };
    world.statics.insert(class, None);
    let mut body = Body::clone(&body);
    let mut statics = Statics { statements: statements(world, class, &body), ..Statics::default() };
    loop {
        let examined = Translator::run(world, method, &body, Some(statics));
        let examined =
            examined.map(|translator| (translator.findings.unwrap_or_default(), translator.pass.gaps));
        let gaps;
        (statics, gaps) =
            examined.with_context(|| format!("cannot translate {}", world.method_name(method)))?;
        let failing = gaps.into_iter().find_map(|gap| {
            let statement = statics.statements.iter().find(|statement| statement.ops.contains(&gap.op))?;
            world.field(statement.field).flags.contains(Flags::FINAL).then_some((statement, gap.what))
        });
        let Some((statement, what)) = failing else { break };
        body.ops[statement.ops.clone()].fill(Op::Nop);
        statics.missing.insert(statement.field, what);
        statics.values.clear();
    }
    let statics = Rc::new(statics);
    world.statics.insert(class, Some(Rc::clone(&statics)));
    Ok(Some(statics))
}

fn statements(world: &World, class: ClassId, body: &Body) -> Vec<Statement> {
    if world.class(class).origin != Origin::Platform {
        return Vec::new();
    }
    // By operation: the first and the last jump to it.
    let mut sources = vec![(usize::MAX, 0); body.ops.len() + 1];
    for (index, op) in body.ops.iter().enumerate() {
        op.for_each_target(|target| sources[target] = (sources[target].0.min(index), index));
    }
    let statement = |(end, op): (usize, &Op)| {
        let Op::PutStatic(member) = op else { return None };
        let field =
            world.declared_field(class, member.name).filter(|_| member.class == world.class(class).name)?;
        Some(Statement { field, ops: expression_start(body, &sources, end)?..=end })
    };
    body.ops.iter().enumerate().filter_map(statement).collect()
}

/// Walks back from the operation that takes a value to where the expression for it starts.
fn expression_start(body: &Body, sources: &[(usize, usize)], end: usize) -> Option<usize> {
    let (mut needed, mut first_source) = (1_usize, usize::MAX);
    for index in (0..end).rev() {
        let (first, last) = sources[index + 1];
        first_source = first_source.min(first);
        let mut stays_inside = last <= end;
        body.ops[index].for_each_target(|target| stays_inside &= (index..=end).contains(&target));
        let (pops, pushes) = stack_effect(body.ops[index]).filter(|_| stays_inside)?;
        needed = needed.checked_sub(pushes)? + pops;
        if needed == 0 && first_source >= index {
            return Some(index);
        }
    }
    None
}

/// The values that an operation pops and pushes, if it can be part of an expression.
fn stack_effect(op: Op) -> Option<(usize, usize)> {
    let call = |receiver: bool, descriptor| {
        let pops = usize::from(receiver) + descriptor::parameters(descriptor).count();
        (pops, usize::from(descriptor::result(descriptor) != "V"))
    };
    Some(match op {
        Op::Push(_) | Op::Load(_) | Op::GetStatic(_) | Op::New(_) => (0, 1),
        Op::Negate
        | Op::Convert(_)
        | Op::Narrow(_)
        | Op::Get(_)
        | Op::Cast(_)
        | Op::InstanceOf(_)
        | Op::Length => (1, 1),
        Op::Binary(_) | Op::Compare(_) | Op::LoadElement(_) => (2, 1),
        // A jump carries one arm's value of `a ? b : c` past the other arm.
        Op::Pop(1) | Op::IfZero(..) | Op::Jump(_) => (1, 0),
        Op::If(..) => (2, 0),
        Op::StoreElement(_) => (3, 0),
        Op::Duplicate { words: 1, under: 0 } => (1, 2),
        Op::NewArray(_, lengths) => (lengths.into(), 1),
        Op::Invoke(kind, member) => call(kind != Invoke::Static, member.descriptor),
        Op::InvokeDynamic(site) => call(false, site.descriptor),
        _ => return None,
    })
}

/// Whether an expression may put its result into a table of the class, as each `UnicodeBlock` does.
fn registers_itself<'a>(world: &mut World<'a>, class: ClassId, expression: &[Op<'a>]) -> Result<bool> {
    let name = world.class(class).name;
    let is_own = |member: &Member| {
        member.class.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('$'))
    };
    let own_calls = |ops: &[Op<'a>]| -> Vec<Member<'a>> {
        ops.iter()
            .filter_map(|op| if let Op::Invoke(_, member) = op { Some(*member).filter(is_own) } else { None })
            .collect()
    };
    let (mut pending, mut seen) = (own_calls(expression), FxHashSet::default());
    while let Some(member) = pending.pop() {
        let Some(method) = world.resolve_method(member).ok().filter(|&method| seen.insert(method)) else {
            continue;
        };
        let Some(body) = world.body(method)? else { continue };
        let touches_table = |op: &Op| match op {
            Op::PutStatic(field) => is_own(field),
            Op::GetStatic(field) => {
                is_own(field) && ["Map;", "Set;", "List;"].iter().any(|end| field.descriptor.ends_with(end))
            }
            _ => false,
        };
        if body.ops.iter().any(touches_table) {
            return Ok(true);
        }
        pending.extend(own_calls(&body.ops));
    }
    Ok(false)
}
