//! The sums over one thread's finished calls.
//!
//! Sums are kept in *accounts*, one for each method that the thread has run. With many methods and
//! threads they outgrow the processor's cache, so calls are posted in batches: a tight loop waits
//! for many cache misses at once, where the replay would wait for each in turn.

use rustc_hash::FxHashMap;

use super::account::AccountId;
use super::call_tree::CallTree;
use super::spans::Spans;
use crate::grouping::Grouping;
use crate::reader::MethodIndex;

const BATCH: usize = 256;

/// What a replay keeps. Each level includes those before it, and costs more time and memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Methods,
    /// The inclusive time of classes and names.
    Groups,
    Callers,
    Paths,
}

/// The sums over some calls.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub calls: u64,
    pub time: u64,
}

impl Tally {
    /// Saturates, since recursive calls overlap and their sum has no useful bound.
    #[inline]
    pub fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.time = self.time.saturating_add(other.time);
    }
}

/// A method on the stack. It is recursive if the same method is also further down.
#[derive(Clone, Copy)]
pub struct Activation {
    pub method: MethodIndex,
    pub recursive: bool,
}

/// An account, and in the low bit whether an activation of it is recursive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site(u32);

impl Site {
    pub fn new(account: AccountId, recursive: bool) -> Self {
        Self(account.0 << 1 | u32::from(recursive))
    }

    pub fn account(self) -> AccountId {
        AccountId(self.0 >> 1)
    }
}

pub struct Call {
    /// `(toplevel)` has no caller, and is given as its own.
    pub caller: Site,
    pub callee: Site,
    pub inclusive: u64,
    pub exclusive: u64,
}

pub struct Ledger {
    /// For each account, its method and whether all its calls turned out to be recursive.
    accounts: Vec<Activation>,
    /// For each site, its calls and their exclusive time.
    sums: Vec<(Tally, u64)>,
    edges: Option<FxHashMap<(Site, Site), Tally>>,
    unposted: Vec<Call>,
    pub(super) spans: Option<Spans>,
    pub(super) tree: Option<CallTree>,
}

impl Ledger {
    pub fn new(detail: Detail) -> Self {
        Self {
            accounts: Vec::new(),
            sums: Vec::new(),
            edges: (detail >= Detail::Callers).then(FxHashMap::default),
            unposted: Vec::new(),
            spans: (detail >= Detail::Groups).then(Spans::default),
            tree: (detail >= Detail::Paths).then(CallTree::new),
        }
    }

    pub fn add_account(&mut self, method: MethodIndex) -> AccountId {
        self.accounts.push(Activation { method, recursive: false });
        self.sums.extend([(Tally::default(), 0); 2]);
        AccountId(self.accounts.len() as u32 - 1)
    }

    pub fn method(&self, account: AccountId) -> MethodIndex {
        self.accounts[account.index()].method
    }

    pub fn rename(&mut self, account: AccountId, method: MethodIndex) {
        self.accounts[account.index()].method = method;
    }

    pub fn mark_recursive(&mut self, account: AccountId) {
        self.accounts[account.index()].recursive = true;
    }

    #[inline(always)]
    pub fn add(&mut self, call: Call) {
        self.unposted.push(call);
        if self.unposted.len() == BATCH {
            self.post();
        }
    }

    /// Must follow the last [`Self::add`].
    #[inline(never)]
    pub fn post(&mut self) {
        for call in &self.unposted {
            let (tally, exclusive) = &mut self.sums[call.callee.0 as usize];
            tally.add(Tally { calls: 1, time: call.inclusive });
            *exclusive += call.exclusive;
        }
        if let Some(edges) = &mut self.edges {
            for call in &self.unposted {
                let tally = Tally { calls: 1, time: call.inclusive };
                edges.entry((call.caller, call.callee)).or_default().add(tally);
            }
        }
        self.unposted.clear();
    }

    /// Calls with their inclusive time, and their exclusive time. A method may come more than once.
    pub fn calls(&self) -> impl Iterator<Item = (Activation, Tally, u64)> {
        let used = (0..).map(Site).zip(&self.sums).filter(|(_, (tally, _))| tally.calls > 0);
        used.map(|(site, &(tally, exclusive))| (self.activation(site), tally, exclusive))
    }

    /// The inclusive time of each class or name, by its leader. Needs [`Detail::Groups`].
    pub fn spans(&self, grouping: Grouping) -> impl Iterator<Item = (MethodIndex, u64)> {
        self.spans.as_ref().expect("the trace was replayed with groups").times(grouping)
    }

    /// Caller, callee, and the calls between them. Needs [`Detail::Callers`].
    pub fn edges(&self) -> impl Iterator<Item = (Activation, Activation, Tally)> {
        let edges = self.edges.as_ref().expect("the trace was replayed with callers").iter();
        edges
            .map(|(&(caller, callee), &tally)| (self.activation(caller), self.activation(callee), tally))
            .filter(|(_, callee, _)| callee.method != MethodIndex::TOPLEVEL)
    }

    /// Needs [`Detail::Paths`].
    pub fn tree(&self) -> &CallTree {
        self.tree.as_ref().expect("the trace was replayed with paths")
    }

    fn activation(&self, site: Site) -> Activation {
        let Activation { method, recursive } = self.accounts[site.account().index()];
        Activation { method, recursive: recursive || site.0 & 1 == 1 }
    }
}
