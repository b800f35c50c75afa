//! The formats `nmt-resident` and `nmt-explanation`, of which a comparison needs only the RSS.

use serde::Deserialize;

use crate::report::model::Report;

#[derive(Deserialize)]
struct Document {
    rss: u64,
    pid: Option<u32>,
}

pub fn read(text: &str) -> serde_json::Result<Report> {
    let Document { rss, pid } = serde_json::from_str(text)?;
    let mut report = Report::untracked();
    (report.context.resident, report.context.pid) = (Some(rss), pid);
    Ok(report)
}
