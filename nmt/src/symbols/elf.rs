//! The symbols and sections of the ELF files that the process runs.

use super::dwarf::{DebugInfo, Place};
use crate::os;
use crate::store::own;
use memmap2::Mmap;
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{NativeEndian, elf};
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;

#[cfg(target_pointer_width = "64")]
type Header = elf::FileHeader64<NativeEndian>;
#[cfg(target_pointer_width = "32")]
type Header = elf::FileHeader32<NativeEndian>;

fn sections(file: &[u8]) -> Option<SectionTable<'_, Header>> {
    Header::parse(file).ok()?.sections(NativeEndian, file).ok()
}

/// Each function's addresses, and the offset of its name in the string table.
fn functions(symbols: &SymbolTable<'_, Header>) -> impl Iterator<Item = (Range<u64>, u32)> {
    let is_function = |symbol: &&<Header as FileHeader>::Sym| symbol.st_type() == elf::STT_FUNC;
    symbols.iter().filter(is_function).map(|symbol| {
        let [start, size] = [symbol.st_value(NativeEndian), symbol.st_size(NativeEndian)].map(|it| it as _);
        (start..u64::saturating_add(start, size), symbol.st_name(NativeEndian))
    })
}

/// What a file says about one address.
#[derive(Default)]
pub(super) struct Description {
    /// The name and first address of the function that holds it.
    pub symbol: Option<(String, u64)>,
    /// Innermost first.
    pub places: Vec<Place>,
}

/// Describes the ascending `addresses`, which are as the file has them.
pub(super) fn describe(
    path: &Path,
    addresses: &[u64],
    is_program_file: fn(&str) -> bool,
) -> Option<BTreeMap<u64, Description>> {
    let file: Mmap = os::map_code(&File::open(path).ok()?)?;
    let sections = sections(&file)?;
    let contents = |name: &str| {
        let (_, section) = sections.section_by_name(NativeEndian, name.as_bytes())?;
        let is_compressed = section.compression(NativeEndian, &file[..]).ok()?.is_some();
        section.data(NativeEndian, &file[..]).ok().filter(|_| !is_compressed)
    };
    let mut debug_info = DebugInfo::new(|name| contents(name).unwrap_or_default(), is_program_file).ok()?;
    let places = debug_info.places(addresses, || os::evict(&file));
    let mut descriptions: BTreeMap<_, _> =
        places.into_iter().map(|(address, places)| (address, Description { symbol: None, places })).collect();

    let symbols = sections.symbols(NativeEndian, &file[..], elf::SHT_SYMTAB).ok()?;
    for (range, name) in functions(&symbols) {
        let from_start = &addresses[addresses.partition_point(|address| *address < range.start)..];
        for address in from_start.iter().take_while(|address| range.contains(address)) {
            let name = String::from_utf8_lossy(symbols.strings().get(name).unwrap_or_default());
            descriptions.entry(*address).or_default().symbol = Some((name.into_owned(), range.start));
        }
    }
    Some(descriptions)
}

/// The functions of the executable or shared library that this crate is linked into, for use inside
/// the allocator. Names are read from the file when asked for: mapped, they would stay in the RSS.
struct OwnFunctions {
    file: File,
    names_offset: u64,
    /// What the loader added to the addresses in the file.
    bias: usize,
    /// Sorted. Each word has a function's address in its high half, and the offset of its name in the low.
    index: &'static [u64],
    /// Where the last function ends.
    end: u64,
}

static OWN_FUNCTIONS: OnceLock<Option<OwnFunctions>> = OnceLock::new();

/// Indexes the functions, without allocating.
pub(super) fn prepare() {
    OWN_FUNCTIONS.get_or_init(|| {
        let open = |module: os::Module<'_>| Some((File::open(module.path).ok()?, module.bias));
        let (file, bias) = os::with_module(prepare as *const () as usize, open)??;
        let bytes = os::map_code(&file)?;
        let sections = sections(&bytes)?;
        let symbols = sections.symbols(NativeEndian, &bytes[..], elf::SHT_SYMTAB).ok()?;
        let (names_offset, _) = sections.section(symbols.string_section()).ok()?.file_range(NativeEndian)?;
        let functions = || functions(&symbols).filter(|(range, _)| !range.is_empty() && range.end >> 32 == 0);
        let index = own::zeroed(functions().count())?;
        let mut end = 0;
        for (entry, (range, name)) in index.iter_mut().zip(functions()) {
            (*entry, end) = (range.start << 32 | u64::from(name), end.max(range.end));
        }
        index.sort_unstable();
        Some(OwnFunctions { file, names_offset, bias, index, end })
    });
}

/// Passes the mangled name of the function at `address` to `judge`, without allocating.
pub(super) fn with_name<R>(address: usize, judge: impl FnOnce(&str) -> R) -> Option<R> {
    let OwnFunctions { file, names_offset, bias, index, end } = OWN_FUNCTIONS.get()?.as_ref()?;
    let offset = Some(address.checked_sub(*bias)? as u64).filter(|offset| offset < end)?;
    let entry = *index[..index.partition_point(|entry| entry >> 32 <= offset)].last()?;
    let mut name = [0; 4096];
    file.read_at(&mut name, names_offset + u64::from(entry as u32)).ok()?;
    Some(judge(CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?))
}
