//! `LruCache.java`, object for object, on the heap's safe interface.

use gc::{Bytes, Config, Context, Element, Handle, Heap, Object, Shape, ShapeId};

const LOOKUPS: u32 = 3_000_000;
const CAPACITY: usize = 100_000;
const BUCKETS: u32 = 1 << 17;
const HOT_KEYS: u32 = 40_000;
const ALL_KEYS: u32 = 2_000_000;

const ENTRY: ShapeId = ShapeId::from_index(0);
const TABLE: ShapeId = ShapeId::from_index(1);
const LONGS: ShapeId = ShapeId::from_index(2);

const KEY_OFFSET: u32 = 8;
const VALUE: usize = 0;
const NEXT_IN_BUCKET: usize = 1;
const NEWER: usize = 2;
const OLDER: usize = 3;

struct Cache {
    context: Context,
    table: Handle,
    head: Handle,
    size: usize,
}

fn bucket(key: u32) -> usize {
    ((key.wrapping_mul(0x9E37_79B9) >> 15) % BUCKETS) as usize
}

fn chain(first: Option<Object<'_>>) -> impl Iterator<Item = Object<'_>> {
    std::iter::successors(first, |entry| entry.reference(NEXT_IN_BUCKET))
}

fn unlink(entry: Object<'_>) {
    entry.reference(OLDER).unwrap().set_reference(NEWER, entry.reference(NEWER));
    entry.reference(NEWER).unwrap().set_reference(OLDER, entry.reference(OLDER));
    entry.set_reference(NEWER, None);
    entry.set_reference(OLDER, None);
}

impl Cache {
    fn new(mut context: Context) -> Cache {
        let table = context.allocate_array(TABLE, BUCKETS).unwrap().root();
        let head = context.allocate(ENTRY).unwrap();
        head.set_reference(NEWER, Some(head));
        head.set_reference(OLDER, Some(head));
        Cache { head: head.root(), context, table, size: 0 }
    }

    fn get(&self, key: u32) -> Option<Object<'_>> {
        let first = self.context.get(&self.table).reference(bucket(key));
        let entry = chain(first).find(|entry| entry.field(KEY_OFFSET) == key)?;
        unlink(entry);
        self.link_as_newest(entry);
        Some(entry)
    }

    fn add(&mut self, key: u32, value: Handle) {
        if self.size == CAPACITY {
            self.evict_oldest();
        }
        let entry = self.context.allocate(ENTRY).unwrap().root();
        let (entry, table) = (self.context.pop(entry), self.context.get(&self.table));
        entry.set_field(KEY_OFFSET, key);
        entry.set_reference(VALUE, Some(self.context.pop(value)));
        entry.set_reference(NEXT_IN_BUCKET, table.reference(bucket(key)));
        table.set_reference(bucket(key), Some(entry));
        self.link_as_newest(entry);
        self.size += 1;
    }

    fn evict_oldest(&mut self) {
        let (victim, table) =
            (self.context.get(&self.head).reference(NEWER).unwrap(), self.context.get(&self.table));
        unlink(victim);
        let (index, next) = (bucket(victim.field(KEY_OFFSET)), victim.reference(NEXT_IN_BUCKET));
        match chain(table.reference(index)).take_while(|&entry| entry != victim).last() {
            Some(before) => before.set_reference(NEXT_IN_BUCKET, next),
            None => table.set_reference(index, next),
        }
        victim.set_reference(NEXT_IN_BUCKET, None);
        self.size -= 1;
    }

    fn link_as_newest(&self, entry: Object<'_>) {
        let head = self.context.get(&self.head);
        entry.set_reference(NEWER, Some(head));
        entry.set_reference(OLDER, head.reference(OLDER));
        head.reference(OLDER).unwrap().set_reference(NEWER, Some(entry));
        head.set_reference(OLDER, Some(entry));
    }

    fn load(&mut self, key: u32, version: u32) -> Handle {
        let value = self.context.allocate_array(LONGS, 2 + key % 8).unwrap();
        value.set_element(0, key.into());
        value.set_element(value.length() - 1, version.into());
        value.root()
    }
}

/// Returns the program's checksum.
pub fn run(config: Config) -> i64 {
    let entry = Shape::Instance { size: Bytes(28), references: [12, 16, 20, 24].into(), weak: None };
    let shapes = vec![entry, Shape::Array(Element::Reference), Shape::Array(Element::Bytes8)];
    let mut cache = Cache::new(Heap::with_shapes(config, shapes).unwrap().enter());
    let (mut seed, mut checksum) = (42u64, 0u64);
    for lookup in 0..LOOKUPS {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let random = (seed >> 33) as u32;
        let key = (random >> 2) % if random.is_multiple_of(4) { ALL_KEYS } else { HOT_KEYS };
        let Some(entry) = cache.get(key) else {
            let value = cache.load(key, lookup);
            cache.add(key, value);
            continue;
        };
        let value = entry.reference(VALUE).unwrap();
        checksum =
            checksum.wrapping_mul(31).wrapping_add(value.element(0) + value.element(value.length() - 1));
        if lookup.is_multiple_of(4) {
            let entry = entry.root();
            let value = cache.load(key, lookup);
            let value = cache.context.pop(value);
            cache.context.pop(entry).set_reference(VALUE, Some(value));
        }
    }
    checksum as i64
}
