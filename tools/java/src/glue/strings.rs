//! String concatenation: each piece becomes a string, and a built-in joins them two at a time.

use anyhow::Result;

use super::generated::{Glue, Purpose, generate};
use super::write::malformed;
use crate::classfile::{Body, Constant, Dynamic, Invoke, Op, descriptor};
use crate::platform::names;
use crate::table::{ClassTable, Outcome, required};

// What stands for an argument and for a constant in a recipe.
const ARGUMENT: u16 = 1;
const CONSTANT: u16 = 2;

pub enum Piece<'a> {
    Text(&'a [u16]),
    /// The next argument, with its type.
    Argument(&'a str),
}

pub fn concatenation<'a>(site: &'a Dynamic<'a>) -> Outcome<Vec<Piece<'a>>> {
    let mut arguments = descriptor::parameters(site.descriptor).map(Piece::Argument);
    let mut texts = site.arguments.iter().map_while(|constant| match *constant {
        Constant::String(text) => Some(text),
        _ => None,
    });
    let mut pieces = Vec::new();
    let is_tag = |unit: &u16| matches!(*unit, ARGUMENT | CONSTANT);
    for run in texts.next().unwrap_or_default().chunk_by(|left, right| !is_tag(left) && !is_tag(right)) {
        pieces.push(match run {
            [ARGUMENT] => arguments.next().ok_or_else(|| malformed(site))?,
            [CONSTANT] => Piece::Text(texts.next().ok_or_else(|| malformed(site))?),
            text => Piece::Text(text),
        });
    }
    // `makeConcat` has no recipe.
    pieces.extend(arguments);
    // `"" + text` is a new object, which only a join makes.
    while !matches!(pieces[..], [_, _, ..] | [Piece::Argument("B" | "C" | "S" | "I" | "J" | "F" | "D")]) {
        pieces.push(Piece::Text(&[]));
    }
    Ok(pieces)
}

/// The call that turns a value into a string that is not null.
pub fn stringify(ty: &str) -> Op<'static> {
    let row = names::TEXT_OF.iter().find(|(types, _)| types.contains(&ty));
    Op::Invoke(Invoke::Static, row.map_or(names::OBJECT_TEXT, |&(_, call)| call))
}

pub fn string<'a>(table: &ClassTable<'a>, text: &str) -> Op<'a> {
    Op::Push(Constant::String(table.arena.alloc_slice_copy(&text.encode_utf16().collect::<Vec<_>>())))
}

/// Returns a file's bytes as Latin-1 text, from a method of its own, so that no other file is read with it.
pub fn resource_case<'a>(
    table: &mut ClassTable<'a>,
    glue: &mut Glue<'a>,
    number: i32,
    bytes: &[u8],
) -> Result<Body<'a>> {
    let descriptor = table.text(format!("(){}", descriptor::STRING));
    let method = generate(table, glue, Purpose::Resource(number), "resource", descriptor, |table| {
        let units = table.arena.alloc_slice_fill_iter(bytes.iter().map(|&byte| u16::from(byte)));
        Ok(Body::of([Op::Push(Constant::String(units)), Op::ReturnValue]))
    });
    Ok(Body::of([Op::Invoke(Invoke::Static, required(method)?), Op::ReturnValue]))
}
