//! How compiled code is called, and where it finds things.
//!
//! A pinned register holds the [`Thread`]. Every argument and result travels as the bits of a slot, so
//! one adapter serves all signatures. The first arguments are in registers and any others in
//! [`Thread::arguments`]. A call gives its result and a [`Status`], which the caller tests: nothing is
//! ever unwound from outside.

use std::mem::offset_of;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, Signature};
use cranelift_codegen::isa::CallConv;

use crate::runtime::Thread;

pub(super) const REGISTER_ARGUMENTS: usize = 6;

pub(super) const NATIVE_LIMIT: i32 = offset_of!(Thread, native_limit) as i32;
pub(super) const HAS_FAULTED: i32 = offset_of!(Thread, has_faulted) as i32;

pub(super) const fn in_mutator(offset: usize) -> i32 {
    (offset_of!(Thread, mutator) + offset) as i32
}

pub(super) const fn argument(position: usize) -> i32 {
    (offset_of!(Thread, arguments) + position * size_of::<u64>()) as i32
}

/// Where among the thread's arguments a slow path leaves its result and its [`Status`].
pub(super) const RESULT: usize = 0;
pub(super) const STATUS: usize = 1;

#[repr(u64)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Returned,
    /// An exception is pending, or the program has ended.
    Failed,
    /// A loop was left. The result is the address of the entry that comes next.
    Left,
    LeftBySurprise,
}

/// C returns this in two registers, just as Cranelift returns two values.
#[repr(C)]
pub(super) struct Outcome {
    pub bits: u64,
    pub status: Status,
}

/// A place in the code cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CodeOffset(pub u32);

/// Of a function that takes this many words and gives an [`Outcome`].
pub(super) fn signature(words: usize) -> Signature {
    let params = vec![AbiParam::new(I64); words.min(REGISTER_ARGUMENTS)];
    Signature { params, returns: vec![AbiParam::new(I64); 2], call_conv: CallConv::SystemV }
}

/// A stub keeps every register and takes its operands from the thread, so that the code around a call of
/// one is as if there were none.
pub(super) fn stub_signature() -> Signature {
    Signature::new(CallConv::PreserveAll)
}
