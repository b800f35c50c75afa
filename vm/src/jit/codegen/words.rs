//! Loads and stores of several bytes at once: in a byte array, in a buffer, or at an address.

use std::mem::offset_of;

use bytecode::Builtin;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use gc::Element;

use super::generator::{Generator, TRUSTED};
use super::objects::{address, entry_of, length};
use crate::ir::Operation;
use crate::jit::abi::HAS_FAULTED;
use crate::program::{BUFFER_SIZE, BUFFER_START};
use crate::runtime::{Address, AddressEntry, Addresses};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    Array,
    Buffer,
    Address,
}

/// A call of a built-in, for one width that the processor can move.
#[derive(Clone, Copy)]
struct WordAccess {
    holder: Holder,
    ty: clif::Type,
}

impl Holder {
    pub(super) fn of(builtin: Builtin) -> Option<Holder> {
        match builtin {
            Builtin::BufferLoad | Builtin::BufferStore => Some(Holder::Buffer),
            Builtin::BytesLoad | Builtin::BytesStore => Some(Holder::Array),
            Builtin::AddressLoad | Builtin::AddressStore => Some(Holder::Address),
            _ => None,
        }
    }

    /// Each width that the call may have gets its own code. Any other leaves for `detour`.
    pub(super) fn access(
        self,
        generator: &mut Generator,
        operation: &Operation,
        operands: &[clif::Value],
        detour: clif::Block,
    ) -> Option<clif::Value> {
        let position = if self == Holder::Address { 1 } else { 2 };
        let accesses = [I8, I64, I32, I16].map(|ty| WordAccess { holder: self, ty });
        let known = generator.graph.integer(operation.operands[position]);
        if let Some(access) = accesses.iter().find(|access| known == Some(access.ty.bytes().into())) {
            return access.generate(generator, operands, detour);
        }
        let (done, mut loads) = (generator.new_block(false), false);
        for access in accesses {
            let (other, width) = (generator.new_block(false), i64::from(access.ty.bytes()));
            let is_this = generator.ins().icmp_imm_u(IntCC::Equal, operands[position], width);
            generator.continue_if(is_this, true, other);
            let loaded = access.generate(generator, operands, detour);
            generator.jump(done, loaded.as_slice());
            generator.go_to(other);
            loads = loaded.is_some();
        }
        generator.jump(detour, &[]);
        generator.go_to(done);
        loads.then(|| generator.add_parameter(done, I64))
    }
}

impl WordAccess {
    /// Leaves for `detour` where the built-in would throw.
    fn generate(
        self,
        generator: &mut Generator,
        operands: &[clif::Value],
        detour: clif::Block,
    ) -> Option<clif::Value> {
        if self.holder == Holder::Address {
            return self.at_address(generator, operands[0], operands.get(2).copied(), detour);
        }
        let (holder, mut offset) = (operands[0], operands[1]);
        generator.continue_if(holder, true, detour);
        let object = address(generator, holder);
        let (size, start) = if self.holder == Holder::Buffer {
            // A size that is not zero vouches for the start, so it is read first.
            let size = generator.ins().iadd_imm_s(object, i64::from(BUFFER_SIZE.0));
            let size = generator.ins().atomic_load(I64, TRUSTED, size);
            let is_inside = generator.ins().icmp(IntCC::UnsignedLessThan, offset, size);
            generator.continue_if(is_inside, true, detour);
            (size, generator.ins().load(I64, TRUSTED, object, BUFFER_START.0 as i32))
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

        let place = generator.ins().iadd(start, offset);
        if let Some(&value) = operands.get(3) {
            self.store(generator, TRUSTED, place, value);
            return None;
        }
        let value = generator.ins().load(self.ty, TRUSTED, place, 0);
        Some(self.widened(generator, value))
    }

    /// As [`Addresses::rest`]. The memory may be a file's, so the access may fault.
    fn at_address(
        self,
        generator: &mut Generator,
        address: clif::Value,
        stored: Option<clif::Value>,
        detour: clif::Block,
    ) -> Option<clif::Value> {
        let table = generator.address_of(&generator.state.buffers.addresses);
        let [entries, mask] = [offset_of!(Addresses, entries), offset_of!(Addresses, mask)]
            .map(|field| generator.ins().load(I64, TRUSTED, table, field as i32));
        let number = generator.ins().ushr_imm_u(address, i64::from(Address::OFFSET_BITS));
        let index = generator.ins().band(number, mask);
        let entry = entry_of(generator, entries, index, size_of::<AddressEntry>().ilog2());
        let end = generator.ins().iadd_imm_s(entry, offset_of!(AddressEntry, end) as i64);
        let end = generator.ins().atomic_load(I64, TRUSTED, end);
        let rest = generator.ins().isub(end, address);
        let spare = generator.ins().iadd_imm_s(rest, -i64::from(self.ty.bytes()));
        let is_outside = generator.ins().ushr_imm_u(spare, i64::from(Address::OFFSET_BITS));
        generator.continue_if(is_outside, false, detour);
        let shift = generator.ins().load(I64, TRUSTED, entry, offset_of!(AddressEntry, shift) as i32);
        let place = generator.ins().iadd(address, shift);

        // An atomic load is one plain move, which is neither dropped nor merged into the instruction that uses it.
        let loaded = match stored {
            Some(value) => {
                self.store(generator, MemFlagsData::new(), place, value);
                None
            }
            None => Some(generator.ins().atomic_load(self.ty, MemFlagsData::new(), place)),
        };
        let (thread, faulted) = (generator.thread(), generator.new_block(true));
        let has_faulted = generator.ins().uload8(I32, TRUSTED, thread, HAS_FAULTED);
        generator.continue_if(has_faulted, false, faulted);
        generator.aside(faulted, true, |generator| {
            let (thread, no) = (generator.thread(), generator.ins().iconst(I8, 0));
            generator.ins().store(TRUSTED, no, thread, HAS_FAULTED);
            generator.jump(detour, &[]);
        });
        loaded.map(|value| self.widened(generator, value))
    }

    fn store(self, generator: &mut Generator, flags: MemFlagsData, place: clif::Value, value: clif::Value) {
        let value = if self.ty == I64 { value } else { generator.ins().ireduce(self.ty, value) };
        generator.ins().store(flags, value, place, 0);
    }

    fn widened(self, generator: &mut Generator, value: clif::Value) -> clif::Value {
        if self.ty == I64 { value } else { generator.ins().uextend(I64, value) }
    }
}
