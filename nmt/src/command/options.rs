//! The words of `VM.native_memory`, and HotSpot's rules for them.

use crate::{Error, Level, Scale};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Summary,
    Detail,
    Baseline,
    SummaryDiff,
    DetailDiff,
    Statistics,
    Resident,
    Profile,
    ProfileDiff,
    /// Asked for by the setting `sample=`.
    Sample,
}

const ACTIONS: [(&str, Action, &str); 9] = [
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
    ("profile", Action::Profile, "live memory by whole call stack, estimated from samples."),
    ("profile.diff", Action::ProfileDiff, "the same, as changes since the baseline."),
];

const SETTINGS: [(&str, &str, &str); 5] = [
    ("scale", "the unit of amounts in text: 1, KB, MB or GB.", "KB"),
    (
        "format",
        "text or json; prometheus for summary; folded or pprof for detail and profile; flamegraph for profile.",
        "text",
    ),
    ("filename", "the file to write a profile to; format=pprof needs one.", "no default value"),
    ("sample", "sample one block in every so many bytes, such as 512k; or off.", "no default value"),
    ("own", "texts that mark a profile's frame as the program's own, or with - as not.", "no default value"),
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

#[derive(Default)]
pub(super) struct Options<'a> {
    /// Each of `ACTIONS`, if it was named.
    actions: [Option<bool>; ACTIONS.len()],
    /// Each of `SETTINGS`, if it was named.
    settings: [Option<&'a str>; SETTINGS.len()],
}

impl<'a> Options<'a> {
    pub fn parse(words: &'a str) -> Result<Options<'a>, Error> {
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

    pub fn filename(&self) -> Option<&'a str> {
        self.setting("filename")
    }

    pub fn sample(&self) -> Option<&'a str> {
        self.setting("sample")
    }

    pub fn own(&self) -> Option<&'a str> {
        self.setting("own")
    }

    pub fn format(&self) -> &'a str {
        self.setting("format").unwrap_or("text")
    }

    fn setting(&self, key: &str) -> Option<&'a str> {
        self.settings[SETTINGS.iter().position(|(name, ..)| *name == key)?]
    }

    /// What to do, or HotSpot's reason for doing nothing, in its order of checking.
    pub fn plan(&self) -> Result<(Action, Scale), String> {
        let level = crate::level();
        if level < Level::Summary {
            return Err("Native memory tracking is not enabled".into());
        }
        let scale =
            self.setting("scale").map_or(Ok(Scale::KB), str::parse).map_err(|error| error.to_string())?;
        let mut chosen = ACTIONS
            .iter()
            .zip(self.actions)
            .filter(|(_, on)| *on == Some(true))
            .map(|((_, action, _), _)| *action);
        let action = match (chosen.next(), chosen.next()) {
            (None, _) if self.sample().is_some() => Action::Sample,
            _ if self.sample().is_some() => return Err("sample= is a command of its own".into()),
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
