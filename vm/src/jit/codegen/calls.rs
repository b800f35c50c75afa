//! Calls of methods and of built-ins.

use bytecode::{Builtin, Kind};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use gc::Bytes;
use smallvec::SmallVec;

use super::arithmetic::intrinsic;
use super::generator::{Generator, TRUSTED, slot_offset};
use super::objects::{entry_of, type_id};
use super::safepoints::{
    announce, call_at_site, call_leaf, fail_unless_returned, take_slow_path, with_slow_path,
};
use super::shortcuts::shortcut;
use super::words::Holder;
use crate::builtins::Linked;
use crate::ir::{Callee, Operation, Slot};
use crate::jit::abi::{self, CodeOffset, REGISTER_ARGUMENTS};
use crate::jit::assemble::{Symbol, import};
use crate::jit::links::Link;
use crate::jit::slow_paths::{self, SlowPath};
use crate::jit::stubs::Stubs;
use crate::runtime::code::{Caller, CodeError};

/// Gives the result as a word.
pub(super) fn call(
    generator: &mut Generator,
    callee: Callee,
    operands: &[clif::Value],
) -> Result<clif::Value, CodeError> {
    announce(generator);
    let (state, signature) = (generator.state, abi::signature(operands.len()));
    let words: SmallVec<[_; 8]> = operands.iter().map(|&operand| generator.encode(operand)).collect();
    let (arguments, others) = words.split_at(words.len().min(REGISTER_ARGUMENTS));
    generator.put_arguments(REGISTER_ARGUMENTS, others);
    let (offset, link) = match callee {
        Callee::Exact(unit) => {
            let entry = state.entry(unit, operands.len());
            let compiled = entry.compiled().map(|code| Symbol::Code(CodeOffset(code.get())));
            if let Some(symbol) = compiled.or((unit == generator.graph.unit).then_some(Symbol::Itself)) {
                let function = import(generator.cursor.func, symbol, signature, false);
                let call =
                    call_at_site(generator, None, &[], |generator| generator.ins().call(function, arguments));
                return Ok(finish(generator, call));
            }
            (generator.address_of(&entry.machine_code), Link::Exact(unit))
        }
        Callee::Virtual { method, .. } => {
            let table = state.code.dispatch_table(&state.program, method, Caller::Compiler)?;
            let mut index = type_id(generator, operands[0]);
            // A class's table covers all its instances, and an interface's ends with a place for all arrays.
            if table.first == 0 {
                let last = generator.word(table.last_index.into());
                index = generator.ins().umin(index, last);
            }
            let targets = generator.address_of(table.targets.as_ptr().wrapping_sub(table.first.into()));
            (entry_of(generator, targets, index, 2), Link::Virtual(method, table))
        }
    };
    let offset = generator.ins().uload32(TRUSTED, offset, 0);
    let adapter = import(generator.cursor.func, Symbol::Code(Stubs::ADAPTER), signature.clone(), false);
    let start = generator.ins().func_addr(I64, adapter);
    let (code, signature) =
        (generator.ins().iadd(start, offset), generator.cursor.func.import_signature(signature));
    let call = call_at_site(generator, Some(link), &[], |generator| {
        generator.ins().call_indirect(signature, code, arguments)
    });
    Ok(finish(generator, call))
}

fn finish(generator: &mut Generator, call: clif::Inst) -> clif::Value {
    let [result, status] = generator.results(call);
    fail_unless_returned(generator, status);
    result
}

pub(super) fn native(
    generator: &mut Generator,
    operation: &Operation,
    builtin: Builtin,
    operands: &[clif::Value],
) -> Result<Option<clif::Value>, CodeError> {
    if let Some(result) = intrinsic(generator, builtin, operands) {
        return Ok(Some(result));
    }
    let (graph, linked) = (generator.graph, Linked::new(builtin));
    let kept = generator.state.code.allocate(Bytes(size_of::<Linked>()))?.cast();
    // SAFETY: the cache has just set this much memory aside, aligned to 8 bytes.
    unsafe { kept.write(linked) };
    let (frame, first) = (generator.frame, generator.slots.count as u16);
    let slots = || (first..).map(Slot).zip(&operation.operands);
    let references: SmallVec<[_; 4]> =
        slots().filter(|(_, it)| graph.kind(**it) == Kind::Reference).map(|it| it.0).collect();
    let put_arguments = |generator: &mut Generator| {
        for ((slot, _), &operand) in slots().zip(operands) {
            let word = generator.encode(operand);
            generator.ins().stack_store(I64, word, frame, slot_offset(slot));
        }
    };
    let addresses = |generator: &mut Generator| {
        [
            generator.address_of(kept.as_ptr()),
            generator.ins().stack_addr(I64, frame, slot_offset(Slot(first))),
        ]
    };
    let slow = |generator: &mut Generator| {
        let addresses = addresses(generator);
        take_slow_path(generator, SlowPath::Native, &addresses, &references)
    };
    let leaf = |generator: &mut Generator| {
        let addresses = addresses(generator);
        call_leaf(generator, slow_paths::try_native, addresses)
    };

    let word = if let Some(shortcut) = shortcut(generator, operation, builtin) {
        let fast = |generator: &mut Generator, detour| Some(shortcut(generator, operation, operands, detour));
        with_slow_path(generator, fast, |generator| {
            put_arguments(generator);
            slow(generator)
        })
    } else if let Some(holder) = Holder::of(builtin) {
        let fast = |generator: &mut Generator, detour| holder.access(generator, operation, operands, detour);
        with_slow_path(generator, fast, |generator| {
            put_arguments(generator);
            slow(generator)
        })
    } else if !linked.is_leaf() {
        announce(generator);
        put_arguments(generator);
        let (addresses, stub) = (addresses(generator), Symbol::Code(generator.stubs.builtin));
        let stub = import(generator.cursor.func, stub, abi::signature(2), false);
        let call = call_at_site(generator, None, &references, |it| it.ins().call(stub, &addresses));
        Some(finish(generator, call))
    } else if operation.op.effects().throws {
        put_arguments(generator);
        let fast = |generator: &mut Generator, detour| {
            let [word, status] = leaf(generator);
            generator.continue_if(status, false, detour);
            Some(word)
        };
        with_slow_path(generator, fast, slow)
    } else {
        put_arguments(generator);
        Some(leaf(generator)[0])
    };
    Ok(word.zip(operation.result).map(|(word, result)| generator.decode(word, graph.kind(result))))
}
