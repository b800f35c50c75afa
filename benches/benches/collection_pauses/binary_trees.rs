//! `BinaryTrees.java`, object for object, on the heap's safe interface.

use gc::{Bytes, Config, Context, Handle, Heap, Object, Shape, ShapeId};

const NODE: ShapeId = ShapeId::from_index(0);
const MIN_DEPTH: u32 = 4;
const MAX_DEPTH: u32 = 18;

/// Java allocates the node before it evaluates the constructor's arguments.
fn build(context: &mut Context, depth: u32) -> Handle {
    let node = context.allocate(NODE).unwrap().root();
    if depth > 0 {
        let (left, right) = (build(context, depth - 1), build(context, depth - 1));
        context.get(&node).set_reference(1, Some(context.pop(right)));
        context.get(&node).set_reference(0, Some(context.pop(left)));
    }
    node
}

fn count(node: Object<'_>) -> i64 {
    node.reference(0).zip(node.reference(1)).map_or(1, |(left, right)| 1 + count(left) + count(right))
}

/// Returns the program's checksum.
pub fn run(config: Config) -> i64 {
    let node = Shape::Instance { size: Bytes(16), references: [8, 12].into(), weak: None };
    let mut context = Heap::with_shapes(config, vec![node]).unwrap().enter();
    let long_lived = build(&mut context, MAX_DEPTH);
    let mut checksum = 0i64;
    for depth in (MIN_DEPTH..=MAX_DEPTH).step_by(2) {
        let mut nodes = 0;
        for _ in 0..1 << (MAX_DEPTH - depth + MIN_DEPTH) {
            let tree = build(&mut context, depth);
            nodes += count(context.pop(tree));
        }
        checksum = checksum.wrapping_mul(31).wrapping_add(nodes);
    }
    checksum.wrapping_mul(31).wrapping_add(count(context.pop(long_lived)))
}
