//! Files, lines and inlined calls for a batch of addresses, in one pass over the DWARF that covers them.
//!
//! A general symbolizer indexes whatever it reads, which takes a hundred megabytes in a large
//! program. A report is wanted most when memory is short, so this keeps nothing but its answers.

use super::elf::Elf;
use gimli::{AttributeValue, DebugInfoOffset, DebuggingInformationEntry, Result, SectionId, constants as dw};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

type Reader<'a> = gimli::EndianSlice<'a, gimli::NativeEndian>;
type Unit<'a> = gimli::Unit<Reader<'a>>;
type UnitRef<'u, 'a> = gimli::UnitRef<'u, Reader<'a>>;
type Entry<'a> = DebuggingInformationEntry<Reader<'a>>;

/// A place in one function's source.
#[derive(Default)]
pub(super) struct Place {
    /// As the file spells it; absent for the function that holds the others, and in unwanted files.
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// An address, with what has been found out about it within its unit.
#[derive(Default)]
struct Probe<'a> {
    address: u64,
    /// The line table's file number and line.
    row: (Option<u64>, Option<u64>),
    /// Outermost first.
    inlined_calls: Vec<Entry<'a>>,
}

/// The places of addresses, innermost first.
type Places = BTreeMap<u64, Vec<Place>>;

/// What to look up, and where.
pub(super) struct Search<'a> {
    pub file: &'a Elf,
    /// The `.dwp` file that holds the split units, if the program has one.
    pub package: Option<&'a Elf>,
    pub wants_names_in: fn(&str) -> bool,
}

/// The sections of one file. Those that only describe variables and types are not worth unpacking.
fn sections<'a>(file: &'a Elf, is_split: bool) -> impl Fn(SectionId) -> Result<Cow<'a, [u8]>> {
    use SectionId::*;
    move |id| {
        // A package checks each of its sections against its index.
        let is_needed =
            is_split || !matches!(id, DebugLoc | DebugLocLists | DebugTypes | DebugMacinfo | DebugMacro);
        let name = if is_split { id.dwo_name() } else { Some(id.name()) };
        Ok(name.filter(|_| is_needed).map(|name| file.section(name)).unwrap_or_default())
    }
}

fn reader(section: &impl AsRef<[u8]>) -> Reader<'_> {
    Reader::new(section.as_ref(), Default::default())
}

impl Search<'_> {
    /// The places of each of the ascending `addresses`. A unit that cannot be read gives none.
    pub fn places(&self, addresses: &[u64]) -> Result<Places> {
        let own = gimli::DwarfSections::load(sections(self.file, false))?;
        let dwarf = own.borrow(reader);
        let packaged =
            self.package.map(|file| gimli::DwarfPackageSections::load(sections(file, true))).transpose()?;
        let package = packaged.as_ref().and_then(|it| it.borrow(reader, reader(b"")).ok());
        let (units, by_unit) = group_by_unit(&dwarf, addresses)?;
        let (mut places, mut names) = (Places::new(), Names { dwarf: &dwarf, units, foreign: None });
        for (offset, mut addresses) in by_unit {
            addresses.sort_unstable();
            let Ok(unit) = dwarf.debug_info.header_from_offset(offset).and_then(|it| dwarf.unit(it)) else {
                continue;
            };
            let home = unit.unit_ref(&dwarf);
            let found = self.in_split_unit(home, package.as_ref(), &addresses);
            places.extend(
                found.or_else(|| self.in_unit(home, &mut names, &unit, &addresses).ok()).unwrap_or_default(),
            );
            self.package.into_iter().chain([self.file]).for_each(Elf::evict);
        }
        Ok(places)
    }

    /// With split debug information, the program has only the lines of a unit. Its functions are in the
    /// package or in a `.dwo` file of its own.
    fn in_split_unit<'a>(
        &self,
        home: UnitRef<'_, 'a>,
        package: Option<&gimli::DwarfPackage<Reader<'a>>>,
        addresses: &[u64],
    ) -> Option<Places> {
        let search = |split: gimli::Dwarf<Reader<'_>>| {
            let mut unit =
                split.unit(split.units().next().ok()??).ok().filter(|it| it.dwo_id == home.dwo_id)?;
            (unit.low_pc, unit.addr_base) = (home.low_pc, home.addr_base);
            if unit.header.version() < 5 {
                unit.rnglists_base = home.rnglists_base;
            }
            self.in_unit(
                home,
                &mut Names { dwarf: &split, units: Vec::new(), foreign: None },
                &unit,
                addresses,
            )
            .ok()
        };
        let id = home.dwo_id?;
        if let Some(split) = package.and_then(|package| package.find_cu(id, home.dwarf).ok()?) {
            return search(split);
        }
        let file = Elf::open(&joined([home.comp_dir, home.attr_string(home.dwo_name().ok()??).ok()]))?;
        let loaded = gimli::DwarfSections::load(sections(&file, true)).ok()?;
        let mut split = loaded.borrow(reader);
        split.file_type = gimli::DwarfFileType::Dwo;
        split.debug_addr = home.dwarf.debug_addr;
        split.ranges.set_debug_ranges(*home.dwarf.ranges.debug_ranges());
        search(split)
    }

    /// Takes lines and files from `home`, and inlined calls from `unit`. The two differ only if the unit is
    /// split.
    fn in_unit<'a>(
        &self,
        home: UnitRef<'_, '_>,
        names: &mut Names<'_, 'a>,
        unit: &Unit<'a>,
        addresses: &[u64],
    ) -> Result<Places> {
        let mut probes: Vec<_> =
            addresses.iter().map(|&address| Probe { address, ..Probe::default() }).collect();
        // Lines are worth having even if the inlined calls cannot be read.
        _ = find_inlined_calls(unit.unit_ref(names.dwarf), &mut probes);
        self.file.evict();
        find_rows(&home, &mut probes)?;
        let mut places = Places::new();
        for probe in &probes {
            let (mut position, mut chain) = (probe.row, Vec::new());
            // The function that holds the address comes last. Line tables alone may have no entry for it.
            for call in probe.inlined_calls.iter().rev().map(Some).chain([None]) {
                let file = position.0.and_then(|file| file_name(home, file));
                let named = call.filter(|_| file.as_deref().is_none_or(self.wants_names_in));
                let function = named.and_then(|call| names.function_name(unit, call));
                let line = position.1.and_then(|line| line.try_into().ok()).filter(|line| *line != 0);
                chain.push(Place { function, file, line });
                let number = |name| call?.attr(name)?.udata_value();
                position = (number(dw::DW_AT_call_file), number(dw::DW_AT_call_line));
            }
            places.insert(probe.address, chain);
        }
        Ok(places)
    }
}

type ByUnit = BTreeMap<DebugInfoOffset, Vec<u64>>;

/// The units that the index of addresses lists, ascending, and the addresses that each unit covers.
fn group_by_unit(
    dwarf: &gimli::Dwarf<Reader<'_>>,
    addresses: &[u64],
) -> Result<(Vec<DebugInfoOffset>, ByUnit)> {
    let (mut listed, mut by_unit) = (Vec::new(), ByUnit::new());
    let mut add = |unit, range| {
        for &address in &addresses[covered(addresses, |address| *address, range)] {
            by_unit.entry(unit).or_default().push(address);
        }
    };
    let mut headers = dwarf.debug_aranges.headers();
    while let Some(header) = headers.next()? {
        listed.push(header.debug_info_offset());
        let mut entries = header.entries();
        while let Ok(Some(entry)) = entries.next() {
            add(header.debug_info_offset(), entry.range());
        }
    }
    listed.sort_unstable();
    // Not every compiler writes the index. Its other units have to be asked one by one.
    let mut headers = dwarf.units();
    while let Ok(Some(header)) = headers.next() {
        if let Some(offset) =
            header.debug_info_offset().filter(|offset| listed.binary_search(offset).is_err())
            && let Ok(mut ranges) = dwarf.unit(header).and_then(|unit| dwarf.unit_ranges(&unit))
        {
            while let Ok(Some(range)) = ranges.next() {
                add(offset, range);
            }
        }
    }
    Ok((listed, by_unit))
}

/// Finds the names of inlined functions, which may be declared in other units.
struct Names<'d, 'a> {
    dwarf: &'d gimli::Dwarf<Reader<'a>>,
    /// Some of the units, ascending, from which to search for the others.
    units: Vec<DebugInfoOffset>,
    /// The last unit that a reference led to.
    foreign: Option<Unit<'a>>,
}

impl<'a> Names<'_, 'a> {
    /// Follows an inlined call to its function, and on to that function's declaration.
    fn function_name(&mut self, home: &Unit<'a>, call: &Entry<'a>) -> Option<String> {
        const MAX_REFERENCES: usize = 4;
        let (mut entry, mut is_foreign) = (call.clone(), false);
        for _ in 0..MAX_REFERENCES {
            let either = |one, other| entry.attr_value(one).or_else(|| entry.attr_value(other));
            let unit = if is_foreign { self.foreign.as_ref()? } else { home };
            if let Some(name) = either(dw::DW_AT_linkage_name, dw::DW_AT_name) {
                return Some(self.dwarf.attr_string(unit, name).ok()?.to_string_lossy().into_owned());
            }
            entry = match either(dw::DW_AT_abstract_origin, dw::DW_AT_specification)? {
                AttributeValue::UnitRef(offset) => unit.entry(offset).ok()?,
                AttributeValue::DebugInfoRef(offset) => {
                    is_foreign = true;
                    let unit = self.unit_holding(offset)?;
                    unit.entry(offset.to_unit_offset(&unit.header)?).ok()?
                }
                _ => return None,
            };
        }
        None
    }

    fn unit_holding(&mut self, offset: DebugInfoOffset) -> Option<&Unit<'a>> {
        if self.foreign.as_ref().is_none_or(|unit| offset.to_unit_offset(&unit.header).is_none()) {
            let earlier = &self.units[..self.units.partition_point(|start| *start <= offset)];
            let mut start = earlier.last().map_or(0, |start| start.0);
            let header = loop {
                let header = self.dwarf.debug_info.header_from_offset(DebugInfoOffset(start)).ok()?;
                start += header.length_including_self();
                if start > offset.0 {
                    break header;
                }
            };
            self.foreign = self.dwarf.unit(header).ok();
        }
        self.foreign.as_ref()
    }
}

/// The indices of the ascending `items` that lie in `range`. The linker moves the ranges of code
/// that it drops to address zero, so those hold nothing.
fn covered<T>(items: &[T], address: impl Fn(&T) -> u64, range: gimli::Range) -> std::ops::Range<usize> {
    let below = |bound| items.partition_point(|item| address(item) < bound);
    if range.begin == 0 || range.begin >= range.end { 0..0 } else { below(range.begin)..below(range.end) }
}

fn find_inlined_calls<'a>(unit: UnitRef<'_, 'a>, probes: &mut [Probe<'a>]) -> Result<()> {
    let (mut entries, mut entry) = (unit.entries_raw(None)?, Entry::null());
    while !entries.is_empty() {
        let is_scope = entries.read_entry(&mut entry)?
            && matches!(entry.tag(), dw::DW_TAG_subprogram | dw::DW_TAG_inlined_subroutine);
        if !is_scope {
            continue;
        }
        let (mut ranges, mut is_hit) = (unit.die_ranges(&entry)?, false);
        while let Some(range) = ranges.next()? {
            let inside = covered(probes, |probe| probe.address, range);
            for probe in &mut probes[inside] {
                // Functions with the same code may have been folded into one; the last is kept.
                match entry.tag() {
                    dw::DW_TAG_subprogram => probe.inlined_calls.clear(),
                    _ => probe.inlined_calls.push(entry.clone()),
                }
                is_hit = true;
            }
        }
        while !is_hit && entries.next_depth() > entry.depth() {
            if let Some(abbreviation) = entries.read_abbreviation()? {
                entries.skip_attributes(abbreviation.attributes())?;
            }
        }
    }
    Ok(())
}

fn find_rows(unit: &Unit<'_>, probes: &mut [Probe<'_>]) -> Result<()> {
    let Some(program) = unit.line_program.clone() else { return Ok(()) };
    let (mut rows, mut previous, mut sequence_start) = (program.rows(), None::<gimli::LineRow>, 0);
    while let Some((_, row)) = rows.next_row()? {
        match previous {
            None => sequence_start = row.address(),
            Some(previous) if sequence_start != 0 => {
                let range = gimli::Range { begin: previous.address(), end: row.address() };
                let inside = covered(probes, |probe| probe.address, range);
                let position = (Some(previous.file_index()), previous.line().map(u64::from));
                probes[inside].iter_mut().for_each(|probe| probe.row = position);
            }
            Some(_) => {}
        }
        previous = (!row.end_sequence()).then_some(*row);
    }
    Ok(())
}

fn file_name(unit: UnitRef<'_, '_>, number: u64) -> Option<String> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(number)?;
    let text = |value| unit.attr_string(value).ok();
    let directory = file.directory(header).filter(|_| file.directory_index() != 0).and_then(text);
    joined([unit.comp_dir, directory, text(file.path_name())]).into_os_string().into_string().ok()
}

fn joined<'a>(parts: impl IntoIterator<Item = Option<Reader<'a>>>) -> PathBuf {
    parts.into_iter().flatten().fold(PathBuf::new(), |path, part| path.join(&*part.to_string_lossy()))
}
