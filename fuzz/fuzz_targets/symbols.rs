//! An ELF file, from which the tracker takes the names, files and lines of its functions.
#![no_main]

#[allow(unused)]
#[path = "../../nmt/src/symbols/dwarf.rs"]
mod dwarf;
#[allow(unused)]
#[path = "../../nmt/src/symbols/elf.rs"]
mod elf;

/// What those two ask of the system.
mod os {
    pub fn map_code(file: &std::fs::File) -> Option<memmap2::Mmap> {
        // SAFETY: nothing writes the file while it is mapped.
        unsafe { memmap2::Mmap::map(file) }.ok()
    }

    pub fn evict(_: &memmap2::Mmap) {}

    pub fn build_id(_: &[u8]) -> Option<&[u8]> {
        None
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let path = std::env::temp_dir().join(format!("vm-fuzz-{}", std::process::id()));
    std::fs::write(&path, input).expect("the folder is writable");
    let file = elf::Elf::open(&path);
    std::fs::remove_file(path).expect("the file is still there");
    let Some(file) = &file else { return };
    let Some(functions) = file.functions().or_else(|| file.exported_functions()) else { return };
    let named = functions.iter().inspect(|&(_, name)| drop(functions.name(name)));
    let mut addresses: Vec<u64> = named.flat_map(|(range, _)| range.step_by(8).take(16)).collect();
    addresses.sort_unstable();
    addresses.dedup();
    _ = dwarf::Search { file, package: None, wants_names_in: |_| true }.places(&addresses);
});
