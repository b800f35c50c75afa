//! Replays one thread's entries and exits, and gives each call to the ledger as it ends.
//!
//! The bottom frame is `(toplevel)`. An exit that finds no other frame shows that its method was
//! running before tracing began, so the bottom frame was that method all along. That frame's account is
//! renamed, and the method's older account is marked as recursive. No sums are walked or moved, and the
//! trace is read only once.

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::account::AccountId;
use super::ledger::{Call, Detail, Ledger, Site};
use crate::grouping::Groups;
use crate::reader::{Key, MethodId, MethodIndex};

const MAX_DEPTH: usize = 4_000_000;

/// Real ids are multiples of 4, so these two match no record.
const TOPLEVEL_ID: MethodId = MethodId(1);
const UNKNOWN_ID: MethodId = MethodId(2);

/// What the stacks of one trace look methods up in.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub key: &'a Key,
    pub groups: &'a Groups,
}

struct Frame {
    id: MethodId,
    site: Site,
    entered: u64,
    in_callees: u64,
}

pub struct Stack {
    now: u64,
    frames: Vec<Frame>,
    frames_open_at_start: usize,
    accounts: FxHashMap<MethodId, AccountId>,
    /// How many of the frames belong to each account.
    open_frames: Vec<u32>,
    ledger: Ledger,
}

impl Stack {
    pub fn new(detail: Detail, names: Names) -> Self {
        let mut stack = Self {
            now: 0,
            frames: Vec::new(),
            frames_open_at_start: 0,
            accounts: FxHashMap::default(),
            open_frames: Vec::new(),
            ledger: Ledger::new(detail),
        };
        stack.push_toplevel(names);
        stack
    }

    /// Microseconds since the thread's first record.
    pub fn now(&self) -> u64 {
        self.now
    }

    #[inline]
    pub fn pass_time(&mut self, microseconds: u64) {
        self.now += microseconds;
    }

    #[inline(always)]
    pub fn enter(&mut self, id: MethodId, names: Names) -> Result<()> {
        ensure!(self.frames.len() <= MAX_DEPTH, "the stack is more than {MAX_DEPTH} frames deep");
        let account = match self.accounts.get(&id) {
            Some(&account) => account,
            None => self.find_or_add_account(id, names),
        };
        let site = self.open(account);
        self.frames.push(Frame { id, site, entered: self.now, in_callees: 0 });
        if self.ledger.tree.is_some() {
            let method = self.ledger.method(account);
            self.ledger.tree.iter_mut().for_each(|tree| tree.enter(method));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn exit(&mut self, id: MethodId, names: Names) -> Result<()> {
        if self.frames.last().is_none_or(|top| top.id != id) {
            self.enclose(id, names)?;
        }
        self.close_top_frame();
        Ok(())
    }

    /// Ends the frames that are still open, `(toplevel)` last, at the thread's last record.
    pub fn finish(mut self) -> Ledger {
        while !self.frames.is_empty() {
            self.close_top_frame();
        }
        self.ledger.post();
        self.ledger
    }

    #[inline(always)]
    fn open(&mut self, account: AccountId) -> Site {
        if let Some(spans) = &mut self.ledger.spans {
            spans.open(account);
        }
        let open_frames = &mut self.open_frames[account.index()];
        *open_frames += 1;
        Site::new(account, *open_frames > 1)
    }

    #[inline(always)]
    fn close(&mut self, account: AccountId, elapsed: u64) {
        if let Some(spans) = &mut self.ledger.spans {
            spans.close(account, elapsed);
        }
        self.open_frames[account.index()] -= 1;
    }

    #[inline(always)]
    fn close_top_frame(&mut self) {
        let Some(Frame { site: callee, entered, in_callees, .. }) = self.frames.pop() else { return };
        let inclusive = self.now - entered;
        self.close(callee.account(), inclusive);
        let caller = self.frames.last_mut().map_or(callee, |caller| {
            caller.in_callees += inclusive;
            caller.site
        });
        self.ledger.add(Call { caller, callee, inclusive, exclusive: inclusive - in_callees });
        if let Some(tree) = &mut self.ledger.tree {
            tree.exit(inclusive);
        }
    }

    /// Makes the bottom frame a call of `id` that began with the thread's first record.
    #[cold]
    fn enclose(&mut self, id: MethodId, names: Names) -> Result<()> {
        if let [_, .., top] = &self.frames[..] {
            bail!("exit from {} while in {}", names.key.describe(id), names.key.describe(top.id));
        }
        self.frames_open_at_start += 1;
        ensure!(self.frames_open_at_start <= MAX_DEPTH, "more than {MAX_DEPTH} exits have no entry");

        let frame = self.frames.pop().expect("(toplevel) stays until the end");
        let (account, method) = (frame.site.account(), names.key.index_of(id));
        self.close(account, 0);
        self.ledger.rename(account, method);
        if let Some(older) = self.accounts.insert(account_key(id, method), account) {
            self.ledger.mark_recursive(older);
        }
        if let Some(spans) = &mut self.ledger.spans {
            spans.assign(account, method, names.groups);
            spans.reset(account);
        }
        if let Some(tree) = &mut self.ledger.tree {
            tree.enclose(method);
        }
        self.push_toplevel(names);
        let site = self.open(account);
        self.frames.push(Frame { id, site, ..frame });
        Ok(())
    }

    fn push_toplevel(&mut self, names: Names) {
        let account = self.add_account(MethodIndex::TOPLEVEL, names);
        let site = self.open(account);
        self.frames.push(Frame { id: TOPLEVEL_ID, site, entered: 0, in_callees: 0 });
    }

    #[cold]
    fn find_or_add_account(&mut self, id: MethodId, names: Names) -> AccountId {
        let method = names.key.index_of(id);
        if let Some(&account) = self.accounts.get(&account_key(id, method)) {
            return account;
        }
        let account = self.add_account(method, names);
        self.accounts.insert(account_key(id, method), account);
        account
    }

    fn add_account(&mut self, method: MethodIndex, names: Names) -> AccountId {
        let account = self.ledger.add_account(method);
        self.open_frames.push(0);
        if let Some(spans) = &mut self.ledger.spans {
            spans.assign(account, method, names.groups);
        }
        account
    }
}

/// Ids that the key does not list share one account.
fn account_key(id: MethodId, method: MethodIndex) -> MethodId {
    if method == MethodIndex::UNKNOWN { UNKNOWN_ID } else { id }
}
