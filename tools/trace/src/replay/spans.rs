//! How long one thread had any method of each class, and of each name, on its stack.

use rustc_hash::FxHashMap;

use super::account::AccountId;
use crate::grouping::{Grouping, Groups};
use crate::reader::MethodIndex;

#[derive(Default)]
struct Span {
    open_frames: u32,
    time: u64,
}

#[derive(Default)]
pub struct Spans {
    spans: Vec<Span>,
    by_leader: FxHashMap<(Grouping, MethodIndex), u32>,
    /// Each account's class and name, as places in `spans`.
    by_account: Vec<[u32; 2]>,
}

impl Spans {
    pub fn assign(&mut self, account: AccountId, method: MethodIndex, groups: &Groups) {
        self.by_account.resize(self.by_account.len().max(account.index() + 1), [0; 2]);
        self.by_account[account.index()] = [Grouping::Class, Grouping::Name].map(|grouping| {
            *self.by_leader.entry((grouping, groups.leader(grouping, method))).or_insert_with(|| {
                self.spans.push(Span::default());
                self.spans.len() as u32 - 1
            })
        });
    }

    #[inline]
    pub fn open(&mut self, account: AccountId) {
        self.update(account, |span| span.open_frames += 1);
    }

    #[inline]
    pub fn close(&mut self, account: AccountId, elapsed: u64) {
        self.update(account, |span| {
            span.open_frames -= 1;
            span.time += if span.open_frames == 0 { elapsed } else { 0 };
        });
    }

    /// Forgets the time so far, for a call that covers all of it.
    pub fn reset(&mut self, account: AccountId) {
        self.update(account, |span| span.time = 0);
    }

    pub fn times(&self, wanted: Grouping) -> impl Iterator<Item = (MethodIndex, u64)> {
        let spans = self.by_leader.iter().filter(move |((grouping, _), _)| *grouping == wanted);
        spans.map(|(&(_, leader), &place)| (leader, self.spans[place as usize].time))
    }

    #[inline]
    fn update(&mut self, account: AccountId, change: impl Fn(&mut Span)) {
        for place in self.by_account[account.index()] {
            change(&mut self.spans[place as usize]);
        }
    }
}
