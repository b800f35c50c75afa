//! The header before each block and the footer after it, and the report when one is damaged.
//!
//! ```text
//!           | padding | header, 8 bytes                     | block | footer, 8 bytes
//! summary   |         | low half of size, tag, tag, canary  |       | none
//! detail    |         | site,             tag, tag, canary  |       | the header reversed
//! ```
//!
//! Each canary touches the block. Padding comes only with an alignment above 8. The footer repeats
//! the header because allocators reuse the start of a freed block, so after a double free it alone
//! can still name the tag and site.

use crate::ledger::pending::Owner;
use crate::stack::sites::SiteId;
use crate::store::scratch;
use crate::symbols::Symbols;
use crate::{Tag, os, stack};
use std::alloc::Layout;
use std::fmt;

/// The size of a header, and of a footer.
pub(crate) const WORD: usize = 8;

const LIVE_HEADER: u16 = 0xE99E;
/// Stands in for `LIVE_HEADER` in a block that has a sample, which must go when the block does.
const SAMPLED_HEADER: u16 = 0xA55A;
const LIVE_FOOTER: u16 = 0xE88E;
const FREED_HEADER: u16 = 0xD99D;
const FREED_FOOTER: u16 = 0xD88D;
const LOWEST_ADDRESS: usize = 1024;

/// Where a block lies in the allocation that holds it.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    /// The counted size, which is at least 1.
    pub size: usize,
    /// The block's offset, which is also the allocation's alignment.
    pub offset: usize,
    pub detail: bool,
}

impl Shape {
    #[inline(always)]
    pub fn new(layout: Layout, detail: bool) -> Shape {
        Shape { size: layout.size().max(1), offset: layout.align().max(WORD), detail }
    }

    /// The layout to ask the wrapped allocator for, unless that would be too large.
    #[inline(always)]
    pub fn allocation(self) -> Option<Layout> {
        let size = self.size.checked_add(self.offset + if self.detail { WORD } else { 0 })?;
        // SAFETY: the offset is an alignment, so a power of two, and the condition keeps the size within
        // `isize::MAX` when it is rounded up to that.
        (size <= isize::MAX as usize - (self.offset - 1))
            .then(|| unsafe { Layout::from_size_align_unchecked(size, self.offset) })
    }

    #[inline(always)]
    pub fn padding(self) -> usize {
        self.offset - WORD
    }
}

/// The contents of a header or footer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Seal(pub u64);

impl Seal {
    #[inline(always)]
    pub fn live(tag: Tag, payload: u32) -> Seal {
        Seal(u64::from(LIVE_HEADER) << 48 | (tag.index() as u64 * 0x0101) << 32 | u64::from(payload))
    }

    #[inline(always)]
    fn header(owner: Owner, shape: Shape) -> Seal {
        Seal::live(owner.tag, owner.site.map_or(shape.size as u32, SiteId::bits))
    }

    /// This live header with another canary. Doing it twice changes it back.
    #[inline(always)]
    fn with(self, canary: u16) -> Seal {
        Seal(self.0 ^ u64::from(LIVE_HEADER ^ canary) << 48)
    }

    /// This seal as it would be without a sample, and whether there is one.
    #[inline(always)]
    pub fn without_sample(self) -> (Seal, bool) {
        let is_sampled = self.canary() == SAMPLED_HEADER;
        (self.with_sample(is_sampled), is_sampled)
    }

    /// This live seal, marked if the block has a sample.
    #[inline(always)]
    pub fn with_sample(self, is_sampled: bool) -> Seal {
        if is_sampled { self.with(SAMPLED_HEADER) } else { self }
    }

    /// The tag and payload, if this is the seal of a live block without a sample.
    #[inline(always)]
    pub fn open(self) -> Option<(Tag, u32)> {
        let (tag, payload) = (self.owner(false).tag, self.0 as u32);
        (self == Seal::live(tag, payload)).then_some((tag, payload))
    }

    #[inline(always)]
    fn canary(self) -> u16 {
        (self.0 >> 48) as u16
    }

    #[inline(always)]
    fn owner(self, detail: bool) -> Owner {
        Owner {
            tag: Tag::from_index((self.0 >> 32) as u8),
            site: detail.then_some(SiteId::from_bits(self.0 as u32)),
        }
    }

    /// The owner, if the bytes that name it look untouched.
    fn surviving_owner(self, shape: Shape) -> Option<Owner> {
        let owner = self.owner(shape.detail);
        let [.., tag, tag_again, low, high] = self.0.to_le_bytes();
        let has_canary_byte = [LIVE_HEADER, SAMPLED_HEADER, LIVE_FOOTER, FREED_HEADER, FREED_FOOTER]
            .iter()
            .any(|canary| canary.to_le_bytes()[0] == low || canary.to_le_bytes()[1] == high);
        let named = tag == tag_again
            && owner.tag.is_defined()
            && owner.site.is_none_or(|site| site.has_tag(owner.tag));
        (has_canary_byte && named).then_some(owner)
    }
}

/// A block with guards around it.
#[derive(Clone, Copy)]
pub(crate) struct Guarded {
    block: *mut u8,
    shape: Shape,
}

impl Guarded {
    /// # Safety
    /// `block` must lie `shape.offset` into a live allocation of `shape.allocation()` for as long as
    /// the value is used. [`Guarded::unseal`] catches many cases where that is not so.
    #[inline(always)]
    pub unsafe fn new(block: *mut u8, shape: Shape) -> Guarded {
        Guarded { block, shape }
    }

    #[inline(always)]
    pub fn seal(self, owner: Owner, is_sampled: bool) {
        let header = Seal::header(owner, self.shape);
        self.write(header.with_sample(is_sampled), header.with(LIVE_FOOTER));
    }

    /// Marks the block as freed, and returns its owner and whether it has a sample. Damage is fatal.
    #[inline(always)]
    pub fn unseal(self) -> (Owner, bool) {
        if !self.is_plausible() {
            report_bad_pointer(self.block);
        }
        let (header, is_sampled) = self.header().without_sample();
        let Some(owner) = self.unseal_with(header) else {
            report_damage(self.block, self.shape.size, self.shape.detail)
        };
        (owner, is_sampled)
    }

    /// As [`Guarded::unseal`] for an intact block without a sample. It leaves any other untouched.
    #[inline(always)]
    pub fn unseal_plain(self) -> Option<Owner> {
        if self.is_plausible() { self.unseal_with(self.header()) } else { None }
    }

    #[inline(always)]
    fn is_plausible(self) -> bool {
        self.block.addr() >= LOWEST_ADDRESS && self.block.addr().is_multiple_of(WORD)
    }

    #[inline(always)]
    fn unseal_with(self, header: Seal) -> Option<Owner> {
        let owner = header.owner(self.shape.detail);
        if header != Seal::header(owner, self.shape)
            || (self.shape.detail && self.footer() != header.with(LIVE_FOOTER))
        {
            return None;
        }
        self.write(header.with(FREED_HEADER), header.with(FREED_FOOTER));
        Some(owner)
    }

    #[inline(always)]
    fn write(self, header: Seal, footer: Seal) {
        // SAFETY: `new` was promised an allocation of this shape, which has an aligned word before the
        // block and, at detail level, a word after it. The stores are volatile because the compiler may
        // drop one that is followed by `free`.
        unsafe {
            self.block.sub(WORD).cast::<u64>().write_volatile(header.0.to_le());
            if self.shape.detail {
                self.block
                    .add(self.shape.size)
                    .cast::<Unaligned>()
                    .write_volatile(Unaligned(footer.0.to_be()));
            }
        }
    }

    #[inline(always)]
    fn header(self) -> Seal {
        // SAFETY: `new` was promised an allocation of this shape, which has an aligned word before the block.
        Seal(u64::from_le(unsafe { self.block.sub(WORD).cast::<u64>().read() }))
    }

    #[inline(always)]
    fn footer(self) -> Seal {
        debug_assert!(self.shape.detail);
        // SAFETY: at detail level the word after the block is in the allocation.
        Seal(u64::from_be(unsafe { self.block.add(self.shape.size).cast::<u64>().read_unaligned() }))
    }
}

#[repr(C, packed)]
struct Unaligned(u64);

/// The tag in a header, or `None` if `word` is not the header of a live block.
pub(crate) fn tag_in_header(word: [u8; WORD]) -> Option<Tag> {
    Seal(u64::from_le_bytes(word)).without_sample().0.open().map(|(tag, _)| tag)
}

#[cold]
#[inline(never)]
fn report_bad_pointer(block: *mut u8) -> ! {
    let cause =
        if block.addr() < LOWEST_ADDRESS { "invalid block address" } else { "block address is unaligned" };
    os::log(format_args!("Not a valid malloc pointer: {:#018x}: {cause}", block.addr()));
    std::process::abort()
}

#[cold]
#[inline(never)]
fn report_damage(block: *mut u8, size: usize, detail: bool) -> ! {
    let guarded = Guarded { block, shape: Shape { size, offset: WORD, detail } };
    let (address, header) = (block.addr(), guarded.header().without_sample().0);
    let describe = |at: usize, bytes: [u8; WORD], cause: fmt::Arguments<'_>| {
        os::log(format_args!("NMT Block at {address:#018x}, corruption at: {at:#018x}: "));
        os::log(format_args!("{at:#018x}:   {bytes:02x?}"));
        os::log(format_args!("NMT has detected a memory corruption bug. Block at {address:#018x}: {cause}"));
    };
    let in_header = |cause| describe(address - WORD, guarded.header().0.to_le_bytes(), cause);
    if header.canary() != LIVE_HEADER {
        in_header(format_args!("header canary broken"));
    } else if !detail || header.surviving_owner(guarded.shape).is_none() {
        in_header(format_args!("header looks invalid (overwritten, or freed with the wrong size)"));
    } else {
        let at = address + size;
        let cause = format_args!("footer canary broken at {at:#018x} (buffer overflow?)");
        describe(at, guarded.footer().0.to_be_bytes(), cause);
    }

    // The footer is read last: after a wild free it may not be mapped.
    let seals = || [header].into_iter().chain(detail.then(|| guarded.footer()));
    if seals().any(|seal| matches!(seal.canary(), FREED_HEADER | FREED_FOOTER)) {
        os::log(format_args!("The block was already freed (double free?)"));
    }
    if let Some(owner) = seals().find_map(|seal| seal.surviving_owner(guarded.shape)) {
        os::log(format_args!("The block has {size} bytes and tag {}", owner.tag.name()));
        owner.site.into_iter().for_each(log_site);
    }
    std::process::abort()
}

/// Prints a site's stack on stderr. It is looked up in scratch memory, as the heap may be damaged.
fn log_site(site: SiteId) {
    scratch::run(|| {
        let frames = Symbols::of(site.frames()).frames(&site.frames(), stack::depth());
        os::log(format_args!("It was allocated from"));
        site.guest().lines().for_each(|guest| os::log(format_args!("    [guest]{guest}")));
        frames.iter().for_each(|frame| os::log(format_args!("    {frame}")));
    });
}
