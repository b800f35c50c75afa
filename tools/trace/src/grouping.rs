//! The three ways to group methods into the rows of a profile.

use rustc_hash::FxHashMap;

use super::reader::{Key, Method, MethodIndex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Grouping {
    /// One row for each method
    Method,
    /// One row for each class
    Class,
    /// One row for each method name, across classes and signatures
    Name,
}

impl Grouping {
    pub const ALL: [Self; 3] = [Self::Method, Self::Class, Self::Name];

    /// The label of the row that `method` belongs to.
    pub fn label(self, method: &Method) -> String {
        match self {
            Self::Method => method.label(),
            Self::Name if !method.name.is_empty() => method.name.clone(),
            Self::Class | Self::Name => method.class.clone(),
        }
    }
}

/// Identifies a group by its leader: the first of its methods in the key.
pub struct Groups {
    class_leaders: Vec<MethodIndex>,
    name_leaders: Vec<MethodIndex>,
}

impl Groups {
    pub fn new(key: &Key) -> Self {
        let leaders = |grouping: Grouping| {
            let mut seen = FxHashMap::default();
            let leader = |(index, method)| match index {
                MethodIndex::TOPLEVEL => index,
                _ => *seen.entry(grouping.label(method)).or_insert(index),
            };
            key.methods().map(leader).collect()
        };
        Self { class_leaders: leaders(Grouping::Class), name_leaders: leaders(Grouping::Name) }
    }

    pub fn leader(&self, grouping: Grouping, method: MethodIndex) -> MethodIndex {
        match grouping {
            Grouping::Method => method,
            Grouping::Class => self.class_leaders[method.0 as usize],
            Grouping::Name => self.name_leaders[method.0 as usize],
        }
    }
}
