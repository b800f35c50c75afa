//! The bulk operations, against their plain counterparts and under a race.

use gc::racy::{SharedBytes, copy_references};
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

fn atomics(bytes: &[u8]) -> Vec<AtomicU8> {
    bytes.iter().copied().map(AtomicU8::new).collect()
}

#[test]
fn overlapping_ranges_move_as_if_through_a_copy() {
    for (from, to) in (0..11).flat_map(|from| (0..11).map(move |to| (from, to))) {
        for count in 0..27 {
            let mut expected: Vec<u8> = (0..40).collect();
            let bytes = atomics(&expected);
            let references: Vec<_> = (0..40).map(AtomicU32::new).collect();
            expected.copy_within(from..from + count, to);

            let bytes = SharedBytes::from(&bytes[..]);
            bytes.part(to..to + count).copy_from(bytes.part(from..from + count));
            assert_eq!(bytes.to_vec(), expected);
            copy_references(&references[from..from + count], &references[to..to + count]);
            assert!(references.into_iter().map(|bits| bits.into_inner() as u8).eq(expected));
        }
    }
}

#[test]
fn a_fill_repeats_its_element_and_stays_in_bounds() {
    fn check<const N: usize>(element: [u8; N]) {
        for count in [0, 1, 63, 64, 65, 700] {
            let bytes = atomics(&vec![9; N * count + 2]);
            let bytes = SharedBytes::from(&bytes[..]);
            bytes.part(1..1 + N * count).fill(element);
            assert_eq!(bytes.to_vec(), [&[9], &element.repeat(count)[..], &[9]].concat());
        }
    }
    check([1]);
    check([1, 2]);
    check([0; 4]);
    check([1, 2, 3, 4, 5, 6, 7, 8]);
}

#[test]
fn a_mismatch_is_the_first_difference_within_the_shorter() {
    let zeroes = atomics(&[0; 35]);
    for first in 0..40 {
        let other = atomics(&std::array::from_fn::<u8, 40, _>(|index| u8::from(index >= first) << 7));
        for length in 0..40 {
            let found = SharedBytes::from(&zeroes[..]).mismatch(other[..length].into());
            assert_eq!(found, (first < length.min(35)).then_some(first));
        }
    }
}

#[test]
fn a_racing_reader_never_sees_half_a_reference() {
    let [zeroes, ones, shared] = [0, u32::MAX, 0].map(|bits| [bits; 99].map(AtomicU32::new));
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for source in [&zeroes, &ones].into_iter().cycle().take(20_000) {
                copy_references(&source[1..], &shared[1..]);
            }
        });
        let seen = [0; 99].map(AtomicU32::new);
        while !writer.is_finished() {
            copy_references(&shared, &seen);
            assert!(seen.iter().all(|bits| matches!(bits.load(Relaxed), 0 | u32::MAX)));
        }
    });
}
