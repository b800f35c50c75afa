//! Sums some threads' calls into rows: one for each method, class or method name.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::grouping::Grouping;
use super::reader::{Method, MethodIndex};
use super::replay::ledger::Tally;
use super::replay::{Replay, Thread};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Times {
    #[serde(rename = "exclusive_us")]
    pub exclusive: u64,
    /// Time with any of the row's methods on the stack, counted once.
    #[serde(rename = "inclusive_us")]
    pub inclusive: u64,
    pub calls: u64,
    pub recursive_calls: u64,
}

pub struct Row<'a> {
    pub label: String,
    /// The row's method, or the first in the key of its class or name.
    pub leader: &'a Method,
    pub members: Vec<MethodIndex>,
    pub times: Times,
    /// The part of the exclusive time spent in calls that were not recursive.
    pub outermost_exclusive: u64,
}

/// The calls between one row and another.
#[derive(Clone, Copy)]
pub struct Link {
    pub rank: usize,
    /// The calls went into, or came out of, a recursive call in the row that holds this link.
    pub recursive: bool,
    pub tally: Tally,
}

/// One row's callers and callees, by time, with recursive links last.
#[derive(Clone, Default)]
pub struct Links {
    pub callers: Vec<Link>,
    pub callees: Vec<Link>,
}

pub struct Profile<'a> {
    pub replay: &'a Replay,
    pub threads: &'a [Thread],
    pub grouping: Grouping,
    pub total: u64,
    /// `(toplevel)`, then by inclusive time. A row's place here is its rank.
    pub rows: Vec<Row<'a>>,
    ranks: FxHashMap<MethodIndex, usize>,
}

impl<'a> Profile<'a> {
    /// The profile of the methods that `threads` ran.
    pub fn new(replay: &'a Replay, threads: &'a [Thread], grouping: Grouping) -> Self {
        Self::listing(replay, threads, grouping, [MethodIndex::TOPLEVEL])
    }

    /// Also has rows for the `listed` methods, whether or not they ran.
    pub fn listing(
        replay: &'a Replay,
        threads: &'a [Thread],
        grouping: Grouping,
        listed: impl IntoIterator<Item = MethodIndex>,
    ) -> Self {
        let mut rows = FxHashMap::default();
        let never_run = listed.into_iter().map(|method| (method, false, Tally::default(), 0));
        let calls = threads.iter().flat_map(|thread| thread.ledger.calls());
        let calls =
            calls.map(|(callee, tally, exclusive)| (callee.method, callee.recursive, tally, exclusive));
        for (method, recursive, tally, exclusive) in never_run.chain(calls) {
            let leader = replay.groups.leader(grouping, method);
            let row = rows.entry(leader).or_insert_with(|| Row::new(grouping, replay.key.method(leader)));
            row.add(method, recursive, tally, exclusive);
        }
        if grouping != Grouping::Method {
            // One method of a group may call another, so their inclusive times cannot be added up.
            rows.values_mut().for_each(|row| row.times.inclusive = 0);
            for (leader, time) in threads.iter().flat_map(|thread| thread.ledger.spans(grouping)) {
                rows.entry(leader).and_modify(|row| row.times.inclusive += time);
            }
        }

        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.sort_unstable_by(|(a_leader, a), (b_leader, b)| {
            let weight = |leader, row: &Row| Reverse((leader == MethodIndex::TOPLEVEL, row.times.inclusive));
            let by_weight = weight(*a_leader, a).cmp(&weight(*b_leader, b));
            by_weight
                .then_with(|| a.alphabetical(grouping).cmp(&b.alphabetical(grouping)))
                .then(a_leader.cmp(b_leader))
        });
        let mut ranks = FxHashMap::default();
        for (rank, (_, row)) in rows.iter_mut().enumerate() {
            row.members.sort_unstable();
            row.members.dedup();
            ranks.extend(row.members.iter().map(|&method| (method, rank)));
        }
        let total = threads.iter().map(|thread| thread.total).sum();
        Self { replay, threads, grouping, total, rows: rows.into_iter().map(|(_, row)| row).collect(), ranks }
    }

    /// The rank of the row that holds `method`, which these threads must have run.
    pub fn rank_of(&self, method: MethodIndex) -> usize {
        self.ranks[&method]
    }

    /// `ranks` in descending order of `measure`, with ties alphabetical.
    pub fn sorted(&self, ranks: impl IntoIterator<Item = usize>, measure: fn(&Times) -> u64) -> Vec<usize> {
        let mut ranks = Vec::from_iter(ranks);
        ranks.sort_by_key(|&rank| {
            (Reverse(measure(&self.rows[rank].times)), self.rows[rank].alphabetical(self.grouping))
        });
        ranks
    }

    /// The ranks here of the methods of a class or a name, by exclusive time.
    pub fn members_of(&self, group: &Row) -> Vec<usize> {
        self.sorted(group.members.iter().map(|&method| self.rank_of(method)), |times| times.exclusive)
    }

    /// Each row's links. Calls within one class or name are left out.
    pub fn links(&self) -> Vec<Links> {
        let mut links = vec![Links::default(); self.rows.len()];
        for (caller, callee, tally) in self.threads.iter().flat_map(|thread| thread.ledger.edges()) {
            let (from, to) = (self.rank_of(caller.method), self.rank_of(callee.method));
            if from != to || self.grouping == Grouping::Method {
                links[to].callers.push(Link { rank: from, recursive: callee.recursive, tally });
                links[from].callees.push(Link { rank: to, recursive: caller.recursive, tally });
            }
        }
        for list in links.iter_mut().flat_map(|links| [&mut links.callers, &mut links.callees]) {
            list.sort_unstable_by_key(|link| (link.rank, link.recursive));
            list.dedup_by(|next, kept| {
                let same = (next.rank, next.recursive) == (kept.rank, kept.recursive);
                if same {
                    kept.tally.add(next.tally);
                }
                same
            });
            list.sort_by(|a, b| {
                let name = |link: &Link| self.rows[link.rank].alphabetical(self.grouping);
                let weight = |link: &Link| (link.recursive, Reverse(link.tally.time));
                weight(a).cmp(&weight(b)).then_with(|| name(a).cmp(&name(b)))
            });
        }
        links
    }
}

impl<'a> Row<'a> {
    fn new(grouping: Grouping, leader: &'a Method) -> Self {
        let label = grouping.label(leader);
        Self { label, leader, members: Vec::new(), times: Times::default(), outermost_exclusive: 0 }
    }

    fn add(&mut self, method: MethodIndex, recursive: bool, tally: Tally, exclusive: u64) {
        if self.members.last() != Some(&method) {
            self.members.push(method);
        }
        self.times.exclusive += exclusive;
        if recursive {
            self.times.recursive_calls += tally.calls;
        } else {
            self.times.calls += if method == MethodIndex::TOPLEVEL { 0 } else { tally.calls };
            self.times.inclusive = self.times.inclusive.saturating_add(tally.time);
            self.outermost_exclusive += exclusive;
        }
    }

    fn alphabetical(&self, grouping: Grouping) -> (&str, &str, &str) {
        if grouping == Grouping::Method { self.leader.alphabetical() } else { (&self.label, "", "") }
    }
}

/// `part` as a percentage of `whole`, or 0 of nothing.
pub fn percent(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { 100.0 * part as f64 / whole as f64 }
}
