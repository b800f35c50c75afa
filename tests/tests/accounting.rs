//! Reports move by exactly what the program does.

use serde_json::{Deserializer, Value};
use tests::{finish, vm};

struct Stage {
    snapshot: Value,
    /// What the collector says.
    heap_committed: u64,
}

impl Stage {
    fn figure(&self, tag: &str, ledger: &str, name: &str) -> u64 {
        let row = self.snapshot["tags"].as_array().unwrap().iter().find(|row| row["name"] == tag);
        row.map_or(0, |row| row[ledger][name].as_u64().unwrap())
    }
}

fn stages(level: &str) -> Vec<Stage> {
    let tracking = format!("-XX:NativeMemoryTracking={level}");
    let output = finish(&mut vm(["run", "tests/programs/accounting.vasm", "-Xmx512m", &tracking])).success();
    let values: Vec<Value> = Deserializer::from_str(&output).into_iter().map(Result::unwrap).collect();
    let stage =
        |pair: &[Value]| Stage { snapshot: pair[0].clone(), heap_committed: pair[1].as_u64().unwrap() };
    values.chunks(2).map(stage).collect()
}

#[test]
fn buffers_move_other_by_exactly_their_size() {
    for level in ["summary", "detail"] {
        let other = |stage: &Stage| ["count", "bytes"].map(|name| stage.figure("Other", "malloc", name));
        let expected = [0, 1000, 700, 200, 200, 200, 0].map(|count| [count, count * 12_345]);
        assert_eq!(stages(level).iter().map(other).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn java_heap_is_what_the_collector_says_as_it_grows_and_shrinks() {
    let stages = stages("summary");
    for stage in &stages {
        assert_eq!(stage.figure("Java Heap", "mmap", "committed"), stage.heap_committed);
        assert_eq!(stage.figure("Java Heap", "mmap", "reserved"), 512 << 20);
    }
    let [start, full, dropped] = [0, 4, 6].map(|index| stages[index].heap_committed >> 20);
    assert!(start < 16 && full > 99 && dropped < 40, "{start}, {full} and {dropped} MB");
}

#[test]
fn the_intern_table_counts_under_symbol_and_shrinks_again() {
    let stages = stages("summary");
    let [before, full, dropped] = [4, 5, 6].map(|index| stages[index].figure("Symbol", "malloc", "bytes"));
    assert!(full > before + 99_800 * 8 && dropped < before + 1024, "{before}, {full} and {dropped} bytes");
}
