//! A report that is written when the resident set passes a threshold, before the kernel kills the process.

use crate::base::scope::as_service;
use crate::base::size;
use crate::{Error, Level, Scale, command, os};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, io, process, thread};

/// The fastest that a process is expected to grow, in bytes a second. It sets how often RSS is read.
const FASTEST_GROWTH: f64 = 2e9;

/// Writes a report to `path` each time that the process's RSS rises past `threshold` (Linux).
///
/// The threshold is a size such as `900m`, or a share such as `80%` of the cgroup's memory limit, or of
/// the machine's memory if that is less. `%p` in the path stands for the process's id. The report has the
/// summary, then `resident`, the profile and the detail as far as they are on. The file is replaced
/// after each of these, so that a kill loses only what had not been written yet.
///
/// [`attach::listen`](crate::attach::listen) does the same for the variables `NMT_REPORT_AT`
/// and `NMT_REPORT_FILE`.
///
/// # Errors
/// If the threshold is malformed, the file's folder does not exist, or RSS cannot be read.
pub fn report_at(threshold: &str, path: impl AsRef<Path>) -> Result<(), Error> {
    as_service(|| start(threshold, path.as_ref(), || {}))
}

/// Follows `NMT_REPORT_AT`, which may also be `exit`. Any thread that it starts runs `prepare` first.
#[cfg_attr(not(feature = "attach"), allow(dead_code))]
pub(crate) fn start_from_environment(prepare: fn()) {
    static SETTINGS: OnceLock<Option<(String, PathBuf)>> = OnceLock::new();
    extern "C" fn on_exit() {
        if let Some((_, path)) = SETTINGS.get().and_then(Option::as_ref) {
            as_service(|| write_report(path, "at exit"));
        }
    }
    let read = || {
        let threshold = env::var("NMT_REPORT_AT").ok().filter(|text| !text.is_empty())?;
        let path =
            env::var_os("NMT_REPORT_FILE").filter(|path| !path.is_empty()).unwrap_or("nmt-%p.txt".into());
        if threshold == "exit" {
            os::at_exit(on_exit);
        }
        Some((threshold, std::path::absolute(path).ok()?))
    };
    if let Some((threshold, path)) =
        SETTINGS.get_or_init(read).as_ref().filter(|(threshold, _)| threshold != "exit")
        && let Err(error) = start(threshold, path, prepare)
    {
        os::log(format_args!("[warning][nmt] NMT_REPORT_AT is ignored: {error}"));
    }
}

fn start(threshold: &str, path: &Path, prepare: fn()) -> Result<(), Error> {
    let threshold = parse_threshold(threshold)?;
    let begin = || {
        // The program may change its working folder later.
        let path = std::path::absolute(path)?;
        if !path.parent().is_some_and(Path::is_dir) {
            return Err(io::Error::new(io::ErrorKind::NotFound, "there is no such folder"));
        }
        os::resident_bytes()?;
        os::spawn("nmt-alarm", move || {
            prepare();
            as_service(|| stand_guard(threshold, &path));
        })
    };
    begin().map_err(|error| Error::new(format!("cannot arrange a report to {}: {error}", path.display())))
}

fn parse_threshold(text: &str) -> Result<u64, Error> {
    let bytes = match text.trim().strip_suffix('%').map(|share| share.trim().parse::<f64>()) {
        Some(Ok(share)) if share > 0.0 && share <= 100.0 => {
            let limit = os::memory_limit().ok_or_else(|| Error::new("cannot read the memory limit"))?;
            Some((limit as f64 * share / 100.0) as u64)
        }
        Some(_) => None,
        None => size::parse(text).filter(|bytes| *bytes > 0),
    };
    bytes.ok_or_else(|| {
        Error::new(format!("expected a size such as 900m or a share such as 80%, not {text:?}"))
    })
}

fn stand_guard(threshold: u64, path: &Path) {
    let mut is_armed = true;
    loop {
        // A reading can fail for a while, as when the process has no descriptor left.
        let rss = os::resident_bytes().ok();
        if let Some(rss) = rss.filter(|rss| is_armed && *rss >= threshold) {
            let [rss, threshold] = [rss, threshold].map(|bytes| Scale::KB.amount(bytes));
            write_report(path, &format!("as RSS ({rss}) passed {threshold}"));
            is_armed = false;
        }
        // A process that hovers at the threshold gets one report, not a stream of them.
        is_armed |= rss.is_some_and(|rss| rss < threshold / 10 * 9);
        let left = rss.filter(|_| is_armed).map_or(u64::MAX, |rss| threshold.saturating_sub(rss));
        thread::sleep(Duration::from_secs_f64((left as f64 / FASTEST_GROWTH).clamp(0.01, 1.0)));
    }
}

fn write_report(pattern: &Path, occasion: &str) {
    let pid = process::id().to_string();
    let path = pattern.to_str().map_or_else(|| pattern.to_owned(), |path| path.replace("%p", &pid).into());
    let mut text = format!("Native memory report of process {pid}, written {occasion}\n");
    let sections: &[&str] = match crate::level() {
        Level::Detail => &["summary", "resident", "profile", "detail"],
        Level::Summary => &["summary", "resident", "profile"],
        _ => &["summary"],
    };
    let written = sections.iter().try_for_each(|words| {
        text += &command(words).unwrap_or_else(|error| format!("{error}\n"));
        os::replace_file(&path, text.as_bytes())
    });
    match written {
        Ok(()) => os::log(format_args!("[info][nmt] Report written to {} {occasion}", path.display())),
        Err(error) => os::log(format_args!("[warning][nmt] cannot write {}: {error}", path.display())),
    }
}
