//! The sums that every report must satisfy, checked on its text with no help from the tracker.

use std::collections::BTreeMap;

/// The figure after `name=` in a line.
fn figure(line: &str, name: &str) -> Option<u64> {
    let digits = line.split_once(&format!("{name}="))?.1.split(|it: char| !it.is_ascii_digit()).next()?;
    digits.parse().ok()
}

fn reserved_and_committed(line: &str) -> Option<[u64; 2]> {
    Some([figure(line, "reserved")?, figure(line, "committed")?])
}

/// Bytes by tag: malloc, reserved, committed.
type Ledgers<'r> = BTreeMap<&'r str, [u64; 3]>;

fn add<'r>(ledgers: &mut Ledgers<'r>, tag: &'r str, line: &str) {
    let [reserved, committed] = reserved_and_committed(line).unwrap_or_default();
    let amounts = [figure(line, "malloc").unwrap_or(0), reserved, committed];
    if amounts != [0; 3] {
        ledgers.entry(tag).or_default().iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += amount);
    }
}

/// Checks a summary or detail report in bytes.
pub fn check_report(report: &str) -> Result<(), String> {
    let require =
        |holds: bool, problem: String| if holds { Ok(()) } else { Err(format!("{problem}, in:\n{report}")) };
    for (line, [reserved, committed]) in
        report.lines().filter_map(|it| Some((it, reserved_and_committed(it)?)))
    {
        require(committed <= reserved, format!("more is committed than reserved in `{line}`"))?;
    }

    let (summary, detail) = report.split_once("\nVirtual memory map:").unwrap_or((report, ""));
    let total = summary.lines().find(|line| line.starts_with("Total:")).and_then(reserved_and_committed);
    let (mut sum, mut by_tag, mut tag) = ([0; 2], Ledgers::new(), "");
    for line in summary.lines().map(str::trim) {
        if let Some((name, _)) = line.strip_prefix('-').and_then(|heading| heading.split_once('(')) {
            tag = name.trim();
            let [reserved, committed] = reserved_and_committed(line).unwrap_or_default();
            sum = [sum[0] + reserved, sum[1] + committed];
        } else if line.starts_with("(stack:") {
            add(&mut by_tag, "Thread Stack", line);
        } else if line.starts_with("(malloc=") || line.starts_with("(mmap:") {
            add(&mut by_tag, tag, line);
        }
    }
    require(total == Some(sum), format!("the tags add up to {sum:?}, and the total is {total:?}"))?;
    for tag in ["Java Heap", "Class", "Thread Stack", "Code", "GC", "Symbol", "Synchronization", "Internal"] {
        require(by_tag.contains_key(tag), format!("nothing is counted under {tag}"))?;
    }

    let Some((_, sites)) = detail.split_once("\nDetails:") else { return Ok(()) };
    let mut by_site = Ledgers::new();
    for line in sites.lines().filter(|line| line.trim_start().starts_with('(')) {
        let tag = line
            .split_once(" tag=")
            .or(line.split_once(" Tag="))
            .and_then(|(_, it)| it.split(['#', ')']).next());
        add(&mut by_site, tag.ok_or(format!("the site `{line}` has no tag"))?.trim(), line);
    }
    // Arena chunks are allocated under one tag, and then shown under their arena's.
    [&mut by_tag, &mut by_site].into_iter().for_each(|ledgers| _ = ledgers.remove("Arena Chunk"));
    require(by_tag == by_site, format!("the tags have {by_tag:?}, and their sites {by_site:?}"))
}
