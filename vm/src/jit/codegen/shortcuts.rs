//! The usual cases of the built-ins that programs call most, without the cost of a general call.

use bytecode::Builtin;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use gc::Element;
use gc::compiled::{ARRAY_LENGTH_OFFSET, HASH_OFFSET};

use super::generator::{Generator, TRUSTED};
use super::objects::{address, entry_of, length};
use crate::ir::Operation;
use crate::jit::abi;
use crate::jit::slow_paths::copy_bytes;
use crate::program::width_of;

/// Gives the result as a word, or leaves for the block that it is given, having changed nothing.
pub(super) type Shortcut = fn(&mut Generator, &Operation, &[clif::Value], clif::Block) -> clif::Value;

pub(super) fn shortcut(generator: &Generator, operation: &Operation, builtin: Builtin) -> Option<Shortcut> {
    match builtin {
        Builtin::IdentityHash => Some(identity_hash),
        Builtin::StringEquals => Some(string_equals),
        Builtin::ArrayCopy if primitive_element(generator, operation).is_some() => Some(array_copy),
        _ => None,
    }
}

fn identity_hash(
    generator: &mut Generator,
    _: &Operation,
    operands: &[clif::Value],
    detour: clif::Block,
) -> clif::Value {
    generator.continue_if(operands[0], true, detour);
    let header = address(generator, operands[0]);
    let hash = generator.ins().uload32(TRUSTED, header, HASH_OFFSET as i32);
    generator.continue_if(hash, true, detour);
    hash
}

/// For two Latin-1 strings. Their arrays are compared a word at a time from the length on, which works
/// because the bytes that pad an array to a whole word are always zero.
fn string_equals(
    generator: &mut Generator,
    _: &Operation,
    operands: &[clif::Value],
    detour: clif::Block,
) -> clif::Value {
    let core = generator.program.layout.core;
    let [left, right] = [operands[0], operands[1]].map(|string| {
        generator.continue_if(string, true, detour);
        let string = address(generator, string);
        let is_wide = generator.ins().uload8(I32, TRUSTED, string, core.string_coder.0 as i32);
        generator.continue_if(is_wide, false, detour);
        let array = generator.ins().uload32(TRUSTED, string, core.string_value.0 as i32);
        generator.continue_if(array, true, detour);
        address(generator, array)
    });
    let count = generator.ins().uload32(TRUSTED, left, ARRAY_LENGTH_OFFSET as i32);
    let end = generator.ins().iadd_imm_u(count, Element::Bytes1.elements_offset() as i64);
    let [round, next, done] = [(); 3].map(|()| generator.new_block(false));
    let [first, no, yes] = [ARRAY_LENGTH_OFFSET as u64, 0, 1].map(|bits| generator.word(bits));
    generator.jump(round, &[first]);

    generator.go_to(round);
    let offset = generator.add_parameter(round, I64);
    let [left, right] = [left, right].map(|array| {
        let word = generator.ins().iadd(array, offset);
        generator.ins().load(I64, TRUSTED, word, 0)
    });
    let is_same = generator.ins().icmp(IntCC::Equal, left, right);
    generator.ins().brif(is_same, next, &[], done, &[no.into()]);
    generator.go_to(next);
    let offset = generator.ins().iadd_imm_u(offset, 8);
    let is_over = generator.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, offset, end);
    generator.ins().brif(is_over, done, &[yes.into()], round, &[offset.into()]);
    generator.go_to(done);
    generator.add_parameter(done, I64)
}

/// What both arrays of a copy are declared to hold, if that is one primitive.
fn primitive_element(generator: &Generator, operation: &Operation) -> Option<Element> {
    let [source, target] = [0, 2].map(|at| generator.graph[operation.operands[at]].ty);
    source.element().filter(|element| source == target && !element.is_reference()).map(width_of)
}

fn array_copy(
    generator: &mut Generator,
    operation: &Operation,
    operands: &[clif::Value],
    detour: clif::Block,
) -> clif::Value {
    let element = primitive_element(generator, operation).expect("that is when there is a shortcut");
    let (shift, count) = (element.size().0.ilog2(), generator.ins().uextend(I64, operands[4]));
    let [from, to] = [0, 2].map(|at| {
        generator.continue_if(operands[at], true, detour);
        // A negative start or count is taken as one that is larger than any array.
        let start = generator.ins().uextend(I64, operands[at + 1]);
        let (end, limit) = (generator.ins().iadd(start, count), length(generator, operands[at]));
        let limit = generator.ins().uextend(I64, limit);
        let is_within = generator.ins().icmp(IntCC::UnsignedLessThanOrEqual, end, limit);
        generator.continue_if(is_within, true, detour);
        let array = address(generator, operands[at]);
        let first = entry_of(generator, array, start, shift);
        generator.ins().iadd_imm_u(first, element.elements_offset() as i64)
    });
    let (size, function) =
        (generator.ins().ishl_imm_u(count, i64::from(shift)), generator.address_of(copy_bytes as *const ()));
    let signature = generator.cursor.func.import_signature(abi::signature(3));
    let call = generator.ins().call_indirect(signature, function, &[from, to, size]);
    generator.results(call)[0]
}
