//! The functions of the executable or shared library that this crate is linked into, for use inside the
//! allocator. Names are read from the file when asked for: mapped, they would stay in the RSS.

use super::elf::Elf;
use crate::os;
use crate::store::{own, scratch};
use std::ffi::CStr;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;

struct OwnModule {
    code: Range<usize>,
    /// What the loader added to the addresses in the file.
    bias: usize,
    index: Option<Index>,
}

struct Index {
    file: File,
    names_offset: u64,
    /// Sorted. Each word has a function's address in its high half, and the offset of its name in the low.
    functions: &'static [u64],
}

static OWN: OnceLock<Option<OwnModule>> = OnceLock::new();

/// Indexes the functions. The level is not set yet, so this allocates nothing but scratch memory.
pub(super) fn prepare() {
    OWN.get_or_init(|| {
        os::with_module(prepare as *const () as usize, |module| {
            let path = Path::new(module.path);
            let index = Elf::open(path).and_then(|mut elf| {
                if elf.functions().is_none() {
                    scratch::run(|| {
                        if let Some(debug_file) =
                            scratch::is_serving().then(|| elf.debug_file(path)).flatten()
                        {
                            elf = debug_file;
                        }
                    });
                }
                Index::of(elf)
            });
            OwnModule { code: module.code, bias: module.bias, index }
        })
    });
}

impl Index {
    fn of(elf: Elf) -> Option<Index> {
        let table = elf.functions()?;
        let entries = || table.iter().filter(|(range, _)| !range.is_empty() && range.end >> 32 == 0);
        let functions = own::zeroed(entries().count())?;
        for (word, (range, name)) in functions.iter_mut().zip(entries()) {
            *word = range.start << 32 | u64::from(name);
        }
        functions.sort_unstable();
        Some(Index { names_offset: table.names_offset, functions, file: elf.file })
    }
}

fn module_holding(address: usize) -> Option<&'static OwnModule> {
    OWN.get()?.as_ref().filter(|module| module.code.contains(&address))
}

pub(super) fn is_stripped(address: usize) -> bool {
    module_holding(address).is_some_and(|module| module.index.is_none())
}

/// Passes the mangled name of the function at `address` to `judge`, without allocating.
pub(super) fn with_name<R>(address: usize, judge: impl FnOnce(&str) -> R) -> Option<R> {
    let module = module_holding(address)?;
    let (Index { file, names_offset, functions }, offset) =
        (module.index.as_ref()?, (address - module.bias) as u64);
    let word = *functions[..functions.partition_point(|word| word >> 32 <= offset)].last()?;
    let mut name = [0; 4096];
    file.read_at(&mut name, names_offset + u64::from(word as u32)).ok()?;
    Some(judge(CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?))
}
