//! `VM.native_memory`: the report that each of its options asks for.

mod options;

#[cfg(feature = "attach")]
pub(crate) use options::help;

use crate::base::level::sample_interval;
use crate::base::lock::{Lock, Rank};
use crate::base::scope;
use crate::census::Census;
use crate::malloc::parse_interval;
use crate::resident::Resident;
use crate::sampling::Samples;
use crate::statistics::Statistics;
use crate::store::scratch;
use crate::symbols::OwnCode;
use crate::{Error, Level, Profile, Scale, Snapshot};
use options::{Action, Options};
use std::sync::Arc;

struct Baseline {
    census: Census,
    samples: Samples,
}

static BASELINE: Lock<Option<Arc<Baseline>>> = Lock::new(Rank::Baseline, None);

/// Answers the words that follow `jcmd PID VM.native_memory`.
///
/// | Word | Reply |
/// |---|---|
/// | `summary` (the default), `detail` | the report |
/// | `sample=512k`, `sample=off` | starts or stops sampling |
/// | `profile` | live memory by whole call stack, estimated from the samples |
/// | `own=shop::,-shop::util` | texts that mark a frame of a profile as the program's own, or with `-` as not |
/// | `baseline`, then `summary.diff`, `detail.diff` or `profile.diff` | what has changed since |
/// | `statistics` | figures about the tracker |
/// | `resident` | what the process's RSS is made of (Linux) |
/// | `scale=1\|KB\|MB\|GB` | amounts in that unit |
/// | `format=json\|prometheus\|folded\|flamegraph\|pprof` | that format; `pprof` needs `filename=` |
/// | `filename=FILE` | writes a profile there |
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

fn perform(action: Action, scale: Scale, options: &Options<'_>) -> Result<String, Error> {
    let (format, filename) = (options.format().to_ascii_lowercase(), options.filename());
    if filename.is_some() && format != "pprof" && !matches!(action, Action::Profile | Action::ProfileDiff) {
        return Err(Error::new("filename= goes only with format=pprof, profile and profile.diff"));
    }
    let detail = matches!(action, Action::Detail | Action::DetailDiff);
    Ok(match (action, format.as_str()) {
        (Action::Summary | Action::Detail, "text") => report(detail, |now| now.to_text(scale)),
        (Action::SummaryDiff | Action::DetailDiff, "text") => {
            diff(detail, |before, now| now.diff_text(before, scale))
        }
        (Action::Baseline, "text" | "json") => take_baseline(),
        (Action::Sample, "text" | "json") => set_sampling(options.sample().unwrap_or_default())?,
        (Action::Statistics, "text") => Statistics::take().to_string(),
        (Action::Resident, "text") => Resident::take()?.to_text(scale),
        (Action::Detail, "folded") => report(detail, Snapshot::to_folded),
        (Action::Profile | Action::ProfileDiff, _) => profile(action, &format, scale, options)?,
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
        (Action::Summary, "prometheus") => {
            report(detail, Snapshot::to_prometheus)
                + &Resident::take().map(|it| it.to_prometheus()).unwrap_or_default()
        }
        #[cfg(feature = "pprof")]
        (Action::Detail, "pprof") => save(filename, || report(detail, Snapshot::to_pprof))?,
        (_, format) => return Err(unavailable(action, format)),
    })
}

fn unavailable(action: Action, format: &str) -> Error {
    Error::new(match (format, action) {
        ("json", _)
        | ("prometheus", Action::Summary)
        | ("pprof", Action::Detail | Action::Profile | Action::ProfileDiff) => {
            format!(
                "format={format} needs a program that is built with the `{format}` feature of the nmt crate"
            )
        }
        ("prometheus", _) => "format=prometheus goes only with summary".to_owned(),
        ("folded" | "pprof", _) => format!("format={format} goes only with detail, profile and profile.diff"),
        ("flamegraph", _) => "format=flamegraph goes only with profile and profile.diff".to_owned(),
        _ => format!(
            "Unknown format '{format}'. Expected text, json, prometheus, folded, flamegraph or pprof."
        ),
    })
}

/// Runs `work` in scratch memory if it may look up call stacks, or be counted at a site.
fn with_room<T: Clone>(work: impl FnOnce() -> T) -> T {
    if crate::level() == Level::Detail { scratch::run(work) } else { work() }
}

fn report<T: Clone>(detail: bool, render: impl FnOnce(&Snapshot) -> T) -> T {
    with_room(|| {
        let now = Census::take(detail);
        render(&now.resolve(&Census::symbols([&now])))
    })
}

fn take_baseline() -> String {
    let baseline = Arc::new(Baseline { census: Census::take(true), samples: Samples::take() });
    *BASELINE.lock() = Some(baseline);
    "Baseline taken\n".to_owned()
}

fn diff(detail: bool, render: impl FnOnce(&Snapshot, &Snapshot) -> String) -> String {
    let Some(baseline) = BASELINE.lock().clone() else {
        return format!("No {}baseline for comparison\n", if detail { "detail " } else { "" });
    };
    with_room(|| {
        let (before, now) = (&baseline.census, Census::take(detail));
        if !detail {
            return render(&before.summary, &now.summary);
        }
        let symbols = Census::symbols([before, &now]);
        render(&before.resolve(&symbols), &now.resolve(&symbols))
    })
}

fn set_sampling(text: &str) -> Result<String, Error> {
    let refusal =
        || Error::new(format!("Incorrect sample value '{text}'. Expected a size such as 512k, or off."));
    let interval = parse_interval(text).ok_or_else(refusal)?;
    crate::set_sample_interval(interval)?;
    Ok(match interval {
        0 => "Sampling is off\n".to_owned(),
        _ => format!("Sampling one block in every {interval} bytes allocated from now on\n"),
    })
}

fn profile(action: Action, format: &str, scale: Scale, options: &Options<'_>) -> Result<String, Error> {
    let baseline = BASELINE.lock().clone().filter(|_| action == Action::ProfileDiff);
    if action == Action::ProfileDiff && baseline.is_none() {
        return Ok("No baseline for comparison\n".to_owned());
    }
    let take = || {
        let (now, own) = (Samples::take(), OwnCode::new(options.own()));
        baseline.as_ref().map_or_else(|| now.profile(&own), |baseline| now.since(&baseline.samples, &own))
    };
    let text = |profile: Profile| match sample_interval() {
        0 if profile.stacks.is_empty() => {
            "Sampling is off. Start it with sample=512k, or with NMT_SAMPLE=512k\n".to_owned()
        }
        _ => profile.to_text(scale),
    };
    let reply = match format {
        "text" => scratch::run(|| text(take())),
        "folded" => scratch::run(|| take().to_folded()),
        "flamegraph" => scratch::run(|| take().to_flame_graph()),
        #[cfg(feature = "json")]
        "json" => scratch::run(|| take().to_json()),
        #[cfg(feature = "pprof")]
        "pprof" => return save(options.filename(), || scratch::run(|| take().to_pprof())),
        _ => return Err(unavailable(action, format)),
    };
    // `jcmd` puts a line of its own before a reply, which would spoil a picture.
    if options.filename().is_some() { save(options.filename(), || reply.into_bytes()) } else { Ok(reply) }
}

fn save(filename: Option<&str>, profile: impl FnOnce() -> Vec<u8>) -> Result<String, Error> {
    let filename = filename.filter(|name| !name.is_empty());
    let filename = filename.ok_or_else(|| Error::new("this report needs filename=FILE"))?;
    let write = |path: std::path::PathBuf| {
        crate::os::replace_file(&path, &profile())
            .map(|()| format!("Profile written to {}\n", path.display()))
    };
    std::path::absolute(filename)
        .and_then(write)
        .map_err(|error| Error::new(format!("cannot write {filename}: {error}")))
}
