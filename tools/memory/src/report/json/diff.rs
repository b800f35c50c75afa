//! The format `nmt-diff`: a snapshot in which each figure has its baseline beside it.

use anyhow::{Result, ensure};
use nmt::snapshot::{CallStack, Counter, MallocSite, MappingSite, TagUsage};
use nmt::{Level, Snapshot};
use serde::Deserialize;

use crate::report::model::{Change, MAX_TAGS, Report, difference};

#[derive(Clone, Copy, Default, Deserialize)]
struct Figure {
    baseline: u64,
    now: u64,
}

/// Picks the baseline or the present from a figure.
type Moment = fn(Figure) -> u64;

#[derive(Deserialize)]
struct Document {
    overhead: Figure,
    threads: Figure,
    instance_classes: Figure,
    array_classes: Figure,
    tags: Vec<Row>,
    malloc_sites: Vec<Site<Blocks>>,
    mapping_sites: Vec<Site<Pages>>,
}

#[derive(Deserialize)]
struct Row {
    name: String,
    malloc: Blocks,
    arena: Blocks,
    mmap: Pages,
}

#[derive(Deserialize)]
struct Site<Figures> {
    tag: String,
    stack: CallStack,
    #[serde(flatten)]
    figures: Figures,
}

#[derive(Deserialize)]
struct Blocks {
    bytes: Figure,
    count: Figure,
}

#[derive(Deserialize)]
struct Pages {
    reserved: Figure,
    committed: Figure,
}

pub fn read(text: &str) -> Result<Report> {
    let document: Document = serde_json::from_str(text)?;
    ensure!(document.tags.len() <= MAX_TAGS, "it has more than {MAX_TAGS} tags");
    let baseline = document.at(|figure| figure.baseline);
    let mut report = Report::from_snapshot(document.at(|figure| figure.now));
    report.total.change = Some(Change::between(baseline.total().into(), report.total));
    for heading in &mut report.headings {
        let old = baseline.footprint(&heading.name);
        heading.figures.change = Some(Change::between(old.into(), heading.figures));
    }
    let malloc = document.malloc_sites.iter().map(|site| site.figures.bytes);
    let sites = malloc.chain(document.mapping_sites.iter().map(|site| site.figures.committed));
    report.site_changes = sites.map(|figure| difference(figure.baseline, figure.now)).collect();
    Ok(report)
}

impl Document {
    fn at(&self, moment: Moment) -> Snapshot {
        let mut snapshot = Snapshot::default();
        let has_sites = !(self.malloc_sites.is_empty() && self.mapping_sites.is_empty());
        snapshot.level = if has_sites { Level::Detail } else { Level::Summary };
        (snapshot.overhead, snapshot.threads) = (moment(self.overhead), moment(self.threads));
        snapshot.instance_classes = moment(self.instance_classes);
        snapshot.array_classes = moment(self.array_classes);
        for Row { name, malloc, arena, mmap } in &self.tags {
            let mut usage = TagUsage::default();
            (usage.name, usage.malloc, usage.arena) = (name.clone(), malloc.at(moment), arena.at(moment));
            (usage.mmap.reserved, usage.mmap.committed) = (moment(mmap.reserved), moment(mmap.committed));
            snapshot.tags.push(usage);
        }
        for Site { tag, stack, figures } in &self.malloc_sites {
            let mut site = MallocSite::default();
            (site.tag, site.stack, site.malloc) = (tag.clone(), stack.clone(), figures.at(moment));
            snapshot.malloc_sites.push(site);
        }
        for Site { tag, stack, figures } in &self.mapping_sites {
            let mut site = MappingSite::default();
            (site.tag, site.stack) = (tag.clone(), stack.clone());
            (site.reserved, site.committed) = (moment(figures.reserved), moment(figures.committed));
            snapshot.mapping_sites.push(site);
        }
        snapshot
    }
}

impl Blocks {
    fn at(&self, moment: Moment) -> Counter {
        let mut counter = Counter::default();
        (counter.bytes, counter.count) = (moment(self.bytes), moment(self.count));
        counter
    }
}
