//! The site table. A site is a call stack, a guest frame and a tag.
//!
//! Sites are found by a 64-bit hash alone, so that allocating touches none of their memory. Among
//! the million sites that the table holds, the chance that any two share a hash is 3 in 10^8.

use crate::base::lock::Rank;
use crate::store::counters::Shared;
use crate::store::own;
use crate::store::table::Table;
use crate::{GuestFrame, Tag};
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};

/// A site's number. They are handed out in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SiteId(u32);

struct Site {
    counter: Shared,
    frames: &'static [usize],
    guest: GuestFrame,
    tag: Tag,
}

type Page = [AtomicPtr<Site>; PAGE];
const PAGE: usize = 1024;
const CAPACITY: usize = PAGE * PAGE;
/// Past this many sites, new stacks share one site per tag. The rest of the room is for [`marked`] sites.
const CAPTURED_LIMIT: u32 = (CAPACITY - 8 * Tag::LIMIT) as u32;

// SAFETY: all zeroes is the null pointer, which an `AtomicPtr` may hold.
unsafe impl own::Zeroable for AtomicPtr<Site> {}

pub(crate) static BY_HASH: Table = Table::new(Rank::Sites);
static PAGES: [AtomicPtr<Page>; PAGE] = [const { AtomicPtr::new(ptr::null_mut()) }; PAGE];
static COUNT: AtomicU32 = AtomicU32::new(1);

impl SiteId {
    /// The site of the tracker's own tables. It is not in the table, so counting it cannot recurse.
    pub const TABLES: SiteId = SiteId(0);

    #[inline(always)]
    pub fn from_bits(bits: u32) -> SiteId {
        SiteId(bits)
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    fn find(self) -> Option<&'static Site> {
        // SAFETY: each pointer is null or to memory that is complete and never freed.
        unsafe {
            PAGES.get(self.index() / PAGE)?.load(Acquire).as_ref()?[self.index() % PAGE]
                .load(Acquire)
                .as_ref()
        }
    }

    pub fn shared(self) -> &'static Shared {
        self.find().map_or(&own::ALLOCATED, |site| &site.counter)
    }

    pub fn tag(self) -> Tag {
        self.find().map_or(Tag::NMT, |site| site.tag)
    }

    /// Whether this number, read from a damaged block, is that of a site with `tag`.
    pub fn has_tag(self, tag: Tag) -> bool {
        self.find().is_some_and(|site| site.tag == tag)
    }

    pub fn guest(self) -> GuestFrame {
        self.find().map_or(GuestFrame::NONE, |site| site.guest)
    }

    /// Return addresses, innermost first.
    pub fn frames(self) -> Vec<usize> {
        self.find()
            .map_or_else(|| vec![inside(own::tracker_tables as *const ())], |site| site.frames.to_vec())
    }
}

/// Every site that exists now.
pub(crate) fn all() -> impl ExactSizeIterator<Item = SiteId> {
    (0..COUNT.load(Acquire)).map(SiteId)
}

/// What tells sites apart, besides their frames.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub tag: Tag,
    pub guest: GuestFrame,
}

impl Context {
    #[inline(always)]
    pub fn bits(self) -> u64 {
        u64::from(self.guest.bits()) << 8 | self.tag.index() as u64
    }

    #[inline(always)]
    pub fn hash(self) -> Hash {
        Hash(0x243F_6A88_85A3_08D3).with(self.bits())
    }
}

/// The hash of a context and the frames so far.
#[derive(Clone, Copy)]
pub(crate) struct Hash(u64);

impl Hash {
    #[inline(always)]
    pub fn with(self, word: u64) -> Hash {
        let product = u128::from(self.0 ^ word) * 0x9E37_79B9_7F4A_7C15;
        Hash(product as u64 ^ (product >> 64) as u64)
    }

    #[inline(always)]
    fn key(self) -> u64 {
        self.0 | 1
    }

    /// The site with this hash, if it has been seen before.
    #[inline(always)]
    pub fn site(self) -> Option<SiteId> {
        BY_HASH.view().get(self.key()).map(|entry| SiteId(entry.value.load(Relaxed) as u32))
    }
}

/// Reports show this function as the site of baselines, names and the reports themselves.
#[inline(never)]
pub(super) fn reports_and_bookkeeping(tag: Tag) -> SiteId {
    marked(reports_and_bookkeeping as *const (), tag)
}

/// Reports show this function as the site of every stack that came after the table was full.
#[inline(never)]
fn site_table_overflow(tag: Tag) -> SiteId {
    marked(site_table_overflow as *const (), tag)
}

/// A site that stands for a kind of memory, with `function` as its only frame.
pub(crate) fn marked(function: *const (), tag: Tag) -> SiteId {
    let context = Context { tag, guest: GuestFrame::NONE };
    find_or_add(context, &[inside(function)], CAPACITY as u32).unwrap_or(SiteId::TABLES)
}

/// What a return address into `function` would look like.
fn inside(function: *const ()) -> usize {
    function.addr() + 1
}

/// The site of a captured stack.
pub(crate) fn intern(context: Context, frames: &[usize]) -> SiteId {
    find_or_add(context, frames, CAPTURED_LIMIT).unwrap_or_else(|| site_table_overflow(context.tag))
}

fn find_or_add(context: Context, frames: &[usize], limit: u32) -> Option<SiteId> {
    let hash = frames.iter().fold(context.hash(), |hash, frame| hash.with(*frame as u64));
    if let known @ Some(_) = hash.site() {
        return known;
    }
    let mut table = BY_HASH.lock();
    if let known @ Some(_) = hash.site() {
        return known;
    }
    let id = Some(COUNT.load(Relaxed)).filter(|count| *count < limit).map(SiteId)?;
    let link = &PAGES[id.index() / PAGE];
    if link.load(Relaxed).is_null() {
        link.store(own::zeroed::<AtomicPtr<Site>>(PAGE)?.as_mut_ptr().cast(), Release);
    }
    let kept = own::zeroed(frames.len())?;
    kept.copy_from_slice(frames);
    let site =
        own::keep(Site { counter: Shared::new(), frames: kept, guest: context.guest, tag: context.tag })?;
    // SAFETY: the link is not null, as it was just filled if it was, and a page is never freed.
    let page = unsafe { &*link.load(Relaxed) };
    page[id.index() % PAGE].store(site, Release);
    COUNT.store(id.0 + 1, Release);
    table.insert(hash.key(), u64::from(id.0))?;
    Some(id)
}
