//! The format `nmt-snapshot`: the tracker's snapshot, to which `vm nmt show --json` adds the figures
//! that a text report stated.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use nmt::snapshot::{Counter, MallocSite, Mapped, MappingSite, Module, Peak, Region, TagUsage};
use nmt::{Level, Snapshot};
use serde::{Deserialize, Serialize};

use crate::report::model::{Change, Figures, Heading, MAX_TAGS, Report};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Document {
    format: String,
    version: u32,
    /// Absent from the tracker's own documents, whose totals follow from their rows.
    scale: Option<u64>,
    total: Option<Figures>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    detail_is_cut: bool,
    tags: Vec<Row>,
    #[serde(flatten)]
    rest: Rest,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Rest {
    level: Level,
    overhead: u64,
    malloc_peak: Peak,
    threads: u64,
    instance_classes: u64,
    array_classes: u64,
    regions: Vec<Region>,
    malloc_sites: Vec<Changed<MallocSite>>,
    mapping_sites: Vec<Changed<MappingSite>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    modules: Vec<Module>,
}

/// A tag's ledgers, which a recording does not have, and the figures of its heading.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Row {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    malloc: Option<Counter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arena: Option<Counter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mmap: Option<Mapped>,
    reserved: u64,
    committed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
}

impl Row {
    fn of(TagUsage { name, malloc, arena, mmap, .. }: TagUsage) -> Self {
        Self { name, malloc: Some(malloc), arena: Some(arena), mmap: Some(mmap), ..Self::default() }
    }

    fn usage(&self) -> TagUsage {
        let mut usage = TagUsage::default();
        usage.name.clone_from(&self.name);
        usage.malloc = self.malloc.unwrap_or_default();
        usage.arena = self.arena.unwrap_or_default();
        usage.mmap = self.mmap.unwrap_or_default();
        usage
    }
}

/// A site, and in a diff the change of its committed bytes.
#[derive(Serialize, Deserialize)]
struct Changed<Site> {
    #[serde(flatten)]
    site: Site,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<i64>,
}

/// The report as indented JSON.
pub fn snapshot_document(report: &Report) -> String {
    let snapshot = report.snapshot.clone();
    let mut tags = Vec::from_iter(snapshot.tags.into_iter().map(Row::of));
    let positions: HashMap<_, _> = report.snapshot.tags.iter().map(|usage| &usage.name).zip(0..).collect();
    for Heading { name, figures } in &report.headings {
        let position = positions.get(name).copied().unwrap_or_else(|| {
            tags.push(Row::default());
            tags.len() - 1
        });
        let row = &mut tags[position];
        row.name.clone_from(name);
        Figures { reserved: row.reserved, committed: row.committed, change: row.change } = *figures;
    }
    let mut changes = report.site_changes.iter().copied();
    let rest = Rest {
        level: snapshot.level,
        overhead: snapshot.overhead,
        malloc_peak: snapshot.malloc_peak,
        threads: snapshot.threads,
        instance_classes: snapshot.instance_classes,
        array_classes: snapshot.array_classes,
        regions: snapshot.regions,
        modules: snapshot.modules,
        malloc_sites: with_changes(snapshot.malloc_sites, &mut changes),
        mapping_sites: with_changes(snapshot.mapping_sites, &mut changes),
    };
    let document = Document {
        format: "nmt-snapshot".to_owned(),
        version: VERSION,
        scale: Some(report.scale),
        total: Some(report.total),
        detail_is_cut: report.detail_is_cut,
        tags,
        rest,
    };
    serde_json::to_string_pretty(&document).expect("plain data has a JSON form")
}

fn with_changes<Site>(sites: Vec<Site>, changes: &mut impl Iterator<Item = i64>) -> Vec<Changed<Site>> {
    sites.into_iter().map(|site| Changed { site, change: changes.next() }).collect()
}

fn without_changes<Site>(sites: Vec<Changed<Site>>, changes: &mut Vec<i64>) -> Vec<Site> {
    changes.extend(sites.iter().filter_map(|it| it.change));
    sites.into_iter().map(|it| it.site).collect()
}

pub fn read(text: &str) -> Result<Report> {
    let Document { scale, total, detail_is_cut, tags, rest, .. } = serde_json::from_str(text)?;
    ensure!(tags.len() <= MAX_TAGS, "it has more than {MAX_TAGS} tags");
    let (mut snapshot, mut site_changes) = (Snapshot::default(), Vec::new());
    snapshot.level = rest.level;
    snapshot.tags = tags.iter().map(Row::usage).collect();
    (snapshot.overhead, snapshot.malloc_peak, snapshot.threads) =
        (rest.overhead, rest.malloc_peak, rest.threads);
    (snapshot.instance_classes, snapshot.array_classes) = (rest.instance_classes, rest.array_classes);
    (snapshot.regions, snapshot.modules) = (rest.regions, rest.modules);
    snapshot.malloc_sites = without_changes(rest.malloc_sites, &mut site_changes);
    snapshot.mapping_sites = without_changes(rest.mapping_sites, &mut site_changes);
    let mut report = Report::from_snapshot(snapshot);
    if let (Some(scale), Some(total)) = (scale, total) {
        for heading in &mut report.headings {
            if let Some(&Row { reserved, committed, change, .. }) =
                tags.iter().find(|row| row.name == heading.name)
            {
                heading.figures = Figures { reserved, committed, change };
            }
        }
        report = Report { scale: scale.clamp(1, 1 << 30), total, site_changes, detail_is_cut, ..report };
    }
    Ok(report)
}
