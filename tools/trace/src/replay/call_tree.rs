//! One thread's time per call path, for the flame graph.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use crate::reader::MethodIndex;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct NodeId(usize);

struct Node {
    parent: Option<NodeId>,
    method: MethodIndex,
    time: u64,
}

pub struct CallTree {
    nodes: Vec<Node>,
    children: FxHashMap<(NodeId, MethodIndex), NodeId>,
    current: NodeId,
}

/// A call path picked for drawing.
pub struct Path {
    /// Its place among the trees given to [`heaviest_paths`].
    pub tree: usize,
    /// The place of the path that it extends, which comes earlier. `None` for a tree's root.
    pub parent: Option<usize>,
    pub method: MethodIndex,
    pub time: u64,
}

impl CallTree {
    pub fn new() -> Self {
        let root = Node { parent: None, method: MethodIndex::TOPLEVEL, time: 0 };
        Self { nodes: vec![root], children: FxHashMap::default(), current: NodeId(0) }
    }

    pub fn enter(&mut self, method: MethodIndex) {
        let parent = self.current;
        self.current = *self.children.entry((parent, method)).or_insert_with(|| {
            self.nodes.push(Node { parent: Some(parent), method, time: 0 });
            NodeId(self.nodes.len() - 1)
        });
    }

    pub fn exit(&mut self, elapsed: u64) {
        let node = &mut self.nodes[self.current.0];
        node.time += elapsed;
        self.current = node.parent.unwrap_or(self.current);
    }

    /// Turns the root, which must be current, into an open call of `method` under a new root.
    pub fn enclose(&mut self, method: MethodIndex) {
        let root = NodeId(self.nodes.len());
        self.nodes.push(Node { parent: None, method: MethodIndex::TOPLEVEL, time: 0 });
        self.nodes[self.current.0] = Node { parent: Some(root), method, time: 0 };
        self.children.insert((root, method), self.current);
    }

    /// How many paths took any time.
    pub fn visible_paths(&self) -> usize {
        self.nodes.iter().filter(|node| node.time > 0).count()
    }
}

/// The `limit` paths with the most time, over trees whose frames have all been closed.
pub fn heaviest_paths(trees: &[&CallTree], limit: usize) -> Vec<Path> {
    let by_parent = |tree: &&CallTree| {
        let mut pairs: Vec<_> = tree.children.iter().map(|(&(parent, _), &child)| (parent, child)).collect();
        pairs.sort_unstable();
        pairs
    };
    let families: Vec<_> = trees.iter().map(by_parent).collect();
    let candidate = |tree: usize, node: NodeId, parent| (trees[tree].nodes[node.0].time, tree, node, parent);
    let mut frontier: BinaryHeap<_> =
        (0..trees.len()).map(|tree| candidate(tree, trees[tree].current, None)).collect();
    let mut paths = Vec::new();
    while paths.len() < limit
        && let Some((time @ 1.., tree, node, parent)) = frontier.pop()
    {
        let first_child = families[tree].partition_point(|&(parent, _)| parent < node);
        let children = families[tree][first_child..].iter().take_while(|&&(parent, _)| parent == node);
        frontier.extend(children.map(|&(_, child)| candidate(tree, child, Some(paths.len()))));
        paths.push(Path { tree, parent, method: trees[tree].nodes[node.0].method, time });
    }
    paths
}
