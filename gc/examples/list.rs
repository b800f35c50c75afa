//! Embedding the heap: keeps a linked list alive among garbage, and prints each collection.

use gc::{Bytes, Collection, Config, Heap, Listener, Shape, ShapeId};
use std::sync::Arc;

/// A cell is an 8-byte header, a reference at offset 8 and a number at offset 12.
const CELL: ShapeId = ShapeId::from_index(0);
const NEXT: usize = 0;
const NUMBER_OFFSET: u32 = 12;

struct PrintCollections;

impl Listener for PrintCollections {
    fn collection_finished(&self, collection: &Collection) {
        println!("{collection}");
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cell = Shape::Instance { size: Bytes(16), references: [8].into(), weak: None };
    let config = Config { listener: Some(Arc::new(PrintCollections)), ..Config::default() };
    let heap = Heap::with_shapes(config, vec![cell])?;
    let mut context = heap.enter();

    // Any allocation may move objects, so the list is held through a handle.
    let list = context.allocate(CELL)?.root();
    for number in 1..=2_000_000 {
        let cell = context.allocate(CELL)?;
        cell.set_field(NUMBER_OFFSET, number);
        if number % 10 == 0 {
            cell.set_reference(NEXT, Some(cell.context().get(&list)));
            cell.context().set(&list, cell);
        }
    }
    context.collect();

    let cells = std::iter::successors(Some(context.get(&list)), |cell| cell.reference(NEXT));
    println!("sum {}", cells.map(|cell| u64::from(cell.field(NUMBER_OFFSET))).sum::<u64>());
    print!("{}", heap.usage());
    Ok(())
}
