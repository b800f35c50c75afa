//! What `vm nmt explain` reads of another process: its counters, its replies, its map and its malloc heap.
#![no_main]

#[allow(unused)]
#[path = "../../tools/memory/src/sampler/runtime.rs"]
mod runtime;

use std::ops::Range;

use memory::process::counters::Counters;
use memory::{process, report};
use nmt::resident::{HeapSurvey, Memory, Runs, block_at, read_areas};

/// Aligned as the heap of an arena is.
const START: usize = 0x7f00_0000_0000;

/// The input as resident memory.
struct Pages<'a>(&'a [u8]);

impl Memory for Pages<'_> {
    fn page_size(&self) -> usize {
        256
    }

    fn resident(&self, addresses: Range<usize>) -> Runs {
        let mut all = Runs::default();
        all.push(START..START + self.0.len());
        Runs(all.within(addresses).collect())
    }

    fn read(&self, address: usize, buffer: &mut [u8]) -> Option<()> {
        let bytes = self.0.get(address.checked_sub(START)?..)?.get(..buffer.len())?;
        buffer.copy_from_slice(bytes);
        Some(())
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some(counters) = Counters::parse(input) {
        _ = (counters.to_string(), runtime::heap(&counters), runtime::old_activity(&counters));
    }

    let text = String::from_utf8_lossy(input);
    _ = (runtime::HeapInfo::parse(&text), runtime::VmInfo::parse(&text), runtime::Inside::parse(&text));
    _ = (runtime::code_ranges(&text), runtime::metaspace_committed(&text));

    let areas = read_areas(input).unwrap_or_default();
    assert!(areas.is_sorted_by(|low, high| low.addresses.end <= high.addresses.start));

    let pages = Pages(&input[..input.len() / 256 * 256]);
    let mut survey = HeapSurvey { allowance: 1 << 24, ..HeapSurvey::default() };
    survey.add(&pages, START..START + pages.0.len(), |block| _ = block_at(&pages, block.address));
    assert!(survey.live + survey.resident_free <= pages.0.len() as u64, "{survey:?}");
});
