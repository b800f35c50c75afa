//! Order, predecessors, loops and dominators of any directed graph whose nodes are numbered.

use smallvec::SmallVec;

const UNREACHED: u32 = u32::MAX;

pub(crate) struct Cfg {
    /// The reachable nodes in reverse postorder: only an edge that closes a cycle goes backward in it.
    pub order: Vec<usize>,
    positions: Vec<u32>,
    /// By node, the reachable nodes that lead to it, each with the number of its edge.
    incoming: Vec<SmallVec<[(u32, u32); 2]>>,
}

impl Cfg {
    /// `successor` gives the target of a node's numbered edge, and `None` past the last.
    pub(super) fn new(count: usize, start: usize, successor: impl Fn(usize, usize) -> Option<usize>) -> Cfg {
        let (mut order, mut positions) = (Vec::with_capacity(count), vec![UNREACHED; count]);
        let mut incoming = vec![SmallVec::new(); count];
        let mut path: SmallVec<[_; 16]> = SmallVec::from_elem((start, 0), 1);
        positions[start] = 0;
        while let Some((node, edge)) = path.pop() {
            let Some(target) = successor(node, edge) else {
                order.push(node);
                continue;
            };
            path.push((node, edge + 1));
            incoming[target].push((node as u32, edge as u32));
            if std::mem::replace(&mut positions[target], 0) == UNREACHED {
                path.push((target, 0));
            }
        }
        order.reverse();
        (0..).zip(&order).for_each(|(position, &node)| positions[node] = position);
        Cfg { order, positions, incoming }
    }

    pub(crate) fn goes_back(&self, from: usize, to: usize) -> bool {
        self.positions[to] <= self.positions[from]
    }

    /// The edges into a node: where each starts, and its number there.
    pub(crate) fn incoming(&self, node: usize) -> impl ExactSizeIterator<Item = (usize, usize)> + Clone {
        self.incoming[node].iter().map(|&(from, edge)| (from as usize, edge as usize))
    }

    pub(crate) fn is_header(&self, node: usize) -> bool {
        self.incoming(node).any(|(from, _)| self.goes_back(from, node))
    }

    /// The nodes of a header's loop, the header first; `None` if the loop has another way in.
    pub(crate) fn loop_of(&self, header: usize) -> Option<Vec<usize>> {
        let mut is_member = vec![false; self.positions.len()];
        is_member[header] = true;
        let (mut members, mut next) = (vec![header], 0);
        while let Some(&node) = members.get(next) {
            for (from, _) in self.incoming(node) {
                match self.goes_back(from, header) {
                    true if !std::mem::replace(&mut is_member[from], true) => members.push(from),
                    false if node != header => return None,
                    _ => {}
                }
            }
            next += 1;
        }
        Some(members)
    }

    /// By node, the nearest other node that every path to it passes. The start has itself.
    pub(crate) fn dominators(&self) -> Vec<usize> {
        let mut nearest = vec![usize::MAX; self.positions.len()];
        nearest[self.order[0]] = self.order[0];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &node in &self.order[1..] {
                let known = self.incoming(node).map(|(from, _)| from).filter(|&it| nearest[it] != usize::MAX);
                let common = known.reduce(|mut one, mut other| {
                    while one != other {
                        let later = if self.goes_back(one, other) { &mut one } else { &mut other };
                        *later = nearest[*later];
                    }
                    one
                });
                let common = common.expect("a predecessor comes earlier in the order");
                has_changed |= std::mem::replace(&mut nearest[node], common) != common;
            }
        }
        nearest
    }
}
