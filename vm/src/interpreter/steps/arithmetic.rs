//! Steps that compute on slots alone.

use std::marker::PhantomData;

use super::operands::Source;
use crate::interpreter::cell::{Flow, Machine, Resume, Step};
use crate::ir::Slot;
use crate::runtime::{Thread, Throw, Word};

/// Copies a slot or a constant.
#[derive(Clone, Copy)]
pub(crate) struct Move<S> {
    pub dst: Slot,
    pub source: S,
}

impl<S: Source<u64>> Step for Move<S> {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: both slots are in this frame, and the value is copied whole.
        unsafe { machine.frame.set(self.dst, self.source.read(machine.frame)) };
        Flow::Next
    }
}

pub(crate) trait BinaryOperation<T>: Copy + 'static {
    /// `None` for a division by zero.
    fn apply(left: T, right: T) -> Option<T>;
}

macro_rules! binary_operations {
    ($($name:ident { $($($ty:ty),+ => |$left:ident, $right:ident| $result:expr;)+ })*) => {$(
        #[derive(Clone, Copy)]
        pub(crate) struct $name;

        $($(impl BinaryOperation<$ty> for $name {
            #[inline(always)]
            fn apply($left: $ty, $right: $ty) -> Option<$ty> {
                $result.into()
            }
        })+)+
    )*};
}

// A shift's distance is an `int`, which reads as the same low bits when taken as a `long`.
binary_operations! {
    Add { i32, i64 => |a, b| a.wrapping_add(b); f32, f64 => |a, b| a + b; }
    Sub { i32, i64 => |a, b| a.wrapping_sub(b); f32, f64 => |a, b| a - b; }
    Mul { i32, i64 => |a, b| a.wrapping_mul(b); f32, f64 => |a, b| a * b; }
    Div { i32, i64 => |a, b| (b != 0).then(|| a.wrapping_div(b)); f32, f64 => |a, b| a / b; }
    Rem { i32, i64 => |a, b| (b != 0).then(|| a.wrapping_rem(b)); f32, f64 => |a, b| a % b; }
    And { i32, i64 => |a, b| a & b; }
    Or { i32, i64 => |a, b| a | b; }
    Xor { i32, i64 => |a, b| a ^ b; }
    Shl { i32, i64 => |a, b| a.wrapping_shl(b as u32); }
    Shr { i32, i64 => |a, b| a.wrapping_shr(b as u32); }
    Ushr { i32, i64 => |a, b| a.cast_unsigned().wrapping_shr(b as u32).cast_signed(); }
}

#[derive(Clone, Copy)]
pub(crate) struct Binary<T, O, R> {
    pub dst: Slot,
    pub left: Slot,
    pub right: R,
    pub operation: PhantomData<(T, O)>,
}

impl<T: Word, O: BinaryOperation<T>, R: Source<T>> Step for Binary<T, O, R> {
    #[inline(always)]
    unsafe fn run(&self, &mut Machine { frame, .. }: &mut Machine) -> Flow {
        // SAFETY: the slots are in this frame, and any bits are a valid number.
        unsafe {
            let Some(result) = O::apply(frame.get(self.left), self.right.read(frame)) else {
                return Flow::Slow;
            };
            frame.set(self.dst, result);
        }
        Flow::Next
    }

    unsafe fn slow(&self, _: &mut Thread) -> Result<Resume, Throw> {
        Err(Throw::division_by_zero())
    }
}

pub(crate) trait UnaryOperation: Copy + 'static {
    fn apply(bits: u64) -> u64;
}

macro_rules! unary_operations {
    ($($name:ident |$value:ident: $from:ty| $result:expr;)*) => {$(
        #[derive(Clone, Copy)]
        pub(crate) struct $name;

        impl UnaryOperation for $name {
            #[inline(always)]
            fn apply(bits: u64) -> u64 {
                let $value = <$from>::from_slot(bits);
                $result.to_slot()
            }
        }
    )*};
}

// Rust's casts from floats saturate and send NaN to zero, as Java's do.
unary_operations! {
    NegateInt |value: i32| value.wrapping_neg();
    NegateLong |value: i64| value.wrapping_neg();
    NegateFloat |value: f32| -value;
    NegateDouble |value: f64| -value;
    IntToByte |value: i32| i32::from(value as i8);
    IntToChar |value: i32| i32::from(value as u16);
    IntToShort |value: i32| i32::from(value as i16);
    IntToLong |value: i32| i64::from(value);
    IntToFloat |value: i32| value as f32;
    IntToDouble |value: i32| f64::from(value);
    LongToInt |value: i64| value as i32;
    LongToFloat |value: i64| value as f32;
    LongToDouble |value: i64| value as f64;
    FloatToInt |value: f32| value as i32;
    FloatToLong |value: f32| value as i64;
    FloatToDouble |value: f32| f64::from(value);
    DoubleToInt |value: f64| value as i32;
    DoubleToLong |value: f64| value as i64;
    DoubleToFloat |value: f64| value as f32;
    SquareRoot |value: f64| value.sqrt();
}

#[derive(Clone, Copy)]
pub(crate) struct Unary<O> {
    pub dst: Slot,
    pub source: Slot,
    pub operation: PhantomData<O>,
}

impl<O: UnaryOperation> Step for Unary<O> {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slots are in this frame, and any bits are a valid number.
        unsafe { machine.frame.set(self.dst, O::apply(machine.frame.get(self.source))) };
        Flow::Next
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Compare<T> {
    pub dst: Slot,
    pub left: Slot,
    pub right: Slot,
    pub if_unordered: i8,
    pub ty: PhantomData<T>,
}

impl<T: Word + PartialOrd> Step for Compare<T> {
    #[inline(always)]
    unsafe fn run(&self, &mut Machine { frame, .. }: &mut Machine) -> Flow {
        // SAFETY: the slots are in this frame, and any bits are a valid number.
        unsafe {
            let ordering = frame.get::<T>(self.left).partial_cmp(&frame.get(self.right));
            frame.set(self.dst, ordering.map_or(self.if_unordered.into(), |ordering| ordering as i32));
        }
        Flow::Next
    }
}
