//! Files, lines and inlined calls for a batch of addresses, in one pass over the DWARF that covers them.
//!
//! A general symbolizer indexes whatever it reads, which takes a hundred megabytes in a large
//! program. A report is wanted most when memory is short, so this keeps nothing but its answers.

use gimli::{AttributeValue, DebugInfoOffset, DebuggingInformationEntry, Result, constants as dw};
use std::collections::BTreeMap;
use std::path::Path;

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

pub(super) struct DebugInfo<'a> {
    dwarf: gimli::Dwarf<Reader<'a>>,
    /// The units that have code, ascending.
    units: Vec<DebugInfoOffset>,
    /// The last unit that a reference led to.
    foreign: Option<Unit<'a>>,
    wants_names_in: fn(&str) -> bool,
}

impl<'a> DebugInfo<'a> {
    pub fn new(section: impl Fn(&str) -> &'a [u8], wants_names_in: fn(&str) -> bool) -> Result<Self> {
        let load = |id: gimli::SectionId| Result::Ok(Reader::new(section(id.name()), Default::default()));
        Ok(DebugInfo { dwarf: gimli::Dwarf::load(load)?, units: Vec::new(), foreign: None, wants_names_in })
    }

    /// The places of each of the ascending `addresses`, innermost first. `pause` is called whenever
    /// what has been read is no longer needed. A unit that cannot be read gives no places.
    pub fn places(&mut self, addresses: &[u64], pause: impl Fn()) -> BTreeMap<u64, Vec<Place>> {
        let mut places = BTreeMap::new();
        for (unit, mut probes) in self.by_unit(addresses).unwrap_or_default() {
            probes.sort_by_key(|probe| probe.address);
            _ = self.search(unit, &mut probes, &mut places, &pause);
        }
        places
    }

    fn by_unit(&mut self, addresses: &[u64]) -> Result<BTreeMap<DebugInfoOffset, Vec<Probe<'a>>>> {
        let mut by_unit = BTreeMap::<_, Vec<_>>::new();
        let mut headers = self.dwarf.debug_aranges.headers();
        while let Some(header) = headers.next()? {
            self.units.push(header.debug_info_offset());
            let mut entries = header.entries();
            while let Ok(Some(entry)) = entries.next() {
                for &address in &addresses[covered(addresses, |address| *address, entry.range())] {
                    let probe = Probe { address, ..Probe::default() };
                    by_unit.entry(header.debug_info_offset()).or_default().push(probe);
                }
            }
        }
        self.units.sort_unstable();
        Ok(by_unit)
    }

    fn search(
        &mut self,
        unit: DebugInfoOffset,
        probes: &mut [Probe<'a>],
        places: &mut BTreeMap<u64, Vec<Place>>,
        pause: impl Fn(),
    ) -> Result<()> {
        let unit = self.dwarf.unit(self.dwarf.debug_info.header_from_offset(unit)?)?;
        find_inlined_calls(unit.unit_ref(&self.dwarf), probes)?;
        pause();
        find_rows(&unit, probes)?;
        for probe in probes.iter() {
            let (mut position, mut chain) = (probe.row, Vec::new());
            // The function that holds the address comes last. Line tables alone may have no entry for it.
            for call in probe.inlined_calls.iter().rev().map(Some).chain([None]) {
                let file = position.0.and_then(|file| file_name(unit.unit_ref(&self.dwarf), file));
                let named = call.filter(|_| file.as_deref().is_none_or(self.wants_names_in));
                let function = named.and_then(|call| self.function_name(&unit, call));
                let line = position.1.and_then(|line| line.try_into().ok()).filter(|line| *line != 0);
                chain.push(Place { function, file, line });
                let number = |name| call?.attr(name)?.udata_value();
                position = (number(dw::DW_AT_call_file), number(dw::DW_AT_call_line));
            }
            places.insert(probe.address, chain);
        }
        pause();
        Ok(())
    }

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
    let parts = [unit.comp_dir, directory, text(file.path_name())].into_iter().flatten();
    let path = parts.fold(Path::new("").to_owned(), |path, part| path.join(&*part.to_string_lossy()));
    path.into_os_string().into_string().ok()
}
