//! Reports as JSON: the tracker's snapshots and diffs, and the samples of `vm nmt watch`.

use anyhow::{Context as _, Result, bail, ensure};
use nmt::snapshot::{MallocSite, MappingSite, Region};
use nmt::{Level, Snapshot};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::report::{Change, Context, Figures, Heading, Heap, Report, difference};

/// How every line of a recording starts.
pub const SAMPLE_OPENING: &str = r#"{"format":"nmt-sample","#;
const VERSION: u32 = 1;
/// Far above the tracker's own limit. A snapshot finds a tag by searching.
const MAX_TAGS: usize = 4096;

#[derive(Deserialize)]
struct Label {
    format: String,
    version: u32,
}

/// One line of a recording. It has no ledgers, which would treble the size of a day's file.
#[derive(Serialize, Deserialize)]
struct Sample {
    format: String,
    version: u32,
    time_ms: Option<i64>,
    pid: Option<u32>,
    program: Option<String>,
    rss: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    heap: Option<Heap>,
    scale: u64,
    total: Figures,
    tags: Vec<SampledTag>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<Detail>,
}

#[derive(Serialize, Deserialize)]
struct SampledTag {
    name: String,
    reserved: u64,
    committed: u64,
}

#[derive(Serialize, Deserialize)]
struct Detail {
    regions: Vec<Region>,
    malloc_sites: Vec<MallocSite>,
    mapping_sites: Vec<MappingSite>,
}

/// Reads a document whose format starts with `nmt-`.
pub fn read(document: &str) -> Result<Report> {
    // A day's recording is read in one pass over each line.
    if document.starts_with(SAMPLE_OPENING)
        && let Ok(sample @ Sample { version: ..=VERSION, .. }) = serde_json::from_str(document)
    {
        return Ok(sample.into());
    }
    let Label { format, version } = serde_json::from_str(document)?;
    ensure!(version <= VERSION, "it has version {version}, and this release reads up to {VERSION}");
    match format.as_str() {
        "nmt-sample" => Ok(serde_json::from_str::<Sample>(document)?.into()),
        "nmt-snapshot" => read_snapshot(serde_json::from_str(document)?),
        "nmt-diff" => read_diff(&serde_json::from_str(document)?),
        _ => bail!("its format is {format:?}, which holds no memory figures"),
    }
}

/// The tracker's snapshot, with the figures that the report stated added to it.
pub fn snapshot_document(report: &Report) -> Value {
    let mut document = json!(report.snapshot);
    document["format"] = json!("nmt-snapshot");
    document["version"] = json!(VERSION);
    document["scale"] = json!(report.scale);
    document["total"] = json!(report.total);
    let mut rows: Vec<_> = document["tags"].as_array().cloned().unwrap_or_default();
    let positions: std::collections::HashMap<_, _> =
        report.snapshot.tags.iter().enumerate().map(|(position, usage)| (&usage.name, position)).collect();
    for row in &mut rows {
        state(row, Figures::default());
    }
    for heading in &report.headings {
        let position = positions.get(&heading.name).copied().unwrap_or_else(|| {
            rows.push(json!({"name": heading.name}));
            rows.len() - 1
        });
        state(&mut rows[position], heading.figures);
    }
    document["tags"] = rows.into();
    let mut changes = report.site_changes.iter();
    for list in SITE_LISTS {
        for (site, change) in document[list].as_array_mut().into_iter().flatten().zip(&mut changes) {
            site["change"] = json!(change);
        }
    }
    if report.detail_is_cut {
        document["detail_is_cut"] = json!(true);
    }
    document
}

const SITE_LISTS: [&str; 2] = ["malloc_sites", "mapping_sites"];

fn state(row: &mut Value, figures: Figures) {
    row["reserved"] = json!(figures.reserved);
    row["committed"] = json!(figures.committed);
    if let Some(change) = figures.change {
        row["change"] = json!(change);
    }
}

fn elements<'a>(document: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    document[list].as_array().into_iter().flatten()
}

fn read_snapshot(document: Value) -> Result<Report> {
    let rows = document["tags"].as_array().context("missing field `tags`")?;
    ensure!(rows.len() <= MAX_TAGS, "it has more than {MAX_TAGS} tags");
    let mut report = Report::from_snapshot(Snapshot::deserialize(&document)?);
    // `vm nmt show --json` wrote it, from rounded text.
    if let Some(scale) = document["scale"].as_u64() {
        report.scale = scale.clamp(1, 1 << 30);
        report.total = Figures::deserialize(&document["total"])?;
        for heading in &mut report.headings {
            if let Some(row) = rows.iter().find(|row| row["name"] == heading.name) {
                heading.figures = Figures::deserialize(row)?;
            }
        }
        let sites = SITE_LISTS.iter().flat_map(|list| elements(&document, list));
        report.site_changes = sites.filter_map(|site| site["change"].as_i64()).collect();
        report.detail_is_cut = document["detail_is_cut"] == true;
    }
    Ok(report)
}

/// A diff is a snapshot in which each figure is `{"baseline": …, "now": …, "delta": …}`.
fn read_diff(document: &Value) -> Result<Report> {
    let [baseline, now] = ["baseline", "now"].map(|moment| {
        let mut snapshot = at_moment(document, moment);
        let sites = snapshot.get_mut("malloc_sites").and_then(Value::as_array_mut).into_iter().flatten();
        for site in sites.filter(|site| site.is_object()) {
            site["malloc"] = json!({"bytes": site["bytes"], "count": site["count"]});
        }
        read_snapshot(snapshot)
    });
    let (baseline, mut report) = (baseline?, now?);
    report.snapshot.level = if report.sites().next().is_some() { Level::Detail } else { Level::Summary };
    report.total.change = Some(Change::between(baseline.total, report.total));
    for heading in &mut report.headings {
        let old = baseline.snapshot.footprint(&heading.name);
        heading.figures.change = Some(Change::between(old.into(), heading.figures));
    }
    report.site_changes = baseline
        .sites()
        .zip(report.sites())
        .map(|(old, new)| difference(old.committed, new.committed))
        .collect();
    Ok(report)
}

fn at_moment(value: &Value, moment: &str) -> Value {
    match value {
        Value::Object(fields) if fields.contains_key("delta") => value[moment].clone(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), at_moment(field, moment))).collect()
        }
        Value::Array(elements) => elements.iter().map(|element| at_moment(element, moment)).collect(),
        _ => value.clone(),
    }
}

/// One line of a recording, with its newline.
pub fn sample_line(report: &Report) -> String {
    let Context { pid, program, time_ms, resident, heap } = report.context.clone();
    let tag = |Heading { name, figures }: &Heading| SampledTag {
        name: name.clone(),
        reserved: figures.reserved,
        committed: figures.committed,
    };
    let detail = report.has_all_sites().then(|| {
        let Snapshot { regions, malloc_sites, mapping_sites, .. } = report.snapshot.clone();
        Detail { regions, malloc_sites, mapping_sites }
    });
    let sample = Sample {
        format: "nmt-sample".to_owned(),
        version: VERSION,
        time_ms,
        pid,
        program,
        rss: resident,
        heap,
        scale: report.scale,
        total: report.total,
        tags: report.headings.iter().map(tag).collect(),
        detail,
    };
    serde_json::to_string(&sample).expect("plain data has a JSON form") + "\n"
}

impl From<Sample> for Report {
    fn from(sample: Sample) -> Self {
        let Sample { time_ms, pid, program, rss, heap, scale, total, tags, detail, .. } = sample;
        let heading = |SampledTag { name, reserved, committed }| Heading {
            name,
            figures: Figures { reserved, committed, change: None },
        };
        let mut snapshot = Snapshot::default();
        snapshot.level = if detail.is_some() { Level::Detail } else { Level::Summary };
        if let Some(Detail { regions, malloc_sites, mapping_sites }) = detail {
            (snapshot.regions, snapshot.malloc_sites, snapshot.mapping_sites) =
                (regions, malloc_sites, mapping_sites);
        }
        Self {
            snapshot,
            scale: scale.clamp(1, 1 << 30),
            total,
            headings: tags.into_iter().map(heading).collect(),
            context: Context { pid, program, time_ms, resident: rss, heap },
            ..Self::default()
        }
    }
}
