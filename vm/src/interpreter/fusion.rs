//! Superinstructions: a routine for each pair of common steps, which halves the number of dispatches.
//!
//! Fusing changes only the first cell's routine. The second cell stays whole, so jumps into it,
//! slow paths and stack walks need to know nothing about it.

use std::any::TypeId;

use gc::raw::HeapBase;

use super::cell::{Routine, SlowPath, Step, run_cell, run_then};
use super::steps::arithmetic::{self as math, Binary, Move, Unary};
use super::steps::arrays::{CheckedStore, Length, Load, NewArray, Store};
use super::steps::calls::{Call, Exact, Return};
use super::steps::control::{Branch, Jump, Poll};
use super::steps::counts::Count;
use super::steps::objects::{Cast, Get, InRange, InstanceOf, New, NullCheck, Put};
use super::steps::operands::Immediate;
use super::steps::statics::{GetStatic, Initialize, PutStatic};
use crate::ir::Slot;
use crate::ir::outcome::{AT_LEAST, AT_MOST, EQUAL, LESS, NOT_EQUAL};
use crate::runtime::code::DispatchTable;
use crate::runtime::{Frame, Ip, Thread};

unsafe fn run_pair<A: Step, B: Step>(
    ip: Ip,
    frame: Frame,
    thread: &mut Thread,
    heap: HeapBase,
) -> Option<SlowPath> {
    // SAFETY: this routine is only written into a cell of `A` that is followed by one of `B`.
    unsafe { run_then::<A>(ip, frame, thread, heap, run_cell::<B>) }
}

/// A step's row and column in the table of pairs.
#[derive(Clone, Copy)]
pub(crate) struct Fusable(usize);

/// Steps of the first list can lead or end a pair; those of the second can only end one.
macro_rules! pairs {
    ([$($leading:ty,)*] [$($ending:ty,)*]) => {
        impl Fusable {
            #[inline(always)]
            pub(crate) fn of<S: Step>() -> Option<Fusable> {
                const STEPS: &[TypeId] = &[$(TypeId::of::<$leading>(),)* $(TypeId::of::<$ending>(),)*];
                STEPS.iter().position(|step| *step == TypeId::of::<S>()).map(Fusable)
            }
        }

        fn ended_by<A: Step>(second: Fusable) -> Routine {
            let row = const { &[$(run_pair::<A, $leading> as Routine,)* $(run_pair::<A, $ending> as Routine,)*] };
            row[second.0]
        }

        /// The routine for two cells in a row. Without tail calls, a pair would gain little.
        pub(crate) fn fuse(first: Fusable, second: Fusable) -> Option<Routine> {
            if cfg!(tail_calls) {
                const { &[$(ended_by::<$leading> as fn(Fusable) -> Routine,)*] }.get(first.0).map(|row| row(second))
            } else {
                None
            }
        }
    };
}

type Int = Immediate<i32>;
type Long = Immediate<i64>;

pairs! {
    [
        Move<Slot>,
        Move<Immediate<u64>>,
        Binary<i32, math::Add, Slot>,
        Binary<i32, math::Add, Int>,
        Binary<i32, math::Sub, Slot>,
        Binary<i32, math::Mul, Slot>,
        Binary<i32, math::Mul, Int>,
        Binary<i32, math::And, Slot>,
        Binary<i32, math::And, Int>,
        Binary<i32, math::Or, Slot>,
        Binary<i32, math::Xor, Slot>,
        Binary<i32, math::Shl, Int>,
        Binary<i32, math::Shr, Int>,
        Binary<i32, math::Shr, Slot>,
        Binary<i32, math::Ushr, Int>,
        Binary<i64, math::Add, Slot>,
        Binary<i64, math::Add, Long>,
        Binary<i64, math::Mul, Slot>,
        Binary<i64, math::Mul, Long>,
        Binary<i64, math::And, Long>,
        Binary<i64, math::Ushr, Long>,
        Binary<f64, math::Add, Slot>,
        Binary<f64, math::Sub, Slot>,
        Binary<f64, math::Mul, Slot>,
        Unary<math::IntToLong>,
        Unary<math::LongToInt>,
        Get<i8>,
        Get<u32>,
        Get<u64>,
        Put<u32, false>,
        Put<u32, true>,
        Put<u64, false>,
        GetStatic,
        PutStatic,
        Initialize,
        Length,
        Load<i8, Slot>,
        Load<u16, Slot>,
        Load<u32, Slot>,
        Load<u64, Slot>,
        Store<i8, Slot, false>,
        Store<u32, Slot, false>,
        Store<u64, Slot, false>,
        New,
        NullCheck,
        Cast<InRange>,
        InstanceOf<InRange>,
        Poll,
        Count,
        Branch<i32, Slot, EQUAL, false>,
        Branch<i32, Slot, NOT_EQUAL, false>,
        Branch<i32, Slot, LESS, false>,
        Branch<i32, Slot, AT_MOST, false>,
        Branch<i32, Int, EQUAL, false>,
        Branch<i32, Int, NOT_EQUAL, false>,
        Branch<i32, Int, LESS, false>,
        Branch<i32, Int, AT_LEAST, false>,
    ]
    [
        Branch<i32, Slot, LESS, true>,
        Branch<i32, Slot, AT_MOST, true>,
        Branch<i32, Int, NOT_EQUAL, true>,
        Branch<i32, Int, LESS, true>,
        Branch<i32, Int, AT_LEAST, true>,
        Unary<math::IntToChar>,
        NewArray<i8>,
        NewArray<u32>,
        CheckedStore,
        Jump,
        Return,
        Call<Exact, [Slot; 1]>,
        Call<Exact, [Slot; 2]>,
        Call<Exact, [Slot; 4]>,
        Call<DispatchTable, [Slot; 1]>,
        Call<DispatchTable, [Slot; 2]>,
        Call<DispatchTable, [Slot; 4]>,
    ]
}
