//! A choice put into words: the finding, its evidence, the time left and the next step.

use super::choice::Choice;
use super::draft::{Draft, Ends};
use super::finding::{Cause, Verdict};
use super::leads::walks;
use super::native::is_shared_memory;
use super::series::{Basis, Lead, Rising, Suspect};
use crate::history::Run;
use crate::report::look::{Look, part};
use crate::report::origins::Side;
use crate::terminal::{duration, size};

pub fn verdict(run: &Run, choice: &Choice) -> Verdict {
    let mut draft = Draft::new(run);
    match choice {
        Choice::TooShort => draft.too_short(),
        Choice::Nothing(largest) => draft.nothing(largest.as_ref()),
        Choice::Uneven(suspect, rise) => {
            let name = match suspect {
                Suspect::LiveHeap(_) => "Live data in the Java heap".to_owned(),
                _ => title(suspect),
            };
            draft.say(
                Cause::Unknown,
                format!("{name} has risen by {}, but too unevenly to tell a leak from a burst.", size(*rise)),
            );
            draft.watch_longer("Watch for longer:");
        }
        Choice::Rising(rising, others) => draft.rising(rising, others),
    }
    draft.cite_walks();
    draft.verdict
}

fn title(suspect: &Suspect) -> String {
    match suspect {
        Suspect::Lead(lead) => format!("{}: {}", suspect.name(), lead.title()),
        _ => suspect.name().to_owned(),
    }
}

impl Draft<'_> {
    fn too_short(&mut self) {
        let last = self.run.last();
        match (last.look.as_ref().and_then(|look| look.parts.first()), last.largest_change(self.run.names)) {
            (Some(part), _) => self.say(Cause::Unknown, format!("One look cannot tell what grows. The largest part is {}, at {}.", part.name, size(part.resident))),
            (None, Some((tag, change))) => self.say(Cause::Unknown, format!("Since the baseline, {tag} has grown most, by {}. It takes three reports to tell steady growth.", size(change))),
            (None, None) => self.say(Cause::Unknown, "It takes at least three samples to tell steady growth.".to_owned()),
        }
        self.advise("Watch it for a while:", "vm nmt explain PID -d 20s");
    }

    fn nothing(&mut self, largest: Option<&(Suspect, u64)>) {
        self.say(Cause::None, "Nothing grows steadily.".to_owned());
        self.cite_rss(self.run.times[0]);
        if let Some((suspect, rise)) = largest {
            self.cite(format!(
                "{} rose by {}, but that has stopped, is slowing, or is too little to tell from a warm-up.",
                title(suspect),
                size(*rise)
            ));
        }
        self.watch_longer("A slower leak takes a longer recording:");
    }

    fn rising(&mut self, rising: &Rising, others: &[Rising]) {
        let run = self.run;
        let blank = Look::default();
        let [first, last] =
            run.looks_around(rising.since).map_or([&blank; 2], |ends| ends.map(|(_, look)| look));
        let ends = Ends { first, last };
        let rate = run.rate(rising.rate);
        self.verdict.cause = rising.suspect.cause(last);
        self.verdict.subject = Some(rising.suspect.name().to_owned());
        self.verdict.bytes_per_second = run.is_timed().then_some(rising.rate as u64);
        self.cite_rss(rising.since);
        let span = format!("from {} to {}", size(rising.from), size(rising.to));
        match &rising.suspect {
            Suspect::LiveHeap(_) | Suspect::OutsideTracker | Suspect::Lead(_) => {}
            Suspect::Direct | Suspect::Untracked => {
                self.cite(format!("Such blocks, resident or not, went {span}."))
            }
            suspect => self.cite(format!("{} went {span}.", suspect.name())),
        }
        match &rising.suspect {
            Suspect::LiveHeap(basis) => self.live_heap(&rate, &span, *basis),
            Suspect::Lead(lead) => self.lead(lead, rising),
            Suspect::HeapPages => self.heap_pages(&rate, rising.since, ends),
            Suspect::Direct => self.direct(&rate, rising, ends),
            Suspect::Stacks => self.stacks(&rate, ends),
            Suspect::Metaspace => self.metaspace(&rate, ends),
            Suspect::Code => {
                self.verdict.text = format!("Compiled code grows, by {rate}.");
                self.advise("It stops at -XX:ReservedCodeCacheSize, unless classes are generated without end. See how full it is:", "vm jcmd PID Compiler.codecache");
            }
            Suspect::Tag(name) => self.tag(&rate, name, rising),
            Suspect::Untracked => self.untracked(&rate, rising, ends),
            Suspect::Retained => self.retained(&rate, ends),
            Suspect::Files => self.files(&rate, ends),
            Suspect::Anonymous => self.anonymous(&rate, ends),
            Suspect::Unread => {
                self.verdict.text = format!(
                    "Malloc's pool grows, by {rate}, but its blocks could not be read to tell a leak from freed memory."
                );
                self.ask_for_rights();
            }
            Suspect::OutsideTracker => {
                self.verdict.text = format!(
                    "RSS grows outside what the tracker counts, by {rate}: either committed pages are touched for the first time, or the memory is not tracked."
                );
                self.advise(
                    "These samples do not divide the RSS. A look at the live process does:",
                    "vm nmt explain PID -d 20s",
                );
            }
        }
        let late = rising.since - run.times[0];
        if late > (run.times[run.times.len() - 1] - run.times[0]) / 10.0
            && !matches!(
                rising.suspect,
                Suspect::LiveHeap(Basis::Collections | Basis::Promotion | Basis::Both)
            )
        {
            self.verdict.text += &format!(" It began {} after the first sample.", run.span(late));
            self.verdict.since_ms = run.is_timed().then_some((rising.since * 1000.0) as i64);
        }
        let is_news = |it: &&Rising| match &it.suspect {
            Suspect::Lead(_) => it.suspect != rising.suspect,
            // The walks have told what lives in those pages.
            Suspect::HeapPages if !walks(run).is_empty() => false,
            other => it.rate >= rising.rate / 100.0 && other.name() != rising.suspect.name(),
        };
        let describe = |it: &Rising| match &it.suspect {
            Suspect::Lead(lead @ Lead::Held { .. }) => format!("{} ({})", lead.title(), run.rate(it.rate)),
            Suspect::Lead(lead) => lead.title(),
            other => format!("{} ({})", other.name(), run.rate(it.rate)),
        };
        let mut others = Vec::from_iter(others.iter().filter(is_news).take(4).map(describe));
        others.dedup();
        if !others.is_empty() {
            self.cite(format!("Also rising: {}.", others.join(", ")));
        }
        self.time_left(rising, last);
    }

    fn time_left(&mut self, rising: &Rising, last: &Look) {
        let outer = match last.room.cgroup.and_then(|cgroup| cgroup.headroom().zip(cgroup.limit)) {
            Some((headroom, limit)) => {
                Some((headroom, format!("the cgroup's limit of {} is reached", size(limit))))
            }
            None => last.room.available.map(|bytes| (bytes, "the machine's memory is used up".to_owned())),
        };
        let heap_max = last.heap.map_or(0, |heap| heap.max);
        let limit = match rising.suspect {
            _ if !rising.suspect.is_measured() => None,
            // The kernel drops a file's pages before it kills.
            Suspect::Files if !last.files.first().is_some_and(|(name, _)| is_shared_memory(name)) => None,
            Suspect::HeapPages => outer.filter(|&(room, _)| room < heap_max.saturating_sub(rising.to)),
            Suspect::LiveHeap(_) | Suspect::Lead(Lead::Held { side: Side::Heap, .. }) => {
                let live =
                    walks(self.run).last().map_or(rising.to, |(_, walk)| walk.reachable.on(Side::Heap));
                let heap = (
                    heap_max.saturating_sub(live),
                    format!("the heap's maximum of {} is reached", size(heap_max)),
                );
                let untouched = heap_max.saturating_sub(last.part(part::HEAP));
                outer.filter(|&(room, _)| room < untouched.min(heap.0)).or(Some(heap))
            }
            _ => outer,
        };
        if let Some((room, event)) = limit {
            let seconds = room as f64 / rising.rate;
            self.cite(format!("At this rate {event} in {}.", duration(seconds)));
            self.verdict.seconds_to_limit = Some(seconds as u64);
        }
    }
}
