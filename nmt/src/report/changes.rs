//! Pairs the tags and sites of two snapshots, for the text and JSON diffs alike.

use crate::snapshot::{CallStack, Snapshot, TagUsage};
use crate::{Level, Tag};
use std::cmp::Reverse;
use std::collections::HashMap;

/// A figure in the baseline and now.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Change {
    pub before: u64,
    pub now: u64,
}

impl Change {
    pub fn delta(self) -> i128 {
        i128::from(self.now) - i128::from(self.before)
    }

    pub fn size(self) -> u64 {
        self.now.abs_diff(self.before)
    }
}

/// A tag's rows in two snapshots.
pub(crate) struct Block<'a> {
    pub name: &'a str,
    pub before: Option<&'a TagUsage>,
    pub now: Option<&'a TagUsage>,
}

/// The tags that may get a block of text, in report order: HotSpot's, then the program's.
pub(crate) fn blocks<'a>(before: &'a Snapshot, now: &'a Snapshot) -> Vec<Block<'a>> {
    let mut blocks = Vec::new();
    let mut positions = HashMap::new();
    let defined = now.tags.iter().chain(&before.tags).map(|usage| usage.name.as_str());
    for name in Tag::built_in().map(|tag| -> &str { tag.name() }).chain(defined) {
        positions.entry(name).or_insert_with(|| {
            blocks.push(Block { name, before: None, now: None });
            blocks.len() - 1
        });
    }
    before.tags.iter().for_each(|usage| blocks[positions[usage.name.as_str()]].before = Some(usage));
    now.tags.iter().for_each(|usage| blocks[positions[usage.name.as_str()]].now = Some(usage));
    blocks.retain(|block| block.name != Tag::THREAD_STACK.name());
    blocks
}

/// A site in either snapshot or both, with its two figures: bytes and count, or reserved and committed.
pub(crate) struct SiteChange<'a> {
    pub tag: &'a str,
    pub stack: &'a CallStack,
    pub figures: [Change; 2],
}

/// The sites that changed, largest growth first; none unless both snapshots have detail.
#[derive(Default)]
pub(crate) struct Changes<'a> {
    pub malloc_sites: Vec<SiteChange<'a>>,
    pub mapping_sites: Vec<SiteChange<'a>>,
}

type SiteRow<'a> = (&'a str, &'a CallStack, [u64; 2]);

impl<'a> Changes<'a> {
    pub fn between(before: &'a Snapshot, now: &'a Snapshot) -> Changes<'a> {
        if before.level != Level::Detail || now.level != Level::Detail {
            return Changes::default();
        }
        let mallocs = |snapshot: &'a Snapshot| {
            snapshot
                .malloc_sites
                .iter()
                .map(|site| (&*site.tag, &site.stack, [site.malloc.bytes, site.malloc.count]))
        };
        let mappings = |snapshot: &'a Snapshot| {
            snapshot
                .mapping_sites
                .iter()
                .map(|site| (&*site.tag, &site.stack, [site.reserved, site.committed]))
        };
        let mut malloc_sites = pair(mallocs(before), mallocs(now));
        let mut mapping_sites = pair(mappings(before), mappings(now));
        malloc_sites.sort_by_key(|site| Reverse(site.figures[0].delta()));
        mapping_sites.sort_by_key(|site| Reverse((site.figures[1].delta(), site.figures[0].delta())));
        Changes { malloc_sites, mapping_sites }
    }
}

fn pair<'a>(
    before: impl Iterator<Item = SiteRow<'a>>,
    now: impl Iterator<Item = SiteRow<'a>>,
) -> Vec<SiteChange<'a>> {
    let mut sites = Vec::new();
    let mut positions = HashMap::new();
    for (is_now, (tag, stack, figures)) in now.map(|row| (true, row)).chain(before.map(|row| (false, row))) {
        let position = *positions.entry((tag, stack)).or_insert_with(|| {
            sites.push(SiteChange { tag, stack, figures: Default::default() });
            sites.len() - 1
        });
        for (change, figure) in sites[position].figures.iter_mut().zip(figures) {
            let side = if is_now { &mut change.now } else { &mut change.before };
            *side = side.saturating_add(figure);
        }
    }
    sites.retain(|site| site.figures.iter().any(|change| change.size() > 0));
    sites
}
