//! `VM.native_memory`: its options, and the report that each asks for.

use crate::base::lock::{Lock, Rank};
use crate::base::scope;
use crate::census::Census;
use crate::resident::Resident;
use crate::statistics::Statistics;
use crate::store::scratch;
use crate::{Error, Level, Scale, Snapshot};
use std::sync::Arc;

static BASELINE: Lock<Option<Arc<Census>>> = Lock::new(Rank::Baseline, None);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Summary,
    Detail,
    Baseline,
    SummaryDiff,
    DetailDiff,
    Statistics,
    Resident,
}

const ACTIONS: [(&str, Action, &str); 7] = [
    (
        "summary",
        Action::Summary,
        "reserved and committed memory, in all and for each tag. This is the default.",
    ),
    ("detail", Action::Detail, "the summary, then the virtual memory map and the memory of each call site."),
    ("baseline", Action::Baseline, "remember the present figures, for a later diff."),
    ("summary.diff", Action::SummaryDiff, "the summary, with the changes since the baseline."),
    ("detail.diff", Action::DetailDiff, "the same, then the call sites that changed, largest growth first."),
    ("statistics", Action::Statistics, "figures about the tracker itself, and the malloc limits."),
    ("resident", Action::Resident, "what the process's resident set (RSS) is made of."),
];

const SETTINGS: [(&str, &str, &str); 3] = [
    ("scale", "the unit of amounts in text: 1, KB, MB or GB.", "KB"),
    ("format", "text or json; also prometheus for summary, and folded or pprof for detail.", "text"),
    ("filename", "the file that format=pprof writes.", "no default value"),
];

/// What `help VM.native_memory` prints.
#[cfg(feature = "attach")]
pub(crate) fn help() -> String {
    let actions = ACTIONS.map(|(name, _, help)| format!("\t{name} : [optional] {help} (BOOLEAN, false)\n"));
    let settings =
        SETTINGS.map(|(name, help, default)| format!("\t{name} : [optional] {help} (STRING, {default})\n"));
    let options = "Options: (options must be specified using the <key> or <key>=<value> syntax)";
    format!(
        "Print native memory usage\n\nImpact: Medium\n\nSyntax : VM.native_memory [options]\n\n{options}\n{}{}",
        actions.concat(),
        settings.concat()
    )
}

/// Answers the words that follow `jcmd PID VM.native_memory`.
///
/// | Word | Reply |
/// |---|---|
/// | `summary` (the default), `detail` | the report |
/// | `baseline`, then `summary.diff` or `detail.diff` | what has changed since |
/// | `statistics` | figures about the tracker |
/// | `resident` | what the process's RSS is made of (Linux) |
/// | `scale=1\|KB\|MB\|GB` | amounts in that unit |
/// | `format=json\|prometheus\|folded\|pprof` | that format; `pprof` goes to `filename=` |
///
/// As in HotSpot, a request that is well formed but cannot be met gets an `Ok` reply that says why.
///
/// ```
/// assert_eq!(nmt::command("summary")?, "Native memory tracking is not enabled\n");
/// assert!(nmt::command("shutdown").is_err());
/// # Ok::<(), nmt::Error>(())
/// ```
///
/// # Errors
/// For an unknown word, a bad boolean, a format that the report lacks, or a file that cannot be written.
pub fn command(words: &str) -> Result<String, Error> {
    scope::as_tracker(|| {
        let options = Options::parse(words)?;
        match options.plan() {
            Ok((action, scale)) => perform(action, scale, &options),
            Err(refusal) => Ok(refusal + "\n"),
        }
    })
}

#[derive(Default)]
struct Options<'a> {
    /// Each of `ACTIONS`, if it was named.
    actions: [Option<bool>; ACTIONS.len()],
    /// Each of `SETTINGS`, if it was named.
    settings: [Option<&'a str>; SETTINGS.len()],
}

impl<'a> Options<'a> {
    fn parse(words: &'a str) -> Result<Options<'a>, Error> {
        let mut options = Options::default();
        let mut quoted = false;
        let words = words.split(move |letter: char| {
            quoted ^= letter == '"';
            letter.is_whitespace() && !quoted
        });
        for word in words.filter(|word| !word.is_empty()) {
            let (key, value) = word
                .split_once('=')
                .map_or((word, None), |(key, value)| (key, Some(value.trim_matches('"'))));
            let repeated = if let Some(index) = ACTIONS.iter().position(|(name, ..)| *name == key) {
                options.actions[index].replace(boolean(key, value.unwrap_or_default())?).is_some()
            } else if let Some(index) = SETTINGS.iter().position(|(name, ..)| *name == key) {
                options.settings[index]
                    .replace(value.unwrap_or(if key == "scale" { "(null)" } else { "" }))
                    .is_some()
            } else {
                return Err(Error::new(format!("Unknown argument '{key}' in diagnostic command.")));
            };
            if repeated {
                return Err(Error::new("Duplicates in diagnostic command arguments"));
            }
        }
        Ok(options)
    }

    /// What to do, or HotSpot's reason for doing nothing, in its order of checking.
    fn plan(&self) -> Result<(Action, Scale), String> {
        let level = crate::level();
        if level < Level::Summary {
            return Err("Native memory tracking is not enabled".into());
        }
        let [scale, ..] = self.settings;
        let scale = scale.map_or(Ok(Scale::KB), str::parse).map_err(|error| error.to_string())?;
        let mut chosen = ACTIONS
            .iter()
            .zip(self.actions)
            .filter(|(_, on)| *on == Some(true))
            .map(|((_, action, _), _)| *action);
        let action = match (chosen.next(), chosen.next()) {
            (Some(action), None) => action,
            (None, _) if self.actions[Action::Summary as usize].is_none() => Action::Summary,
            (None, _) => return Err("No command to execute".into()),
            (Some(_), Some(_)) => {
                let choices = "summary, detail, metadata, baseline, summary.diff, detail.diff";
                return Err(format!("At most one of the following option can be specified: {choices}"));
            }
        };
        if matches!(action, Action::Detail | Action::DetailDiff) && level < Level::Detail {
            return Err("Detail tracking is not enabled".into());
        }
        Ok((action, scale))
    }
}

fn boolean(key: &str, value: &str) -> Result<bool, Error> {
    match value.to_ascii_lowercase().as_str() {
        "" | "true" => Ok(true),
        "false" => Ok(false),
        _ => Err(Error::new(format!(
            "Boolean parsing error in command argument '{key}'. Could not parse: {value}. "
        ))),
    }
}

fn perform(action: Action, scale: Scale, options: &Options<'_>) -> Result<String, Error> {
    let [_, format, filename] = options.settings;
    let format = format.unwrap_or("text").to_ascii_lowercase();
    if filename.is_some() && format != "pprof" {
        return Err(Error::new("filename= goes only with format=pprof"));
    }
    let detail = matches!(action, Action::Detail | Action::DetailDiff);
    Ok(match (action, format.as_str()) {
        (Action::Summary | Action::Detail, "text") => report(detail, |now| now.to_text(scale)),
        (Action::SummaryDiff | Action::DetailDiff, "text") => {
            diff(detail, |before, now| now.diff_text(before, scale))
        }
        (Action::Baseline, "text" | "json") => take_baseline(),
        (Action::Statistics, "text") => Statistics::take().to_string(),
        (Action::Resident, "text") => Resident::take()?.to_text(scale),
        (Action::Detail, "folded") => report(detail, Snapshot::to_folded),
        #[cfg(feature = "json")]
        (Action::Summary | Action::Detail, "json") => report(detail, Snapshot::to_json),
        #[cfg(feature = "json")]
        (Action::SummaryDiff | Action::DetailDiff, "json") => {
            diff(detail, |before, now| now.diff_json(before))
        }
        #[cfg(feature = "json")]
        (Action::Statistics, "json") => crate::report::json::document("nmt-statistics", Statistics::take()),
        #[cfg(feature = "json")]
        (Action::Resident, "json") => crate::report::json::document("nmt-resident", Resident::take()?),
        #[cfg(feature = "prometheus")]
        (Action::Summary, "prometheus") => report(detail, Snapshot::to_prometheus),
        #[cfg(feature = "pprof")]
        (Action::Detail, "pprof") => {
            crate::report::pprof::save(filename, || report(detail, Snapshot::to_pprof))?
        }
        (_, format) => return Err(unavailable(action, format)),
    })
}

fn unavailable(action: Action, format: &str) -> Error {
    Error::new(match (format, action) {
        ("json", _) | ("prometheus", Action::Summary) | ("pprof", Action::Detail) => {
            format!(
                "format={format} needs a program that is built with the `{format}` feature of the nmt crate"
            )
        }
        ("prometheus", _) => "format=prometheus goes only with summary".to_owned(),
        ("folded" | "pprof", _) => format!("format={format} goes only with detail"),
        _ => format!("Unknown format '{format}'. Expected text, json, prometheus, folded or pprof."),
    })
}

fn report<T: Clone>(detail: bool, render: impl FnOnce(&Snapshot) -> T) -> T {
    scratch::run(|| {
        let now = Census::take(detail);
        render(&now.resolve(&Census::symbols([&now])))
    })
}

fn take_baseline() -> String {
    let baseline = Arc::new(Census::take(true));
    *BASELINE.lock() = Some(baseline);
    "Baseline taken\n".to_owned()
}

fn diff(detail: bool, render: impl FnOnce(&Snapshot, &Snapshot) -> String) -> String {
    let Some(baseline) = BASELINE.lock().clone() else {
        return format!("No {}baseline for comparison\n", if detail { "detail " } else { "" });
    };
    scratch::run(|| {
        let now = Census::take(detail);
        if !detail {
            return render(&baseline.summary, &now.summary);
        }
        let symbols = Census::symbols([&*baseline, &now]);
        render(&baseline.resolve(&symbols), &now.resolve(&symbols))
    })
}
