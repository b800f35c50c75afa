//! The symbols and sections of an ELF file, and the separate file that may hold its debug information.

use crate::os;
use memmap2::Mmap;
use object::read::elf::{CompressionHeader, FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{NativeEndian, elf};
use std::borrow::Cow;
use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

#[cfg(target_pointer_width = "64")]
type Header = elf::FileHeader64<NativeEndian>;
#[cfg(target_pointer_width = "32")]
type Header = elf::FileHeader32<NativeEndian>;

/// Where distributions install debug information.
const DEBUG_FOLDER: &str = "/usr/lib/debug";
/// A section that would unpack to more is taken to be missing.
const LARGEST_UNPACKED: u64 = 512 << 20;

pub(super) struct Elf {
    pub file: File,
    bytes: Mmap,
}

/// The functions of a symbol table.
pub(super) struct Functions<'a> {
    table: SymbolTable<'a, Header>,
    /// Where in the file the table's names start.
    pub names_offset: u64,
}

impl Functions<'_> {
    /// Each function's addresses, and the offset of its name.
    pub fn iter(&self) -> impl Iterator<Item = (Range<u64>, u32)> {
        let is_function = |symbol: &&<Header as FileHeader>::Sym| symbol.st_type() == elf::STT_FUNC;
        self.table.iter().filter(is_function).map(|symbol| {
            let [start, size] =
                [symbol.st_value(NativeEndian), symbol.st_size(NativeEndian)].map(|it| it as _);
            (start..u64::saturating_add(start, size), symbol.st_name(NativeEndian))
        })
    }

    pub fn name(&self, offset: u32) -> Cow<'_, str> {
        String::from_utf8_lossy(self.table.strings().get(offset).unwrap_or_default())
    }
}

impl Elf {
    /// Does not allocate if the path is short.
    pub fn open(path: &Path) -> Option<Elf> {
        let file = File::open(path).ok()?;
        Some(Elf { bytes: os::map_code(&file)?, file })
    }

    fn sections(&self) -> Option<SectionTable<'_, Header>> {
        Header::parse(&self.bytes[..]).ok()?.sections(NativeEndian, &self.bytes[..]).ok()
    }

    fn header_of(&self, name: &str) -> Option<&<Header as FileHeader>::SectionHeader> {
        Some(self.sections()?.section_by_name(NativeEndian, name.as_bytes())?.1)
    }

    /// A section as it lies in the file; empty if there is none.
    pub fn raw_section(&self, name: &str) -> &[u8] {
        self.header_of(name).and_then(|it| it.data(NativeEndian, &self.bytes[..]).ok()).unwrap_or_default()
    }

    /// A section's contents, unpacked if need be; empty if there are none that can be read.
    pub fn section(&self, name: &str) -> Cow<'_, [u8]> {
        let packing =
            self.header_of(name).and_then(|it| it.compression(NativeEndian, &self.bytes[..]).ok()?);
        let older_form = self.raw_section(&name.replacen(".debug", ".zdebug", 1)).strip_prefix(b"ZLIB");
        let unpacked = if let Some((header, ..)) = packing {
            let is_zstd = header.ch_type(NativeEndian) == elf::ELFCOMPRESS_ZSTD;
            let packed = self.raw_section(name).get(size_of_val(header)..).unwrap_or_default();
            unpack(packed, header.ch_size(NativeEndian) as _, is_zstd)
        } else if let Some((size, packed)) = older_form.and_then(<[u8]>::split_first_chunk) {
            unpack(packed, u64::from_be_bytes(*size), false)
        } else {
            return self.raw_section(name).into();
        };
        unpacked.unwrap_or_default().into()
    }

    /// All the functions, unless the file is stripped.
    pub fn functions(&self) -> Option<Functions<'_>> {
        self.functions_in(true)
    }

    /// The functions that other modules can call, which even a stripped file names.
    pub fn exported_functions(&self) -> Option<Functions<'_>> {
        self.functions_in(false)
    }

    fn functions_in(&self, is_whole_table: bool) -> Option<Functions<'_>> {
        let (sections, kind) =
            (self.sections()?, if is_whole_table { elf::SHT_SYMTAB } else { elf::SHT_DYNSYM });
        let table = sections.symbols(NativeEndian, &self.bytes[..], kind).ok().filter(|it| !it.is_empty())?;
        let (names_offset, _) = sections.section(table.string_section()).ok()?.file_range(NativeEndian)?;
        Some(Functions { table, names_offset })
    }

    pub fn build_id(&self) -> &[u8] {
        os::build_id(self.raw_section(".note.gnu.build-id")).unwrap_or_default()
    }

    /// The file that this one's debug information was moved to, looked for where `gdb` looks. `path` is
    /// where this one is.
    pub fn debug_file(&self, path: &Path) -> Option<Elf> {
        let id = hexadecimal(self.build_id());
        let by_id = id
            .split_at_checked(2)
            .map(|(head, tail)| format!("{DEBUG_FOLDER}/.build-id/{head}/{tail}.debug").into());
        let link = CStr::from_bytes_until_nul(self.raw_section(".gnu_debuglink")).ok();
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let by_link = link.zip(path.parent()).into_iter().flat_map(|(name, folder)| {
            let mirror = Path::new(DEBUG_FOLDER).join(folder.strip_prefix("/").unwrap_or(folder));
            [folder.to_owned(), folder.join(".debug"), mirror]
                .map(|it| it.join(OsStr::from_bytes(name.to_bytes())))
        });
        let candidates = by_id.into_iter().chain(by_link).filter(|candidate| *candidate != path);
        candidates.filter_map(|it| Elf::open(&it)).find(|it| it.build_id() == self.build_id())
    }

    /// Takes the file out of the resident set, until it is read again.
    pub fn evict(&self) {
        os::evict(&self.bytes);
    }
}

fn unpack(packed: &[u8], size: u64, is_zstd: bool) -> Option<Vec<u8>> {
    let mut contents = vec![0; Some(size).filter(|size| *size <= LARGEST_UNPACKED)? as usize];
    let written = match is_zstd {
        true => ruzstd::decoding::FrameDecoder::new().decode_all(packed, &mut contents).ok()?,
        false => miniz_oxide::inflate::decompress_slice_iter_to_slice(
            &mut contents,
            [packed].into_iter(),
            true,
            true,
        )
        .ok()?,
    };
    (written == contents.len()).then_some(contents)
}

pub(super) fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(all(test, target_pointer_width = "64", target_endian = "little"))]
mod tests {
    use super::*;

    #[test]
    fn a_compressed_section_that_ends_past_the_file_is_missing() {
        // The file's header, three section headers, the names, and a compression header.
        let mut bytes = [0; 320];
        let mut put = |at: usize, part: &[u8]| bytes[at..at + part.len()].copy_from_slice(part);
        put(0, b"\x7fELF\x02\x01\x01");
        put(40, &[64]);
        put(58, &[64, 0, 3, 0, 1]);
        for (at, kind, flags, start, size) in [(128, 3, 0, 256, 16), (192, 1, 0x800, 288, 4096)] {
            let words: [u64; 5] = [kind << 32 | u64::from(flags != 0), flags, 0, start, size];
            put(at, words.map(u64::to_le_bytes).as_flattened());
        }
        put(257, b".debug_info");
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let file = Elf::open(file.path()).unwrap();
        assert!(file.header_of(".debug_info").is_some() && file.section(".debug_info").is_empty());
    }
}
