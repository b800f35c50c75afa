//! What `JFR.start` and `-XX:StartFlightRecording` can be told.

use std::time::Duration;

use crate::serviceability::recording::arguments::Arguments;
use crate::serviceability::recording::destination::Destination;
use crate::serviceability::recording::jfr::{Selection, Type};

pub(super) const WITH_PATHS: &str = "path-to-gc-roots";
const DEFAULT_MAX_SIZE: u64 = 250 << 20;

#[derive(Clone)]
pub(super) struct Settings {
    pub name: Option<String>,
    /// Always known if there is a duration or a dump on exit.
    pub destination: Option<Destination>,
    pub dump_on_exit: bool,
    pub delay: Option<Duration>,
    pub duration: Option<Duration>,
    pub max_age: Option<Duration>,
    pub max_size: Option<u64>,
    pub selection: Selection,
    /// Whether old objects come with their paths, which takes a walk of the heap.
    pub with_paths: bool,
}

impl Settings {
    pub(super) fn read(mut arguments: Arguments) -> Result<Settings, String> {
        let name = arguments.text("name");
        if name.as_ref().is_some_and(|name| name.parse::<u64>().is_ok()) {
            return Err("a recording's name cannot be a number".into());
        }
        let filename = arguments.text("filename");
        let dump_on_exit = arguments.flag("dumponexit")?.unwrap_or(filename.is_some());
        let [delay, duration, max_age] = ["delay", "duration", "maxage"].map(|name| arguments.duration(name));
        let (delay, duration, max_age) = (delay?, duration?, max_age?);
        let is_endless = duration.is_none() && max_age.is_none();
        let max_size = arguments.size("maxsize")?.or(is_endless.then_some(DEFAULT_MAX_SIZE));
        // Memory is bounded either way, so this has nothing to choose.
        arguments.flag("disk")?;
        let with_paths = arguments.flag(WITH_PATHS)?.unwrap_or(false);
        let selection = selection(&mut arguments)?;
        arguments.finish(
            "name, filename, dumponexit, delay, duration, maxage, maxsize, disk, settings, path-to-gc-roots, or \
             EVENT#enabled for an event that this VM has",
        )?;
        let filename = filename.or((dump_on_exit || duration.is_some()).then(|| ".".into()));
        Ok(Settings {
            name,
            destination: filename.as_deref().map(destination).transpose()?,
            dump_on_exit,
            delay,
            duration,
            max_age,
            max_size: max_size.filter(|&size| size > 0),
            selection,
            with_paths,
        })
    }
}

pub(super) fn destination(name: &str) -> Result<Destination, String> {
    Destination::new(name, "jfr")
}

fn selection(arguments: &mut Arguments) -> Result<Selection, String> {
    let mut selection = match arguments.text("settings").as_deref().map(|name| name.trim_end_matches(".jfc"))
    {
        None | Some("default" | "profile") => Selection::ALL,
        Some("none") => Selection::NONE,
        Some(other) => return Err(format!("settings takes default, profile or none, not '{other}'")),
    };
    for (ty, name) in Type::events() {
        if let Some(is_enabled) = arguments.flag(&format!("{name}#enabled"))? {
            selection.set(ty, is_enabled);
        }
    }
    Ok(selection)
}
