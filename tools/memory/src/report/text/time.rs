//! The time that a logger or a shell loop wrote beside a report.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use regex_lite::Regex;

static TIME: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"(?<date>\d{4}[-/]\d\d[-/]\d\d)[T _](?<clock>\d\d:\d\d:\d\d(?:[.,]\d{1,9})?)(?<offset>Z|[+-]\d\d:?\d\d)?",
        // `date`, in the C and the American locale.
        r"(?<day>[A-Z][a-z]{2} +\d\d?) (?<hour>\d\d:\d\d:\d\d(?: [AP]M)?) (?<zone>\S+) (?<year>\d{4})",
        // `date +%s`.
        r"^\W*(?<epoch>[12]\d{9}(?:\.\d+)?)(?:\W|$)",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is fixed")
});

/// Milliseconds since 1970. A time without an offset is local.
pub fn find(line: &str) -> Option<i64> {
    let found = TIME.captures(&line[..line.floor_char_boundary(200)])?;
    let part = |name| found.name(name).map(|part| part.as_str());
    if let Some(seconds) = part("epoch") {
        return Some((seconds.parse::<f64>().ok()? * 1000.0) as i64);
    }
    let civil = if let Some(date) = part("date") {
        let text = format!("{}T{}", date.replace('/', "-"), part("clock")?);
        if let Some(offset) = part("offset") {
            return Some((text + offset).parse::<Timestamp>().ok()?.as_millisecond());
        }
        text.parse()
    } else {
        let hour = part("hour")?;
        let format = if hour.ends_with('M') { "%Y %b %d %I:%M:%S %p" } else { "%Y %b %d %T" };
        DateTime::strptime(format, format!("{} {} {hour}", part("year")?, part("day")?))
    };
    let zone = if matches!(part("zone"), Some("UTC" | "GMT")) { TimeZone::UTC } else { TimeZone::system() };
    Some(zone.to_timestamp(civil.ok()?).ok()?.as_millisecond())
}
