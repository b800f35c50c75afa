//! Calls during which the runtime can see the frame, and what happens when one fails.

use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, TrapCode};
use smallvec::SmallVec;

use super::generator::{CallDescription, Generator, TRUSTED};
use crate::ir::{BlockId, Slot, Span};
use crate::jit::abi::{self, RESULT, STATUS};
use crate::jit::links::Link;
use crate::jit::slow_paths::{LeafFunction, SlowPath};
use crate::runtime::code::FrameKind;

/// Where an exception goes: a landing, or else the block that returns a failure.
pub(super) fn landing_block(generator: &mut Generator, landing: Option<BlockId>) -> clif::Block {
    generator.landings.get(&landing).copied().unwrap_or_else(|| {
        let block = generator.new_block(true);
        generator.landings.insert(landing, block);
        block
    })
}

/// Leaves one hook for all the entries and exits since the last.
pub(super) fn announce(generator: &mut Generator) {
    if !generator.path.unannounced.is_empty() {
        let is_loop = matches!(generator.graph.unit.span, Span::Loop(_));
        let kind = if is_loop { FrameKind::CompiledLoop } else { FrameKind::Compiled };
        let link = Link::Hook(kind, generator.path.unannounced.drain(..).collect());
        let stub = generator.import_stub(generator.stubs.of(SlowPath::Hook), true);
        generator.describe(CallDescription { site: None, link: Some(link) }, |it| it.ins().call(stub, &[]));
    }
}

/// Makes a call that is a safepoint. `arguments` are further slots that hold references during it.
pub(super) fn call_at_site(
    generator: &mut Generator,
    link: Option<Link>,
    arguments: &[Slot],
    call: impl FnOnce(&mut Generator) -> clif::Inst,
) -> clif::Inst {
    generator.save(|_| true);
    let saved = generator.path.references.iter().map(|held| generator.slots.of(held.value));
    let map = generator.description.maps.add(saved.chain(arguments.iter().copied()));
    generator.path.references.iter_mut().for_each(|held| held.register = None);
    generator.describe(CallDescription { site: Some((generator.source, map)), link }, call)
}

/// Goes to the landing unless `status` says that a call at a site has returned.
pub(super) fn fail_unless_returned(generator: &mut Generator, status: clif::Value) {
    let landing = landing_block(generator, generator.landing);
    if generator.path.unannounced.is_empty() {
        return generator.continue_if(status, false, landing);
    }
    let failed = generator.new_block(true);
    generator.continue_if(status, false, failed);
    generator.aside(failed, true, |generator| {
        announce(generator);
        generator.jump(landing, &[]);
    });
}

fn call_stub(generator: &mut Generator, path: SlowPath, operands: &[clif::Value], arguments: &[Slot]) {
    let operands: SmallVec<[_; 2]> = operands.iter().map(|&operand| generator.encode(operand)).collect();
    generator.put_arguments(0, &operands);
    let stub = generator.import_stub(generator.stubs.of(path), false);
    call_at_site(generator, None, arguments, |generator| generator.ins().call(stub, &[]));
}

/// Gives the slow path's result, as a word.
pub(super) fn take_slow_path(
    generator: &mut Generator,
    path: SlowPath,
    operands: &[clif::Value],
    arguments: &[Slot],
) -> clif::Value {
    call_stub(generator, path, operands, arguments);
    let [result, status] = [RESULT, STATUS].map(|at| generator.load_from_thread(abi::argument(at)));
    fail_unless_returned(generator, status);
    result
}

/// Ends the block with a slow path that always fails.
pub(super) fn throw(generator: &mut Generator, path: SlowPath, operands: &[clif::Value]) {
    let (liveness, landing) = (generator.liveness, generator.landing);
    generator
        .path
        .references
        .retain(|held| landing.is_some_and(|landing| liveness.is_live_in(landing, held.value)));
    call_stub(generator, path, operands, &[]);
    announce(generator);
    let landing = landing_block(generator, landing);
    generator.jump(landing, &[]);
}

pub(super) fn throw_unless(
    generator: &mut Generator,
    condition: clif::Value,
    path: SlowPath,
    operands: impl FnOnce(&mut Generator) -> SmallVec<[clif::Value; 2]>,
) {
    let failed = generator.new_block(true);
    generator.continue_if(condition, true, failed);
    generator.aside(failed, true, |generator| {
        let operands = operands(generator);
        throw(generator, path, &operands);
    });
}

/// `fast` is given a block to leave for if it cannot do the work, which `slow` then does. Both give a word.
pub(super) fn with_slow_path<'g>(
    generator: &mut Generator<'g>,
    fast: impl FnOnce(&mut Generator<'g>, clif::Block) -> Option<clif::Value>,
    slow: impl FnOnce(&mut Generator<'g>) -> clif::Value,
) -> Option<clif::Value> {
    let detour = generator.new_block(true);
    let result = fast(generator, detour);
    let joined = generator.new_block(false);
    let in_registers: SmallVec<[_; 8]> = generator
        .path
        .references
        .iter()
        .filter(|held| held.register.is_some())
        .map(|held| held.value)
        .collect();
    let join = |generator: &mut Generator, result: Option<clif::Value>| {
        let arguments: SmallVec<[_; 8]> =
            in_registers.iter().map(|&value| generator.get(value)).chain(result).collect();
        generator.jump(joined, &arguments);
    };
    join(generator, result);
    generator.aside(detour, true, |generator| {
        let word = slow(generator);
        join(generator, result.and(Some(word)));
    });
    generator.go_to(joined);
    for register in generator.path.references.iter_mut().flat_map(|held| &mut held.register) {
        *register = generator.cursor.func.dfg.append_block_param(joined, I64);
    }
    result.map(|_| generator.add_parameter(joined, I64))
}

/// Gives its result and status.
pub(super) fn call_leaf(
    generator: &mut Generator,
    function: LeafFunction,
    [first, second]: [clif::Value; 2],
) -> [clif::Value; 2] {
    let (address, thread) = (generator.word(function as usize as u64), generator.thread());
    let signature = generator.cursor.func.import_signature(abi::signature(3));
    let call = generator.ins().call_indirect(signature, address, &[thread, first, second]);
    generator.results(call)
}

/// Not zero while some thread wants the world stopped.
pub(super) fn is_stop_wanted(generator: &mut Generator) -> clif::Value {
    let flag = generator.address_of(gc::compiled::poll_flag(generator.heap));
    generator.ins().uload8(I32, TRUSTED, flag, 0)
}

pub(super) fn unreachable(generator: &mut Generator) {
    generator.ins().trap(TrapCode::unwrap_user(1));
}
