//! What class initialisers do, so that constant fields fold and the platform's unread ones are never set.
//!
//! One JDK class often initialises fields for a dozen purposes. Leaving out each `FIELD = expression;`
//! whose field nothing reads keeps the other eleven from being linked.

use std::ops::RangeInclusive;
use std::rc::Rc;

use anyhow::{Context, Result};
use bytecode::{ClassId, FieldId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::values::Known;
use super::{Lowerer, Shared};
use crate::platform::names;

use crate::classfile::{Body, Flags, Invoke, Member, Op, descriptor};
use crate::input::Owner;
use crate::table::{ClassTable, Outcome, Stop};

/// How many initialisers may be under examination at once, each waiting for a field of the next.
const MOST_NESTED: usize = 24;

/// The operations of `FIELD = expression;`.
struct Statement {
    field: FieldId,
    ops: RangeInclusive<usize>,
}

#[derive(Default)]
pub struct Initializers<'a> {
    /// What each is known to do; `None` while that is being worked out.
    examined: FxHashMap<ClassId, Option<Rc<Statics<'a>>>>,
    /// How many are being worked out.
    depth: usize,
    /// The static fields that linked code reads.
    pub read: FxHashSet<FieldId>,
}

#[derive(Default)]
pub(super) struct Statics<'a> {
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

    pub(super) fn record(&mut self, table: &ClassTable, field: FieldId, known: Option<Known<'a>>) {
        // Other code can see a field before it is set, which only matters outside the platform.
        let is_platform = table.class(field.class).owner == Owner::Platform;
        let known = known.filter(|known| is_platform || matches!(known, Known::Offset(_) | Known::Handle(_)));
        let known = known.filter(|_| table.field(field).flags.contains(Flags::FINAL));
        let recorded = self.values.entry(field).or_insert(known);
        *recorded = known.filter(|_| known == *recorded);
    }
}

/// The value that a static field always has once its class is initialised.
pub(super) fn value<'a>(shared: Shared<'_, 'a>, field: FieldId) -> Outcome<Option<Known<'a>>> {
    let table = &shared.table;
    let declared = table.field(field);
    let may_fold = table.class(field.class).owner == Owner::Platform
        || matches!(declared.descriptor, "J" | names::VAR_HANDLE_TYPE);
    if !may_fold || !declared.flags.contains(Flags::FINAL) {
        return Ok(None);
    }
    examine(shared, field.class)?.map_or(Ok(None), |statics| statics.value(field))
}

/// A platform class's initialiser without the statements that set unread fields, and those fields.
pub(super) fn prune<'a>(
    mut shared: Shared<'_, 'a>,
    class: ClassId,
    body: &Body<'a>,
) -> Result<Option<(Body<'a>, Vec<FieldId>)>> {
    if shared.table.class(class).owner != Owner::Platform {
        return Ok(None);
    }
    let Some(statics) = examine(shared.again(), class)? else { return Ok(None) };
    let (mut body, mut unset) = (body.clone(), Vec::new());
    for Statement { field, ops } in &statics.statements {
        let is_missing = statics.missing.contains_key(field);
        if is_missing
            || !(shared.initializers.read.contains(field)
                || registers_itself(shared.table, class, &body.ops[ops.clone()])?)
        {
            body.ops[ops.clone()].fill(Op::Nop);
            unset.extend((!is_missing).then_some(*field));
        }
    }
    Ok(Some((body, unset)))
}

fn examine<'a>(
    Shared { table, glue, initializers }: Shared<'_, 'a>,
    class: ClassId,
) -> Result<Option<Rc<Statics<'a>>>> {
    if let Some(statics) = initializers.examined.get(&class) {
        return Ok(statics.clone());
    }
    let Some(method) = table.initializer(class) else { return Ok(None) };
    if initializers.depth >= MOST_NESTED {
        return Ok(None);
    }
    let Some(body) = table.body(method)? else { return Ok(None) };
    initializers.examined.insert(class, None);
    initializers.depth += 1;
    let mut body = Body::clone(&body);
    let mut statics = Statics { statements: statements(table, class, &body), ..Statics::default() };
    loop {
        let examined = Lowerer::run(Shared { table, glue, initializers }, method, &body, Some(statics));
        let examined = examined.map(|lowerer| (lowerer.findings.unwrap_or_default(), lowerer.pass.gaps));
        let gaps;
        (statics, gaps) = examined.with_context(|| format!("cannot lower {}", table.method_name(method)))?;
        let failing = gaps.into_iter().find_map(|gap| {
            let statement = statics.statements.iter().find(|statement| statement.ops.contains(&gap.op))?;
            table.field(statement.field).flags.contains(Flags::FINAL).then_some((statement, gap.what))
        });
        let Some((statement, what)) = failing else { break };
        body.ops[statement.ops.clone()].fill(Op::Nop);
        statics.missing.insert(statement.field, what);
        statics.values.clear();
    }
    initializers.depth -= 1;
    let statics = Rc::new(statics);
    initializers.examined.insert(class, Some(Rc::clone(&statics)));
    Ok(Some(statics))
}

fn statements(table: &ClassTable, class: ClassId, body: &Body) -> Vec<Statement> {
    if table.class(class).owner != Owner::Platform {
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
            table.declared_field(class, member.name).filter(|_| member.class == table.class(class).name)?;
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
fn registers_itself<'a>(table: &mut ClassTable<'a>, class: ClassId, expression: &[Op<'a>]) -> Result<bool> {
    let name = table.class(class).name;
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
        let Some(method) = table.resolve_method(member).ok().filter(|&method| seen.insert(method)) else {
            continue;
        };
        let Some(body) = table.body(method)? else { continue };
        let touches_table = |op: &Op| match op {
            Op::PutStatic(field) => is_own(field),
            Op::GetStatic(field) => {
                is_own(field) && names::REGISTRY_TYPES.iter().any(|end| field.descriptor.ends_with(end))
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
