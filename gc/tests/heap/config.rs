//! Settings and shapes: what is reconciled, and what is refused.

use crate::common::*;
use gc::{Bytes, Config, Heap, Shape, TlabConfig, WeakField};

fn refusal(config: Config, shapes: Vec<Shape>) -> String {
    Heap::with_shapes(config, shapes).err().expect("the heap is refused").to_string()
}

#[test]
fn impossible_settings_are_named() {
    let tlab = |tlab| Config { tlab, ..Config::default() };
    let usual = TlabConfig::default();
    let cases = [
        (sized(1, None), "Too small maximum heap: 1M"),
        (sized(33 * 1024, None), "33G is above the limit of 32G"),
        (Config { initial_size: Some(Bytes(usize::MAX)), ..Config::default() }, "above the limit"),
        (Config { initial_size: Some(Bytes(100)), ..sized(8, None) }, "Too small initial heap: 100B"),
        (Config { initial_size: Some(Bytes::megabytes(9)), ..sized(8, None) }, "9M is above 8M"),
        (tlab(TlabConfig { size: Some(Bytes(1024)), ..usual }), "TLABSize (1024)"),
        (tlab(TlabConfig { min_size: Bytes(0), ..usual }), "MinTLABSize (0)"),
        (tlab(TlabConfig { waste_target_percent: 0, ..usual }), "TLABWasteTargetPercent (0)"),
        (tlab(TlabConfig { refill_waste_fraction: 0, ..usual }), "TLABRefillWasteFraction"),
    ];
    for (config, expected) in cases {
        let message = refusal(config, shapes());
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn extreme_settings_still_give_a_working_heap() {
    let tlab = |tlab| Config { tlab, ..sized(8, None) };
    let usual = TlabConfig::default();
    for config in [
        sized(8, Some(1)),
        sized(8, Some(64 * 1024)),
        sized(32 * 1024, None),
        Config { initial_size: Some(Bytes::megabytes(2)), ..sized(64, Some(16 * 1024)) },
        tlab(TlabConfig { size: Some(Bytes(usize::MAX)), ..usual }),
        tlab(TlabConfig { min_size: Bytes(usize::MAX), ..usual }),
        tlab(TlabConfig {
            min_size: Bytes(9),
            waste_target_percent: 100,
            refill_waste_fraction: u32::MAX,
            ..usual
        }),
    ] {
        let heap = heap(Config { verify: true, ..config });
        let mut context = heap.enter();
        let list = context.allocate(PAIR).unwrap().root();
        for _ in 0..100 {
            prepend(&mut context, &list, 0).unwrap();
            churn(&mut context, MB / 10);
        }
        context.collect();
        assert_eq!(heap.usage().used(), Bytes(101 * 16));
        assert_eq!(heap.usage().reserved(), heap.max_size());
    }
}

#[test]
fn a_young_size_is_eden_and_both_survivors() {
    let usage = heap(sized(64, Some(10 * 1024))).usage();
    assert_eq!([usage.eden, usage.from, usage.to].map(|space| space.committed.get()), [8 * MB, MB, MB]);
}

#[test]
fn impossible_shapes_are_refused() {
    let weak = Some(WeakField { offset: 8, soft: false });
    let cases: [(usize, &[u32], _); 6] = [
        (4, &[], None),
        (16, &[4], None),
        (16, &[10], None),
        (16, &[16], None),
        (16, &[8, 8], None),
        (16, &[8], weak),
    ];
    for (size, references, weak) in cases {
        let shape = Shape::Instance { size: Bytes(size), references: references.into(), weak };
        assert!(refusal(Config::default(), vec![shape]).starts_with("shape 0 is invalid"));
    }
}
