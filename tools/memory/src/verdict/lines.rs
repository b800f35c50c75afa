//! The account of growth that has a line or a field to its name.

use super::draft::Draft;
use super::finding::Cause;
use super::leads::{at_line, lists, stake, walks};
use super::series::{Lead, Rising};
use crate::history::around;
use crate::report::origins::{Holder, Resource, Retention, Side, Site};
use crate::report::sum;
use crate::terminal::{duration, size};

const RETENTION: &str = "vm jcmd PID GC.retention";

/// A line, what it has gained, and the way to it that has gained most.
struct Gain<'a> {
    site: &'a Site,
    amount: u64,
}

/// The lines that have gained a good part of the whole, the user's own first and then the largest.
fn gains<'a>(before: &[Site], now: &'a [Site], seconds: f64) -> Vec<Gain<'a>> {
    let own_gain = |site: &Site| {
        site.amount
            .saturating_sub(sum(before.iter().filter(|it| it.frames == site.frames).map(|it| it.amount)))
    };
    // A site with no sample from those seconds has gained only by the chance of sampling.
    let mut sites = Vec::from_iter(now.iter().filter(|site| site.age_seconds <= seconds));
    sites.sort_by_key(|site| (site.line(), std::cmp::Reverse(own_gain(site))));
    sites.dedup_by_key(|site| site.line());
    let gain = |site: &'a Site| Gain {
        site,
        amount: at_line(now, site.line()).saturating_sub(at_line(before, site.line())),
    };
    let mut gains = Vec::from_iter(sites.into_iter().map(gain));
    let total = sum(gains.iter().map(|gain| gain.amount));
    gains.retain(|gain| gain.amount > total / 10);
    gains.sort_by_key(|gain| (!gain.site.is_users(), std::cmp::Reverse(gain.amount)));
    gains
}

impl Lead {
    /// What grows, in a few words.
    pub fn title(&self) -> String {
        match self {
            Lead::Opened { kind, line } => format!("{} from {line}", words(*kind).0.to_lowercase()),
            Lead::Held { holder: Some(holder), .. } => format!("what {holder} holds"),
            Lead::Held { holder: None, .. } => "what many small holders hold".into(),
            Lead::Pool { site, .. } => format!("the pool of {site}"),
        }
    }
}

/// What they are called, what is wrong, and what to do.
fn words(kind: Resource) -> (&'static str, &'static str, &'static str) {
    const STARTED: &str = "started and do not end";
    const OPENED: &str = "opened and not closed";
    const CLOSE: &str = "Close each one on every path, as try-with-resources does.";
    match kind {
        Resource::Thread => {
            ("Threads", STARTED, "Let them end: shut each executor down, or share one bounded pool.")
        }
        Resource::VirtualThread => {
            ("Virtual threads", STARTED, "Let them end: give what they wait for a timeout.")
        }
        Resource::File | Resource::Unknown => ("Files", OPENED, CLOSE),
        Resource::Socket => ("Sockets", OPENED, CLOSE),
        Resource::Mapping => (
            "File mappings",
            "made and not unmapped",
            "Map each file once, or drop the buffers. A dropped one is unmapped only by a collection.",
        ),
        Resource::Block => {
            ("Native blocks", "allocated and not freed", "Call Unsafe.freeMemory on every path.")
        }
        Resource::Zlib => (
            "Zlib streams",
            "opened and not ended",
            "Call end() on each Deflater or Inflater, or close the zlib stream that owns it.",
        ),
    }
}

/// Ends a sentence that gives a figure.
fn basis(is_estimated: bool) -> &'static str {
    if is_estimated { ", by an estimate from samples" } else { "" }
}

impl Draft<'_> {
    pub fn lead(&mut self, lead: &Lead, rising: &Rising) {
        match lead {
            Lead::Opened { kind, line } => self.opened(*kind, line, rising),
            Lead::Held { side, holder, .. } => self.held(*side, holder.as_deref(), rising),
            Lead::Pool { site, .. } => self.pool(site, rising),
        }
    }

    /// Says what garbage the walks of the heap have found, if there were any, and what they cost the program.
    pub fn cite_walks(&mut self) {
        let look = self.run.last().look.as_deref();
        let dead = look.and_then(|look| {
            let live = [
                look.retention.as_ref()?.reachable.on(Side::Native),
                look.resources.as_ref()?.amount(Resource::Block),
            ];
            look.malloc.as_ref()?.direct?.checked_sub(sum(live))
        });
        let is_healthy = matches!(self.verdict.cause, Cause::None | Cause::HeapFirstTouch);
        if let Some(dead) = dead.filter(|&dead| is_healthy && dead >= 4 << 20) {
            self.cite(format!(
                "Direct buffers of {} are garbage, which a later collection frees.",
                size(dead)
            ));
        }
        let pauses = self.run.timed(|point| Some(point.look.as_ref()?.retention.as_ref()?.pause_seconds));
        if let Some(longest) = pauses.iter().map(|&(_, pause)| pause).reduce(f64::max) {
            self.cite(format!(
                "The VM stood still {} times to walk its heap, for at most {:.0} ms.",
                pauses.len(),
                (longest * 1000.0).ceil()
            ));
        }
    }

    fn blame(&mut self, site: &Site) {
        (self.verdict.line, self.verdict.frames) = (Some(site.line().to_owned()), site.frames.clone());
    }

    fn opened(&mut self, kind: Resource, line: &str, rising: &Rising) {
        let ((name, fault, advice), (each, _)) = (words(kind), stake(kind));
        let lists = lists(self.run);
        let [before, now] =
            around(&lists, rising.since).map_or([&[][..]; 2], |ends| ends.map(|(_, list)| list.sites(kind)));
        let now = Vec::from_iter(now.iter().filter(|site| site.line() == line).cloned());
        let (rate, [from, to]) = if kind == Resource::Block {
            (format!("by {}", self.run.rate(rising.rate)), [rising.from, rising.to].map(size))
        } else {
            self.verdict.bytes_per_second = None;
            let counts = [rising.from, rising.to].map(|bytes| (bytes / each).to_string());
            (format!("{:.1} a second", rising.rate / each as f64), counts)
        };
        self.verdict.text = format!("{name} are {fault}, {rate}, at {line}.");
        let basis = basis(now.iter().any(|site| site.estimated));
        self.cite(format!("Those from that line went from {from} to {to}{basis}."));
        self.advise(&format!("{advice} This lists them all by line:"), "vm jcmd PID VM.resources");

        let Some(site) = gains(before, &now, f64::MAX).first().map(|gain| gain.site).or(now.first()) else {
            return;
        };
        self.blame(site);
        if site.what.contains("pool") {
            self.verdict.text += " A library allocates them, in large pieces. If that site is a pool's, the line only happened to grow it.";
            self.advise(
                "Look for a slice that is not released on some path, or turn on the pool's own leak detection. This shows what the program holds:",
                RETENTION,
            );
        } else if !site.is_users() {
            self.cite("No line of yours is on that stack, so look at the code of yours that gets them.");
        }
        if matches!(kind, Resource::Thread | Resource::VirtualThread) {
            self.standing(rising, rising.to.saturating_sub(rising.from) / each, site.is_users());
        }
    }

    /// Says where the `count` new threads are, and blames that line if the one that started them is not the user's.
    fn standing(&mut self, rising: &Rising, count: u64, is_started_by_user: bool) {
        let walks = walks(self.run);
        let Some([(_, before), (_, now)]) = around(&walks, rising.since) else { return };
        match gains(&before.threads, &now.threads, f64::MAX).first().filter(|gain| gain.amount >= count / 2) {
            Some(Gain { site, .. }) => {
                self.verdict.text += &format!(" They wait at {}.", site.line());
                if !is_started_by_user {
                    self.blame(site);
                }
            }
            None => self.cite("A bounded pool that is still filling looks the same, but stops."),
        }
    }

    fn held(&mut self, side: Side, name: Option<&str>, rising: &Rising) {
        let (rate, walks) = (self.run.rate(rising.rate), walks(self.run));
        let (what, advice) = match side {
            Side::Heap => {
                ("Live objects in the Java heap", "Remove what is no longer needed, or bound what holds it.")
            }
            Side::Native => {
                ("Direct buffers", "Drop or free the buffers; -XX:MaxDirectMemorySize caps them.")
            }
        };
        let ends = around(&walks, rising.since);
        let seconds = ends.map_or(0.0, |[(start, _), (end, _)]| end - start + 1.0);
        let ends = ends.map(|ends| ends.map(|(_, walk)| walk));
        let holders = |walk: &Retention| {
            Vec::from_iter(name.into_iter().flat_map(|name| walk.holders_named(name)).cloned())
        };
        let [before, now] = ends.map(|ends| ends.map(holders)).unwrap_or_default();
        let sites =
            |holders: &[Holder]| Vec::from_iter(holders.iter().flat_map(|it| it.sites(side)).cloned());
        let (earlier_sites, sites) = (sites(&before), sites(&now));
        let (gains, holder) = (gains(&earlier_sites, &sites, seconds), now.first());

        let at = gains.first().map(|gain| format!(", allocated at {}", gain.site.line()));
        let by = holder.map(|holder| format!(" They are held by {}.", holder.name));
        self.verdict.text =
            format!("{what} grow, by {rate}{}.{}", at.unwrap_or_default(), by.unwrap_or_default());
        let counter = if side == Side::Native { "The VM counts them. " } else { "" };
        self.cite(format!("{counter}Reachable ones went from {} to {}.", size(rising.from), size(rising.to)));
        if let Some(holder) = holder {
            self.verdict.holder = Some(holder.name.clone());
            let steps = holder
                .path_to_growth(side)
                .iter()
                .map(|it| format!("{}: {} {}", it.link, it.objects, it.class));
            self.verdict.path = steps.collect();
            if let Some(retained) = holder.retained.map(|it| it.on(side)).filter(|&it| it < rising.to / 2) {
                self.cite(format!("It alone retains {}: something else holds the rest too.", size(retained)));
            }
        }
        for Gain { site, amount } in gains.iter().take(3) {
            let basis = basis(site.estimated);
            let what = if side == Side::Heap { format!(", mostly {},", site.what) } else { String::new() };
            self.cite(format!("{} more{what} come from {}{basis}.", size(*amount), site.line()));
        }
        match (gains.first(), sites.first()) {
            (Some(gain), _) => self.blame(gain.site),
            (None, Some(site)) => self.cite(format!(
                "No sample has fallen on the new ones yet. Of the earlier ones, most come from {}.",
                site.line()
            )),
            (None, None) => self.cite("No sample has fallen on them yet. A longer watch names their line."),
        }
        self.advise(&format!("{advice} This shows the largest holders, and pauses the program:"), RETENTION);
    }

    fn pool(&mut self, site: &str, rising: &Rising) {
        let walks = walks(self.run);
        let pools = Vec::from_iter(walks.iter().filter_map(|&(time, walk)| Some((time, walk.pool(site)?))));
        let (Some(&(start, before)), Some(&(end, now))) = (pools.first(), pools.last()) else { return };
        let gains = gains(&before.takers, &now.takers, f64::MAX);
        let kind = if now.native { "direct buffers" } else { "arrays" };
        self.verdict.bytes_per_second = (now.bytes > before.bytes).then_some(rising.rate as u64);
        self.verdict.holder = now.slices.as_ref().map(|slices| slices.holder.clone());
        let by = now
            .slices
            .as_ref()
            .map(|slices| format!(" Its slices are held by {}.", slices.holder))
            .unwrap_or_default();
        self.cite(format!(
            "The pool went from {} to {} in {}.",
            size(before.bytes),
            size(now.bytes),
            duration(end - start)
        ));
        self.cite(format!("Its blocks' site, {site}, is the pool's. The line that happens to grow a pool is not the one that leaks."));
        if let Some(slices) = &now.slices {
            self.cite(format!("{} slices are reachable, each a {}.", slices.count, slices.class));
        }
        for Gain { site, amount } in gains.iter().take(3) {
            let basis = basis(site.estimated);
            self.cite(format!("{amount} more slices were {} at {}{basis}.", site.what, site.line()));
        }
        if let Some(Gain { site, .. }) = gains.first() {
            let how = if site.what.starts_with("received") { "handed by a library to" } else { "taken at" };
            self.verdict.text =
                format!("Slices of a pool of {kind} are {how} {} and not given back.{by}", site.line());
            self.blame(site);
            let whose = if site.is_users() {
                ""
            } else {
                " A library takes them, so look at the code that it hands them to."
            };
            self.advise(
                &format!(
                    "Release each slice on every path.{whose} This shows the pool, and pauses the program:"
                ),
                RETENTION,
            );
        } else {
            self.verdict.text = format!(
                "A pool of {kind} grows. The line that takes its slices and does not give them back is not known.{by}"
            );
            self.advise(
                "Look for a slice that is not released on some path, or turn on the pool's own leak detection. This shows what holds the pool and its slices:",
                RETENTION,
            );
        }
    }
}
