//! From the pieces of an address space, and what the process says of itself, to named parts of its RSS.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use nmt::resident::{Holder, Piece};

use super::blocks::Census;
use super::runtime::Inside;
use crate::report::look::{Blocks, Look, Part, part};

const LISTED_FILES: usize = 8;
/// HotSpot commits metaspace in granules of this size.
const METASPACE_GRANULE: usize = 64 << 10;
/// What malloc adds to a block, on average.
const CHUNK_OVERHEAD: u64 = 16;
const NEGLIGIBLE: u64 = 64 << 10;
const OTHER_MALLOCS: [&str; 6] = ["jemalloc", "tcmalloc", "mimalloc", "snmalloc", "tbbmalloc", "ld-musl"];
const C_RUNTIME: [&str; 9] =
    ["ld-", "libc.", "libm.", "libdl.", "librt.", "libpthread.", "libgcc_s.", "libstdc++.", "libnmt_"];

/// What the process has said. Each is missing if it could not or would not.
#[derive(Default)]
pub struct Testimony {
    pub metaspace_committed: Option<u64>,
    pub inside: Option<Inside>,
    /// The bytes and number of the blocks that its tracker counts.
    pub tracked: Option<(u64, u64)>,
    pub direct: Option<u64>,
    /// The sizes of all live blocks, by malloc's own count.
    pub outstanding: Option<u64>,
}

#[derive(Default)]
struct Sums {
    parts: BTreeMap<String, (u64, bool)>,
    anonymous: u64,
}

impl Sums {
    fn add(&mut self, name: &str, bytes: u64, derived: bool) {
        let sum = self.parts.entry(name.to_owned()).or_default();
        *sum = (sum.0 + bytes, sum.1 || derived);
    }

    /// Takes up to `bytes` out of the anonymous memory.
    fn take(&mut self, bytes: u64) -> u64 {
        let taken = bytes.min(self.anonymous);
        self.anonymous -= taken;
        taken
    }
}

pub fn is_z_heap(name: &str) -> bool {
    name.contains("memfd:java_heap")
}

/// A claim's owner is the name of its part. Fills in the parts, files, libraries and blocks.
pub fn name_parts(rss: u64, pieces: &[Piece<&str>], census: &Census, testimony: &Testimony) -> Look {
    let is_code = |piece: &&Piece<&str>| piece.area.permissions.contains('x') && piece.area.is_file();
    let code_files = BTreeSet::from_iter(pieces.iter().filter(is_code).map(|piece| piece.area.name.as_str()));
    let (mut sums, mut files, mut like_metaspace) = (Sums::default(), BTreeMap::<_, u64>::new(), 0);
    for &Piece { area, ref addresses, resident, holder } in pieces {
        let name = area.name.as_str();
        match holder {
            _ if is_z_heap(name) => {
                let once = area.proportional.min(resident);
                sums.add(part::HEAP, once, false);
                sums.add(part::HEAP_VIEWS, resident - once, false);
            }
            Holder::Claimed(part) => sums.add(part, resident, false),
            Holder::Stack if testimony.inside.is_none() => sums.add(part::STACKS, resident, false),
            Holder::File if code_files.contains(name) || is_runtime_data(name) => {
                sums.add(part::LIBRARIES, resident, false)
            }
            // Shared anonymous memory has this name.
            Holder::File if !name.starts_with("/dev/zero") => {
                sums.add(part::FILES, resident, false);
                *files.entry(name).or_default() += resident;
            }
            Holder::MallocHeap | Holder::MallocAlone => {}
            Holder::Stack | Holder::File | Holder::Nobody => {
                let is_aligned = (addresses.start | addresses.end).is_multiple_of(METASPACE_GRANULE);
                like_metaspace += if is_aligned && !area.no_reserve { resident } else { 0 };
                sums.anonymous += resident;
            }
        }
    }
    if let Some(committed) = testimony.metaspace_committed {
        let bytes = sums.take(like_metaspace.min(committed));
        sums.add(part::METASPACE, bytes, true);
    }
    if let Some(inside) = &testimony.inside {
        add_inside(&mut sums, inside);
    }
    let malloc = add_malloc(&mut sums, census, testimony);

    let parts = sums.parts.into_iter().map(|(name, (resident, derived))| Part { name, resident, derived });
    let mut parts = Vec::from_iter(parts.filter(|part| part.resident > 0));
    parts.sort_by_key(|part| Reverse(part.resident));
    let file_name = |path: &&str| path.rsplit('/').next().unwrap_or_default().to_owned();
    let is_other_malloc = |name: &String| OTHER_MALLOCS.iter().any(|other| name.contains(other));
    Look {
        rss,
        unexplained: rss.saturating_sub(parts.iter().map(|part| part.resident).sum()),
        parts,
        files: largest(files, LISTED_FILES),
        libraries: foreign_libraries(&code_files).iter().map(file_name).collect(),
        other_malloc: code_files.iter().map(file_name).find(is_other_malloc),
        malloc,
        ..Look::default()
    }
}

/// The class archive, the JDK's modules, the counter file and the kernel's own pages.
fn is_runtime_data(name: &str) -> bool {
    name.ends_with(".jsa")
        || name.ends_with("/lib/modules")
        || name.contains("/hsperfdata_")
        || name.starts_with("[v")
}

fn foreign_libraries<'a>(code_files: &BTreeSet<&'a str>) -> Vec<&'a str> {
    let jdk =
        code_files.iter().find_map(|path| path.split_once("/server/libjvm.so")).map(|(folder, _)| folder);
    let is_foreign = |path: &&str| {
        let name = path.rsplit('/').next().unwrap_or_default();
        name.contains(".so")
            && jdk.is_none_or(|jdk| !path.starts_with(jdk))
            && !C_RUNTIME.iter().any(|it| name.starts_with(it))
    };
    code_files.iter().copied().filter(is_foreign).collect()
}

pub fn largest(amounts: BTreeMap<impl Into<String>, u64>, count: usize) -> Vec<(String, u64)> {
    let mut amounts = Vec::from_iter(amounts.into_iter().map(|(name, amount)| (name.into(), amount)));
    amounts.sort_by_key(|&(_, amount)| Reverse(amount));
    amounts.truncate(count);
    amounts
}

/// The name of the part that a tag's mappings make up.
pub fn part_of_tag(tag: &str) -> String {
    match tag {
        "Java Heap" => part::HEAP.to_owned(),
        "Code" => part::CODE.to_owned(),
        "Thread" => part::STACKS.to_owned(),
        _ => format!("{}{tag}", part::MAPPINGS),
    }
}

fn add_inside(sums: &mut Sums, inside: &Inside) {
    let mappings = inside.mappings.iter().map(|(tag, bytes)| (part_of_tag(tag), *bytes));
    for (name, bytes) in mappings.chain([(part::STACKS.to_owned(), inside.stacks)]) {
        // The heap's addresses are known, so it has been measured from outside.
        if name != part::HEAP || !sums.parts.contains_key(part::HEAP) {
            let bytes = sums.take(bytes);
            sums.add(&name, bytes, false);
        }
    }
}

fn add_malloc(sums: &mut Sums, census: &Census, testimony: &Testimony) -> Option<Blocks> {
    let (pool, mut survey) = (census.pool, census.survey);
    // A walk misses a few chunks that change under it, and a chunk that changes is in use.
    if survey.resident_unread < NEGLIGIBLE {
        survey.live += std::mem::take(&mut survey.resident_unread);
    }
    let by_inside = testimony.inside.as_ref().map(|inside| pool.saturating_sub(inside.retained));
    let (mut live, retained, unread) = match testimony.outstanding.or(by_inside) {
        Some(live) if !census.is_whole() => (live, pool.saturating_sub(live), 0),
        _ => (survey.live, survey.resident_free.min(pool), survey.resident_unread),
    };
    let unread = unread.min(pool - retained);
    let is_reported = !census.is_whole() && unread == 0;
    sums.add(part::RETAINED, retained, is_reported);
    sums.add(part::UNREAD, unread, false);
    let mut resident = pool - retained - unread;

    let (mut tracked, count) = testimony.tracked.unwrap_or((testimony.direct.unwrap_or(0), 0));
    let is_known = census.is_whole() || is_reported;
    if is_known {
        // Blocks beyond the pool are another allocator's, or are mapped alone and could not be read.
        let in_pool = if is_reported { live.min(pool) } else { live };
        live = live.max(tracked);
        if live > in_pool + in_pool / 8 {
            resident += sums.take(live - in_pool);
        }
    } else {
        tracked = (tracked as f64 * resident as f64 / pool as f64) as u64;
    }
    let tracked = (tracked + count * CHUNK_OVERHEAD).min(live);
    let direct = testimony.direct.unwrap_or(0).min(tracked);
    // Which pages are resident is not known block by block, so each kind has the same share of them.
    let share = |bytes: u64| (resident as f64 * bytes as f64 / live.max(1) as f64) as u64;
    sums.add(part::DIRECT, share(direct), true);
    sums.add(part::TRACKED, share(tracked) - share(direct), true);
    sums.add(part::UNTRACKED, resident.saturating_sub(share(tracked)), tracked > 0 || is_reported);
    is_known.then(|| Blocks {
        untracked: live - tracked,
        direct: testimony.direct,
        deflaters: census.deflaters,
        inflaters: census.inflaters,
        sizes: census.sizes.clone(),
    })
}
