//! The versioned JSON documents. Every amount is in exact bytes.

use super::changes::{Change, Changes, SiteChange, blocks};
use crate::profile::Profile;
use crate::snapshot::{Footprint, Snapshot, TagUsage};
use crate::{Error, Tag};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};
use std::collections::HashMap;

/// Raised only when a field changes its meaning or goes away.
const VERSION: u32 = 1;
const SNAPSHOT: &str = "nmt-snapshot";
const PROFILE: &str = "nmt-profile";

#[derive(Serialize)]
struct Document<T> {
    format: String,
    version: u32,
    #[serde(flatten)]
    body: T,
}

/// One line of JSON: `body`'s fields after the name and version of the format.
pub(crate) fn document(format: &str, body: impl Serialize) -> String {
    let document = Document { format: format.to_owned(), version: VERSION, body };
    serde_json::to_string(&document).expect("plain data has a JSON form") + "\n"
}

/// A snapshot with its sums, which a reader can ignore.
#[derive(Serialize)]
struct Summed<'a> {
    total: Footprint,
    tags: Vec<Row<'a>>,
    #[serde(flatten)]
    rest: Snapshot,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    usage: &'a TagUsage,
    #[serde(flatten)]
    heading: Footprint,
}

pub(crate) fn tag_name<S: Serializer>(tag: &Option<Tag>, serializer: S) -> Result<S::Ok, S::Error> {
    tag.map(Tag::name).serialize(serializer)
}

impl Snapshot {
    /// This snapshot as one line of versioned JSON, with its newline.
    pub fn to_json(&self) -> String {
        let row = |usage| Row { usage, heading: self.heading(&usage.name, Some(usage)) };
        // These headings count stacks and overhead, and so need a row even with nothing of their own.
        let empty_rows =
            [Tag::THREAD, Tag::NMT].map(|tag| TagUsage { name: tag.name().into(), ..TagUsage::default() });
        let is_needed =
            |it: &&TagUsage| self.tag(&it.name).is_none() && self.footprint(&it.name).reserved > 0;
        let tags = self.tags.iter().chain(empty_rows.iter().filter(is_needed)).map(row).collect();
        let rest = Snapshot { tags: Vec::new(), ..self.clone() };
        document(SNAPSHOT, Summed { total: self.total(), tags, rest })
    }

    /// Reads what [`Snapshot::to_json`] of this or an earlier release wrote.
    pub fn from_json(text: &str) -> Result<Snapshot, Error> {
        let mut snapshot: Snapshot = read(text, SNAPSHOT, "tags")?;
        snapshot.tags.retain(TagUsage::is_used);
        Ok(snapshot)
    }

    /// What changed since `baseline`, as one line of versioned JSON.
    pub fn diff_json(&self, baseline: &Snapshot) -> String {
        let both = |figure: &dyn Fn(&Snapshot) -> u64| change(figure(baseline), figure(self));
        let mut names: Vec<&str> = blocks(baseline, self).iter().map(|block| block.name).collect();
        names.push(Tag::THREAD_STACK.name());
        let tags = names.into_iter().filter_map(|name| {
            let rows = [baseline.tag(name), self.tag(name)];
            let [old, new] = rows.map(|row| row.cloned().unwrap_or_default());
            rows.iter().any(Option::is_some).then(|| {
                json!({
                    "name": name,
                    "malloc": {"bytes": change(old.malloc.bytes, new.malloc.bytes), "count": change(old.malloc.count, new.malloc.count)},
                    "arena": {"bytes": change(old.arena.bytes, new.arena.bytes), "count": change(old.arena.count, new.arena.count)},
                    "mmap": {"reserved": change(old.mmap.reserved, new.mmap.reserved), "committed": change(old.mmap.committed, new.mmap.committed)},
                })
            })
        });
        let changes = Changes::between(baseline, self);
        let body = json!({
            "total": {"reserved": both(&|it| it.total().reserved), "committed": both(&|it| it.total().committed)},
            "overhead": both(&|it| it.overhead),
            "threads": both(&|it| it.threads),
            "instance_classes": both(&|it| it.instance_classes),
            "array_classes": both(&|it| it.array_classes),
            "tags": tags.collect::<Value>(),
            "malloc_sites": sites(&changes.malloc_sites, ["bytes", "count"]),
            "mapping_sites": sites(&changes.mapping_sites, ["reserved", "committed"]),
        });
        document("nmt-diff", body)
    }
}

impl Profile {
    /// This profile as one line of versioned JSON, with its newline.
    pub fn to_json(&self) -> String {
        document(PROFILE, self)
    }

    /// Reads what [`Profile::to_json`] of this or an earlier release wrote.
    pub fn from_json(text: &str) -> Result<Profile, Error> {
        let profile: Profile = read(text, PROFILE, "stacks")?;
        let mut positions = profile.stacks.iter().flat_map(|stack| stack.frames.iter().chain(&stack.site));
        match positions.find(|position| **position >= profile.frames.len()) {
            Some(position) => {
                Err(Error::new(format!("not a native memory profile: it has no frame {position}")))
            }
            None => Ok(profile),
        }
    }
}

/// Reads a document of the `expected` format, which must have the `required` field.
fn read<T: DeserializeOwned>(text: &str, expected: &str, required: &str) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Heading {
        format: String,
        version: u32,
    }
    let noun = expected.trim_start_matches("nmt-");
    let refuse = |cause: String| Error::new(format!("not a native memory {noun}: {cause}"));
    let damaged = |error: serde_json::Error| refuse(error.to_string());
    let text = text.trim_start_matches('\u{feff}');
    let Heading { format, version } = serde_json::from_str(text).map_err(damaged)?;
    if format != expected {
        Err(refuse(format!("its format is {format:?}, not {expected:?}")))
    } else if version > VERSION {
        Err(Error::new(format!("the {noun} has version {version}, and this release reads up to {VERSION}")))
    } else if !serde_json::from_str::<HashMap<String, IgnoredAny>>(text)
        .map_err(damaged)?
        .contains_key(required)
    {
        Err(refuse(format!("missing field `{required}`")))
    } else {
        serde_json::from_str(text).map_err(damaged)
    }
}

fn change(before: u64, now: u64) -> Value {
    let delta = Change { before, now }.delta().clamp(i64::MIN.into(), i64::MAX.into()) as i64;
    json!({"baseline": before, "now": now, "delta": delta})
}

fn sites(sites: &[SiteChange<'_>], [first, second]: [&str; 2]) -> Value {
    let site = |site: &SiteChange<'_>| {
        let [one, two] = site.figures.map(|figure| change(figure.before, figure.now));
        json!({"tag": site.tag, "stack": site.stack, first: one, second: two})
    };
    sites.iter().map(site).collect()
}
