//! Making strings, and interning them.

use std::hash::Hasher;
use std::sync::atomic::Ordering::{Relaxed, Release};

use bytecode::{CoreClass, Type};
use gc::raw::Ref;
use nmt::Tag;
use rustc_hash::FxHasher;

use super::allocation::{allocate, bump, new_data};
use super::budget;
use super::object::{Data, Object, Text};
use super::shared::Shared;
use super::tables::strings::{Interned, Literal, spread};
use super::thread::Thread;
use super::throw::Throw;

/// Comes before the program interns a string. This is a safepoint.
pub(crate) fn ask_to_intern(thread: &mut Thread) -> Result<(), Throw> {
    let table = &thread.state().strings.interned;
    let fill = || {
        let table = table.lock();
        (table.len(), table.capacity())
    };
    let reserve = |more| Tag::SYMBOL.scope(|| table.lock().reserve(more, |entry| spread(entry.hash)));
    budget::ask_for_entry(thread, size_of::<Interned>(), fill, reserve)
}

pub(crate) fn intern<'t>(thread: &'t Thread, string: Object<'t>) -> Object<'t> {
    let text = string.text().unwrap_or_default();
    let mut hasher = FxHasher::default();
    text.units().for_each(|unit| hasher.write_u16(unit));
    let hash = hasher.finish() as u32;
    // SAFETY: the collector keeps the table current.
    let object_of = |entry: &Interned| unsafe { thread.object(entry.string) };
    let has_same_text = |other: Text| other.len() == text.len() && other.units().eq(text.units());
    let matches = |entry: &Interned| {
        entry.hash == hash && object_of(entry).and_then(Object::text).is_some_and(has_same_text)
    };
    let mut table = thread.state().strings.interned.lock();
    if let Some(known) = table.find(spread(hash), matches).and_then(object_of) {
        return known;
    }
    let mut insert = || {
        table
            .insert_unique(spread(hash), Interned { hash, string: string.reference() }, |it| spread(it.hash));
    };
    Tag::SYMBOL.scope(&mut insert);
    string
}

pub(crate) fn new_string(thread: &mut Thread, text: &str) -> Result<Ref, Throw> {
    match text.is_ascii() {
        true => build_string(thread, text.len(), false, |_, data| data.write(text.as_bytes())),
        false => new_string_of(thread, text.encode_utf16()),
    }
}

pub(crate) fn new_string_of(
    thread: &mut Thread,
    units: impl Iterator<Item = u16> + Clone,
) -> Result<Ref, Throw> {
    let is_wide = units.clone().any(|unit| unit > 0xff);
    let width = 1 + usize::from(is_wide);
    build_string(thread, units.clone().count() * width, is_wide, |_, data| {
        let bytes = units.flat_map(|unit| unit.to_le_bytes().into_iter().take(width));
        data.atomics().iter().zip(bytes).for_each(|(cell, byte)| cell.store(byte, Relaxed));
    })
}

/// A string of `size` bytes, which `fill` writes.
pub(crate) fn build_string(
    thread: &mut Thread,
    size: usize,
    is_wide: bool,
    fill: impl FnOnce(&Thread, Data),
) -> Result<Ref, Throw> {
    let program = &thread.state().program;
    let bytes = new_data(thread, Type::BYTE, size, fill)?;
    // SAFETY: both are current where they are used, and a string has these fields.
    unsafe {
        let ty = program.core_type(CoreClass::String);
        let (string, bytes) = match bump(thread, ty, None) {
            Some(string) => (Ok(string), bytes),
            None => thread.keeping(bytes, |thread| allocate(thread, ty, None)),
        };
        let string = string?;
        thread.store_reference(string, program.layout.core.string_value, bytes);
        thread.object(string).inspect(|it| it.store::<i8>(program.layout.core.string_coder, is_wide.into()));
        Ok(string)
    }
}

pub(crate) fn resolve_literal(thread: &mut Thread, literal: &Literal) -> Result<(), Throw> {
    // SAFETY: the text is in the same arena as this literal.
    let bytes = unsafe { literal.bytes.get() };
    let fresh = build_string(thread, bytes.len(), literal.is_wide, |_, data| data.write(bytes))?;
    // SAFETY: it has just been allocated.
    let string = unsafe { thread.object(fresh) }.map_or(fresh, |fresh| intern(thread, fresh).reference());
    if literal.string.compare_exchange(0, string.to_bits(), Release, Relaxed).is_ok() {
        Tag::SYMBOL.scope(|| thread.state().strings.literals.lock().resolved.push(Shared::new(literal)));
    }
    Ok(())
}
