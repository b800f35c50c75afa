//! Loads and stores of several bytes at once, in a byte array or a buffer.

use bytecode::Builtin;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use gc::Element;

use super::generator::{Generator, TRUSTED};
use super::objects::{address, length};
use crate::ir::{Graph, Operation};
use crate::program::{BUFFER_ADDRESS, BUFFER_SIZE};

/// A call of a built-in whose width is known, and one that the processor can move.
#[derive(Clone, Copy)]
pub(super) struct WordAccess {
    is_in_buffer: bool,
    ty: clif::Type,
}

impl WordAccess {
    pub(super) fn of(graph: &Graph, operation: &Operation, builtin: Builtin) -> Option<WordAccess> {
        let is_in_buffer = match builtin {
            Builtin::BufferLoad | Builtin::BufferStore => true,
            Builtin::BytesLoad | Builtin::BytesStore => false,
            _ => return None,
        };
        let width = graph.integer(operation.operands[2]).filter(|width| matches!(width, 1 | 2 | 4 | 8))?;
        Some(WordAccess { is_in_buffer, ty: clif::Type::int_with_byte_size(width as u16)? })
    }

    /// Leaves for `detour` where the built-in would throw.
    pub(super) fn generate(
        self,
        generator: &mut Generator,
        operands: &[clif::Value],
        detour: clif::Block,
    ) -> Option<clif::Value> {
        let (holder, mut offset) = (operands[0], operands[1]);
        generator.continue_if(holder, true, detour);
        let object = address(generator, holder);
        let (size, start) = if self.is_in_buffer {
            // A size that is not zero vouches for the address, so it is read first.
            let size = generator.ins().iadd_imm_s(object, i64::from(BUFFER_SIZE.0));
            let size = generator.ins().atomic_load(I64, TRUSTED, size);
            let is_inside = generator.ins().icmp(IntCC::UnsignedLessThan, offset, size);
            generator.continue_if(is_inside, true, detour);
            (size, generator.ins().load(I64, TRUSTED, object, BUFFER_ADDRESS.0 as i32))
        } else {
            // A negative index becomes larger than any array.
            offset = generator.ins().uextend(I64, offset);
            let length = length(generator, holder);
            let start = generator.ins().iadd_imm_s(object, Element::Bytes1.elements_offset() as i64);
            (generator.ins().uextend(I64, length), start)
        };
        let end = generator.ins().iadd_imm_s(offset, i64::from(self.ty.bytes()));
        let fits = generator.ins().icmp(IntCC::UnsignedLessThanOrEqual, end, size);
        generator.continue_if(fits, true, detour);

        let (place, is_narrow) = (generator.ins().iadd(start, offset), self.ty != I64);
        if let Some(&value) = operands.get(3) {
            let value = if is_narrow { generator.ins().ireduce(self.ty, value) } else { value };
            generator.ins().store(TRUSTED, value, place, 0);
            return None;
        }
        let value = generator.ins().load(self.ty, TRUSTED, place, 0);
        Some(if is_narrow { generator.ins().uextend(I64, value) } else { value })
    }
}
