//! The format `nmt-sample`: one line of a recording.

use nmt::snapshot::{MallocSite, MappingSite, Region};
use nmt::{Level, Profile, Snapshot};
use serde::{Deserialize, Serialize};

use crate::report::look::Look;
use crate::report::model::{Context, Figures, Heading, Heap, Report};

/// How every line of a recording starts.
pub const SAMPLE_OPENING: &str = r#"{"format":"nmt-sample","#;
const VERSION: u32 = 1;

/// It has no ledgers, which would treble the size of a day's file.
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
    /// Absent if the process has no tracker.
    #[serde(skip_serializing_if = "Option::is_none")]
    total: Option<Figures>,
    tags: Vec<SampledTag>,
    #[serde(skip_serializing_if = "Option::is_none")]
    look: Option<Look>,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<Profile>,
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

/// The line's version, and its report.
pub fn read(line: &str) -> serde_json::Result<(u32, Report)> {
    serde_json::from_str(line).map(|sample: Sample| (sample.version, sample.into()))
}

/// One line of a recording, with its newline.
pub fn sample_line(report: &Report) -> String {
    let Context { pid, program, time_ms, resident, heap, look, profile } = report.context.clone();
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
        total: report.is_tracked().then_some(report.total),
        look,
        profile,
        tags: report.headings.iter().map(tag).collect(),
        detail,
    };
    serde_json::to_string(&sample).expect("plain data has a JSON form") + "\n"
}

impl From<Sample> for Report {
    fn from(sample: Sample) -> Self {
        let Sample { time_ms, pid, program, rss, heap, scale, total, tags, look, profile, detail, .. } =
            sample;
        let heading = |SampledTag { name, reserved, committed }| Heading {
            name,
            figures: Figures { reserved, committed, change: None },
        };
        let mut snapshot = Snapshot::default();
        snapshot.level = match (total, &detail) {
            (None, _) => Level::Off,
            (_, None) => Level::Summary,
            _ => Level::Detail,
        };
        if let Some(Detail { regions, malloc_sites, mapping_sites }) = detail {
            (snapshot.regions, snapshot.malloc_sites, snapshot.mapping_sites) =
                (regions, malloc_sites, mapping_sites);
        }
        Self {
            snapshot,
            scale: scale.clamp(1, 1 << 30),
            total: total.unwrap_or_default(),
            headings: tags.into_iter().map(heading).collect(),
            context: Context { pid, program, time_ms, resident: rss, heap, look, profile },
            ..Self::default()
        }
    }
}
