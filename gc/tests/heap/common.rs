//! Shapes, heaps and a recording listener that the tests share.

use gc::{
    Bytes, Collection, Config, Context, Element, Handle, Heap, HeapBuilder, Listener, LogLevel, LogTopic,
    OutOfMemory, Shape, ShapeId, WeakField,
};
use std::sync::{Arc, Mutex};

/// Two references and nothing else: 16 bytes.
pub const PAIR: ShapeId = ShapeId::from_index(0);
/// Each of the next three has a number at `NUMBER`.
pub const NODE: ShapeId = ShapeId::from_index(1);
pub const WEAK: ShapeId = ShapeId::from_index(2);
pub const SOFT: ShapeId = ShapeId::from_index(3);
pub const REFERENCES: ShapeId = ShapeId::from_index(4);
pub const BYTES: ShapeId = ShapeId::from_index(5);
pub const LONGS: ShapeId = ShapeId::from_index(6);
/// A header alone.
pub const EMPTY: ShapeId = ShapeId::from_index(7);
pub const NUMBER: u32 = 8;
pub const MB: usize = 1 << 20;

pub fn shapes() -> Vec<Shape> {
    let instance = |size, references: &[u32], weak| Shape::Instance {
        size: Bytes(size),
        references: references.into(),
        weak,
    };
    vec![
        instance(16, &[8, 12], None),
        instance(36, &[12, 32, 20], None),
        instance(20, &[16], Some(WeakField { offset: 12, soft: false })),
        instance(20, &[16], Some(WeakField { offset: 12, soft: true })),
        Shape::Array(Element::Reference),
        Shape::Array(Element::Bytes1),
        Shape::Array(Element::Bytes8),
        instance(8, &[], None),
    ]
}

pub fn sized(max_megabytes: usize, young_kilobytes: Option<usize>) -> Config {
    Config {
        max_size: Some(Bytes::megabytes(max_megabytes)),
        young_size: young_kilobytes.map(Bytes::kilobytes),
        ..Config::default()
    }
}

pub fn heap(config: Config) -> Heap {
    Heap::with_shapes(config, shapes()).unwrap()
}

/// A heap whose helpers are called as they are needed.
pub fn with_workers(config: Config, workers: usize) -> HeapBuilder {
    HeapBuilder::from(config).workers(workers.try_into().unwrap())
}

/// `GC_SEEDS=1000` turns the random tests into a soak.
pub fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("GC_SEEDS").map_or(3, |count| count.parse().unwrap())
}

/// Allocates this many bytes of garbage.
pub fn churn(context: &mut Context, bytes: usize) {
    for _ in 0..bytes / 16 {
        context.allocate(PAIR).unwrap();
    }
}

/// Puts a new pair in front of `list`, linked through reference `link`.
pub fn prepend(context: &mut Context, list: &Handle, link: usize) -> Result<(), OutOfMemory> {
    let pair = context.allocate(PAIR)?;
    pair.set_reference(link, Some(pair.context().get(list)));
    pair.context().set(list, pair);
    Ok(())
}

pub fn list_length(context: &Context, list: &Handle, link: usize) -> usize {
    std::iter::successors(Some(context.get(list)), |pair| pair.reference(link)).count()
}

#[derive(Default)]
pub struct Recorder {
    pub collections: Mutex<Vec<Collection>>,
    pub lines: Mutex<Vec<(LogTopic, LogLevel, String)>>,
}

impl Recorder {
    pub fn heap(config: Config) -> (Heap, Arc<Recorder>) {
        Recorder::heap_from(config.into())
    }

    pub fn heap_from(builder: HeapBuilder) -> (Heap, Arc<Recorder>) {
        let recorder = Arc::new(Recorder::default());
        (builder.listener(recorder.clone()).build_with_shapes(shapes()).unwrap(), recorder)
    }

    pub fn lines_with(&self, text: &str) -> Vec<String> {
        self.lines
            .lock()
            .unwrap()
            .iter()
            .map(|line| line.2.clone())
            .filter(|line| line.contains(text))
            .collect()
    }
}

impl Listener for Recorder {
    fn collection_finished(&self, collection: &Collection) {
        self.collections.lock().unwrap().push(*collection);
    }

    fn log_enabled(&self, _topic: LogTopic, _level: LogLevel) -> bool {
        true
    }

    fn log(&self, topic: LogTopic, level: LogLevel, line: std::fmt::Arguments<'_>) {
        self.lines.lock().unwrap().push((topic, level, line.to_string()));
    }
}

/// Runs the calling test again in a new process, where `test` is its body.
pub fn alone(test: impl FnOnce()) {
    const CHILD: &str = "GC_TEST_RUNS_ALONE";
    if std::env::var_os(CHILD).is_some() {
        return test();
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output = command.args(["--exact", &name]).env(CHILD, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains(" 1 passed"), "{}\n{printed}", output.status);
}
