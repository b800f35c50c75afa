//! `-XX:MallocLimit`: a ceiling on all malloc'd bytes, or on those of some tags.

use super::{arenas, blocks, threads};
use crate::base::level::{Caution, Level, Mode};
use crate::base::scope::{self, Role};
use crate::base::size::take_size;
use crate::store::accounts::Account;
use crate::store::counters::BATCH;
use crate::{Error, Tag, os};
use std::fmt::{self, Display};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

/// What a limit applies to: a tag, or everything.
type Scope = Option<Tag>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub(crate) struct Limit {
    #[cfg_attr(feature = "json", serde(rename = "tag", serialize_with = "crate::report::json::tag_name"))]
    pub scope: Scope,
    pub bytes: u64,
    pub fatal: bool,
}

/// Each limit in one word, `bytes * 2 + fatal`, so that it changes at once. Zero means no limit.
static LIMITS: [AtomicU64; Tag::LIMIT + 1] = [const { AtomicU64::new(0) }; Tag::LIMIT + 1];

/// Near a limit, the bytes that were left when all threads' counters were last summed, less all that has
/// been asked for since. It spares most allocations that sum. Frees are not credited, so it errs low.
static HEADROOM: [AtomicI64; Tag::LIMIT + 1] = [const { AtomicI64::new(0) }; Tag::LIMIT + 1];

static REFUSES_ONLY_FALLIBLE: AtomicBool = AtomicBool::new(false);

#[inline(always)]
fn cell(scope: Scope) -> &'static AtomicU64 {
    &LIMITS[scope.map_or(Tag::LIMIT, Tag::index)]
}

#[inline(always)]
fn headroom(scope: Scope) -> &'static AtomicI64 {
    &HEADROOM[scope.map_or(Tag::LIMIT, Tag::index)]
}

/// Called when the use of `scope` grows by an amount that its headroom is not charged with.
#[inline(always)]
pub(crate) fn forget_headroom(scope: Scope) {
    if headroom(scope).load(Relaxed) != 0 {
        headroom(scope).store(0, Relaxed);
    }
}

fn scopes() -> impl Iterator<Item = Scope> {
    [None].into_iter().chain(Tag::all().map(Some))
}

/// Replaces all limits with those in `text`, which has the syntax of `-XX:MallocLimit`: either
/// `size[:mode]` or `tag:size[:mode],…`. A size takes `k`, `m`, `g` or `t`, and 0 is no limit.
///
/// An allocation that would pass a limit prints a message. In mode `fatal`, the default, the
/// process then aborts. In mode `oom` the allocation fails: `try_reserve` returns an error, while
/// `Box::new` and the like abort as they always do without memory. Reports are never refused memory.
/// Limits do nothing at level off.
///
/// ```standalone_crate
/// # #[global_allocator]
/// # static ALLOCATOR: nmt::Tracking<std::alloc::System> = nmt::Tracking::new(std::alloc::System);
/// # fn main() -> Result<(), nmt::Error> {
/// let uploads = nmt::Tag::named("Uploads");
/// nmt::set_malloc_limit("uploads:1m:oom")?;
/// assert!(uploads.scope(|| Vec::<u8>::new().try_reserve(2 << 20)).is_err());
/// # Ok(())
/// # }
/// ```
///
/// # Errors
/// If the text is malformed or names a tag that is not defined yet. The limits are then unchanged.
pub fn set_malloc_limit(text: &str) -> Result<(), Error> {
    let explain = |expected| Error::new(format!("Failed to parse MallocLimit: Expected {expected}"));
    // A limit that has been reached must not stand in the way of lifting it.
    let limits = without_malloc_limit(|| parse(text).map_err(explain))?;
    for scope in scopes() {
        let limit = limits.iter().rfind(|limit| limit.scope == scope).filter(|limit| limit.bytes > 0);
        cell(scope).store(limit.map_or(0, |limit| limit.bytes * 2 + u64::from(limit.fatal)), Relaxed);
        forget_headroom(scope);
    }
    Mode::set(Caution::MallocLimit, all().next().is_some() && crate::level() != Level::Off);
    Ok(())
}

/// Runs `work` with this thread free of every MallocLimit, for example to build the error that
/// follows a refused allocation. What it allocates is still counted.
pub fn without_malloc_limit<R>(work: impl FnOnce() -> R) -> R {
    Tag::current().unlimited_scope(work)
}

impl Tag {
    /// [`Tag::scope`] inside [`without_malloc_limit`], for work that must go on when memory runs short.
    pub fn unlimited_scope<R>(self, work: impl FnOnce() -> R) -> R {
        scope::with_role(scope::role().max(Role::Unlimited), self, work)
    }
}

/// From now on, a limit in mode `oom` refuses only allocations inside [`fallible`]. Rust aborts when
/// an ordinary allocation fails, and a runtime needs memory to tell its guest that there is none.
pub fn refuse_only_fallible() {
    REFUSES_ONLY_FALLIBLE.store(true, Relaxed);
}

/// Runs `work`, which copes with an allocation that fails. See [`refuse_only_fallible`].
pub fn fallible<R>(work: impl FnOnce() -> R) -> R {
    let role = if scope::role() == Role::Program { Role::Fallible } else { scope::role() };
    scope::with_role(role, Tag::current(), work)
}

pub(crate) fn all() -> impl Iterator<Item = Limit> {
    scopes().filter_map(Limit::of)
}

/// The limit that this thread must keep to in `scope`.
pub(crate) fn binding(scope: Scope) -> Option<Limit> {
    Limit::of(scope).filter(|limit| limit.binds() && Mode::get().level() > Level::Off)
}

/// Whether `request` more bytes may be allocated under `tag`.
#[inline(always)]
pub(crate) fn admits(tag: Tag, request: usize) -> bool {
    let admits = |scope| Limit::of(scope).is_none_or(|limit| limit.admits(request));
    admits(None) && admits(Some(tag))
}

impl Limit {
    #[inline(always)]
    fn of(scope: Scope) -> Option<Limit> {
        let bits = cell(scope).load(Relaxed);
        (bits != 0).then_some(Limit { scope, bytes: bits / 2, fatal: bits % 2 == 1 })
    }

    fn binds(self) -> bool {
        match scope::role() {
            Role::Fallible => true,
            Role::Program => self.fatal || !REFUSES_ONLY_FALLIBLE.load(Relaxed),
            _ => false,
        }
    }

    #[inline(always)]
    fn account(self) -> Account {
        self.scope.map_or(Account::TOTAL, Account::of)
    }

    #[inline(always)]
    fn with_arenas(self, malloc: i64) -> u64 {
        (malloc + self.scope.map_or(0, arenas::bytes_of)).max(0) as u64
    }

    pub fn used(self) -> u64 {
        self.with_arenas(blocks::bytes(self.account()))
    }

    #[inline(always)]
    fn admits(self, request: usize) -> bool {
        // Far below the limit, there is no need to look at what threads have pending.
        let at_most = self.account().shared().published().bytes + (threads::count() * BATCH) as i64;
        if self.with_arenas(at_most).saturating_add(request as u64) <= self.bytes {
            forget_headroom(self.scope);
            return true;
        }
        self.admits_when_near(request)
    }

    #[inline(never)]
    fn admits_when_near(self, request: usize) -> bool {
        let (headroom, wanted) = (headroom(self.scope), (request as u64).min(1 << 48) as i64);
        let charged = headroom.fetch_sub(wanted, Relaxed).wrapping_sub(wanted);
        if charged >= 0 {
            return true;
        }
        let left = self.bytes.checked_sub(self.used().saturating_add(request as u64));
        // If another thread has allocated meanwhile, the sum is out of date and grants nothing.
        _ = headroom.compare_exchange(charged, left.unwrap_or(0) as i64, Relaxed, Relaxed);
        left.is_some() || !self.binds() || {
            self.trip(request);
            false
        }
    }

    /// Says that `request` was refused, and aborts if this limit is fatal.
    #[cold]
    pub fn trip(self, request: usize) {
        let severity = if self.fatal { "fatal error:" } else { "[warning][nmt]" };
        let scope = fmt::from_fn(|out| match self.scope {
            Some(tag) => write!(out, "category \"{}\"", tag.enum_name()),
            None => write!(out, "global"),
        });
        let (request, used, limit) = (size(request as u64), size(self.used()), size(self.bytes));
        os::log(format_args!(
            "{severity} MallocLimit: reached {scope} limit \
             (triggering allocation size: {request}, allocated so far: {used}, limit: {limit})"
        ));
        if self.fatal {
            std::process::abort();
        }
    }
}

/// The line that `statistics` prints.
impl Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scope {
            Some(tag) => write!(out, "MallocLimit: category \"{}\"", tag.enum_name())?,
            None => write!(out, "MallocLimit: total")?,
        }
        write!(out, " limit: {} ({})", size(self.bytes), if self.fatal { "fatal" } else { "oom" })
    }
}

/// `bytes`, truncated, in the largest unit that leaves at least 100.
fn size(bytes: u64) -> impl Display {
    let units = [(30, 'G'), (20, 'M'), (10, 'K')];
    let (shift, unit) = units.into_iter().find(|(shift, _)| bytes >> shift >= 100).unwrap_or((0, 'B'));
    fmt::from_fn(move |out| write!(out, "{}{unit}", bytes >> shift))
}

/// The limits in `text`, or what was expected where it went wrong.
fn parse(text: &str) -> Result<Vec<Limit>, &'static str> {
    if let Some((bytes, rest)) = take_size(text) {
        let fatal = match rest {
            "" => true,
            _ => {
                take_mode(rest.strip_prefix(':').ok_or("colon")?)
                    .filter(|(_, rest)| rest.is_empty())
                    .ok_or("flag")?
                    .0
            }
        };
        return Ok(vec![Limit { scope: None, bytes, fatal }]);
    }
    let mut limits = Vec::new();
    let mut rest = text;
    loop {
        let (name, after_name) = rest.split_at(rest.find([':', ',']).unwrap_or(rest.len()));
        let tag = Tag::find(name).filter(|tag| *tag != Tag::UNKNOWN).ok_or("category name")?;
        let after_colon = after_name.strip_prefix(':').ok_or("colon following category")?;
        let (bytes, after_size) = take_size(after_colon).ok_or("size")?;
        let (fatal, after_mode) = match after_size.strip_prefix(':') {
            Some(mode) => take_mode(mode).ok_or("flag")?,
            None => (true, after_size),
        };
        limits.push(Limit { scope: Some(tag), bytes, fatal });
        rest = if after_mode.is_empty() { "" } else { after_mode.strip_prefix(',').ok_or("comma")? };
        if rest.is_empty() {
            return Ok(limits);
        }
    }
}

/// Whether the mode at the start of `text` is fatal, and what follows it.
fn take_mode(text: &str) -> Option<(bool, &str)> {
    [("fatal", true), ("oom", false)].into_iter().find_map(|(name, fatal)| {
        let (word, rest) = text.split_at_checked(name.len())?;
        word.eq_ignore_ascii_case(name).then_some((fatal, rest))
    })
}
