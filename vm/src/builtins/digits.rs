//! Products of long numbers. Java's digits have 32 bits; limbs of 64 need a quarter of the multiplications.

use smallvec::{SmallVec, smallvec};

use super::call::checked_range;
use super::{Call, Outcome, give};
use crate::runtime::{Data, Throw};
use bytecode::CoreClass;

const DIGIT_SIZE: usize = 4;
/// The time grows with both factors, and a safepoint has to wait for it.
const MOST_DIGITS: i32 = 1024;

/// The lowest first.
type Limbs = SmallVec<[u64; 64]>;
type Bytes = SmallVec<[u8; 512]>;

/// The first `count` digits of the array at `position`.
fn digits<'c>(call: &'c Call, position: usize, count: i64) -> Result<Data<'c>, Throw> {
    let (array, class) = (call.data(position)?, CoreClass::ArrayIndexOutOfBoundsException);
    Ok(array.part(0..checked_range(0, count, array.len() / DIGIT_SIZE, class)?.end * DIGIT_SIZE))
}

fn read(digits: Data) -> Limbs {
    let mut bytes: Bytes = smallvec![0; digits.len()];
    digits.read(&mut bytes);
    let join = |limb: u64, digit: &[u8; DIGIT_SIZE]| limb << 32 | u64::from(u32::from_ne_bytes(*digit));
    bytes.as_chunks().0.rchunks(2).map(|pair| pair.iter().fold(0, join)).collect()
}

fn write(limbs: &[u64], digits: Data) {
    let mut bytes: Bytes = smallvec![0; digits.len()];
    for (index, digit) in bytes.as_chunks_mut().0.iter_mut().rev().enumerate() {
        *digit = ((limbs[index / 2] >> (index % 2 * 32)) as u32).to_ne_bytes();
    }
    digits.write(&bytes);
}

/// Adds `limbs` times `factor` to as many limbs of `sum`, and gives the carry.
#[inline]
fn add_multiple(sum: &mut [u64], limbs: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(limbs).fold(0, |carry, (sum, &limb)| {
        let high;
        (*sum, high) = limb.carrying_mul_add(factor, *sum, carry);
        high
    })
}

fn product(left: &[u64], right: &[u64]) -> Limbs {
    let (short, long) = if left.len() < right.len() { (left, right) } else { (right, left) };
    let mut sum: Limbs = smallvec![0; short.len() + long.len()];
    for (index, &factor) in short.iter().enumerate() {
        sum[index + long.len()] = add_multiple(&mut sum[index..], long, factor);
    }
    sum
}

pub(super) fn multiply(call: &Call) -> Outcome {
    if call.int(1).min(call.int(3)) > MOST_DIGITS {
        return Err(Throw::illegal_argument(format!("both factors have more than {MOST_DIGITS} digits")));
    }
    let [left_count, right_count] = [1, 3].map(|position| i64::from(call.int(position)));
    let (left, right) = (digits(call, 0, left_count)?, digits(call, 2, right_count)?);
    let target = digits(call, 4, left_count + right_count)?;
    write(&product(&read(left), &read(right)), target);
    give(())
}

pub(super) fn montgomery(call: &Call) -> Outcome {
    let (count, inverse) = (call.int(3), call.long(4) as u64);
    if count > MOST_DIGITS || count % 2 != 0 {
        return Err(Throw::illegal_argument(format!("{count} digits are odd or more than {MOST_DIGITS}")));
    }
    let number = |position| digits(call, position, count.into());
    let (modulus, target) = (read(number(2)?), number(5)?);
    let (mut sum, mut overflows) = (product(&read(number(0)?), &read(number(1)?)), false);
    // Each multiple of the modulus clears one more low limb, which leaves the result in the upper half.
    for index in 0..modulus.len() {
        let factor = sum[index].wrapping_mul(inverse);
        let carry = add_multiple(&mut sum[index..], &modulus, factor);
        let above = &mut sum[index + modulus.len()];
        (*above, overflows) = above.carrying_add(carry, overflows);
    }
    let result = &mut sum[modulus.len()..];
    if overflows || result.iter().rev().ge(modulus.iter().rev()) {
        let mut borrows = false;
        for (limb, &less) in result.iter_mut().zip(&modulus) {
            (*limb, borrows) = limb.borrowing_sub(less, borrows);
        }
    }
    write(result, target);
    give(())
}
