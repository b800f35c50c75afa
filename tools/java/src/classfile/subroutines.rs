//! Removes `jsr` and `ret`, with which compilers before Java 6 shared the code of a `finally` block.
//!
//! Each chain of calls gets its own copy of the method, in which `ret` has one place to go back to.
//! Little of a copy can be reached, and lowered drops the rest.

use anyhow::{Context, Result, ensure};
use bumpalo::Bump;

use super::{Body, Constant, Op};

const MOST_OPS: usize = 1 << 21;

/// A call of a subroutine, from the copy numbered `caller`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Call {
    caller: usize,
    site: usize,
    entry: usize,
}

pub(super) fn inline<'a>(arena: &'a Bump, body: Body<'a>) -> Result<Body<'a>> {
    if !body.ops.iter().any(|op| matches!(op, Op::Subroutine(_))) {
        return Ok(body);
    }
    // A copy is preceded by two operations that push a return address and jump to the subroutine.
    let position = |copy: usize, index: usize| copy * (body.ops.len() + 2) + 2 + index;
    let mut inlined = Body::of([Op::Nop, Op::Nop]);
    inlined.append(arena, &body);
    let mut calls: Vec<Option<Call>> = vec![None];
    let mut seen = vec![false; inlined.ops.len()];
    let mut pending = vec![(0, 0)];
    while let Some((copy, index)) = pending.pop() {
        let op = *body.ops.get(index).context("control runs past the last instruction")?;
        let here = position(copy, index);
        if std::mem::replace(&mut seen[here], true) {
            continue;
        }
        let mut chain = std::iter::successors(calls[copy], |call| calls[call.caller]);
        match op {
            Op::Subroutine(entry) => {
                // A subroutine that is entered again was left by a jump or an exception.
                let caller = chain.find(|call| call.entry == entry).map_or(copy, |call| call.caller);
                let call = Some(Call { caller, site: index, entry });
                let callee = calls.iter().position(|known| *known == call).unwrap_or(calls.len());
                if callee == calls.len() {
                    calls.push(call);
                    inlined.extend([Op::Push(Constant::Null), Op::Jump(position(callee, entry))], 0);
                    inlined.append(arena, &body);
                    ensure!(
                        inlined.ops.len() <= MOST_OPS,
                        "its subroutines expand past {MOST_OPS} instructions"
                    );
                    seen.resize(inlined.ops.len(), false);
                }
                inlined.ops[here] = Op::Jump(position(callee, 0) - 2);
                pending.push((callee, entry));
            }
            Op::ReturnFromSubroutine(local) => {
                let call =
                    chain.find(|call| matches!(body.ops[call.entry], Op::Store(saved) if saved == local));
                let call = call.or(calls[copy]).context("`ret` is outside a subroutine")?;
                inlined.ops[here] = Op::Jump(position(call.caller, call.site + 1));
                pending.push((call.caller, call.site + 1));
            }
            _ => {
                op.for_each_target(|target| pending.push((copy, target)));
                pending.extend(op.falls_through().then_some((copy, index + 1)));
            }
        }
        let catches = body.catches.iter().filter(|catch| (catch.start..catch.end).contains(&index));
        pending.extend(catches.map(|catch| (copy, catch.target)));
    }
    Ok(inlined)
}
