//! The reports of one process over time, reduced to columns of committed bytes.

use std::collections::{BTreeMap, HashMap};

use nmt::snapshot::{CallStack, Region};

use crate::report::{Context, Heap, Report, stack_lines};

/// Reports that share their names, so that each costs a few words for each tag and site.
#[derive(Default)]
pub struct Collection {
    pub points: Vec<Point>,
    pub tags: Vec<String>,
    pub sites: Vec<SiteName>,
    tag_numbers: HashMap<String, usize>,
    site_numbers: HashMap<(String, CallStack), usize>,
    /// Sites that differ only in code offsets read the same, and count as one.
    site_name_numbers: HashMap<SiteName, usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SiteName {
    pub tag: String,
    pub stack: Vec<String>,
}

pub struct Point {
    pub time_ms: Option<i64>,
    pub pid: Option<u32>,
    pub resident: Option<u64>,
    pub heap: Option<Heap>,
    pub scale: u64,
    pub reserved: u64,
    pub committed: u64,
    /// The number of each tag, with its committed and reserved bytes.
    pub tags: Vec<(usize, u64, u64)>,
    /// The number of each site, with its committed bytes. `None` unless the report had all its sites.
    pub sites: Option<Vec<(usize, u64)>>,
    pub regions: Vec<Region>,
}

impl Collection {
    pub fn add(&mut self, mut report: Report) {
        let Context { time_ms, pid, resident, heap, .. } = report.context;
        let tags = report.headings.iter();
        let tags = tags
            .map(|tag| (self.tag_number(&tag.name), tag.figures.committed, tag.figures.reserved))
            .collect();
        let sites = report.has_all_sites().then(|| {
            report.sites().map(|site| (self.site_number(site.tag, site.stack), site.committed)).collect()
        });
        // The map shows where a region was reserved, not where each part was committed.
        let ranges = report.snapshot.regions.iter_mut().flat_map(|region| &mut region.committed);
        ranges.for_each(|range| range.stack = CallStack::default());
        self.points.push(Point {
            time_ms,
            pid,
            resident,
            heap,
            scale: report.scale,
            reserved: report.total.reserved,
            committed: report.total.committed,
            tags,
            sites,
            regions: report.snapshot.regions,
        });
    }

    fn tag_number(&mut self, name: &str) -> usize {
        self.tag_numbers.get(name).copied().unwrap_or_else(|| {
            self.tags.push(name.to_owned());
            self.tag_numbers.insert(name.to_owned(), self.tags.len() - 1);
            self.tags.len() - 1
        })
    }

    fn site_number(&mut self, tag: &str, stack: &CallStack) -> usize {
        *self.site_numbers.entry((tag.to_owned(), stack.clone())).or_insert_with(|| {
            let name = SiteName { tag: tag.to_owned(), stack: stack_lines(stack) };
            *self.site_name_numbers.entry(name).or_insert_with_key(|name| {
                self.sites.push(name.clone());
                self.sites.len() - 1
            })
        })
    }
}

/// Turns rows of (number, bytes) into a column for each number. A report leaves out what is zero.
pub fn columns<Row>(rows: impl ExactSizeIterator<Item = Row>) -> impl Iterator<Item = (usize, Vec<u64>)>
where
    Row: IntoIterator<Item = (usize, u64)>,
{
    let length = rows.len();
    let mut sparse = BTreeMap::<usize, Vec<_>>::new();
    for (index, row) in rows.enumerate() {
        row.into_iter().for_each(|(number, bytes)| sparse.entry(number).or_default().push((index, bytes)));
    }
    sparse.into_iter().map(move |(number, cells)| {
        let mut column = vec![0u64; length];
        cells.into_iter().for_each(|(index, bytes)| column[index] = column[index].saturating_add(bytes));
        (number, column)
    })
}
