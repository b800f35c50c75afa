//! Strings in `"` and unusual names in backticks, both ways.

use std::fmt::Write;

pub(super) fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || "_$<>".contains(character)
}

/// Whether one dot-free part of a name can go without backticks.
pub(super) fn is_plain(part: &str) -> bool {
    !part.is_empty()
        && part.chars().all(is_name_character)
        && !part.starts_with(|first: char| first.is_ascii_digit())
}

pub(super) fn quote(units: impl Iterator<Item = u16>, mark: char) -> String {
    let mut text = String::from(mark);
    for decoded in char::decode_utf16(units) {
        match decoded {
            Ok('\n') => text += "\\n",
            Ok('\t') => text += "\\t",
            Ok(character) if character == mark || character == '\\' => text.extend(['\\', character]),
            Ok(character) if character.is_alphanumeric() || (' '..='~').contains(&character) => {
                text.push(character)
            }
            Ok(character) => {
                character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(text, "\\u{unit:04x}"))
            }
            Err(error) => _ = write!(text, "\\u{:04x}", error.unpaired_surrogate()),
        }
    }
    text.push(mark);
    text
}

/// Reads from just after an opening mark, and gives the text with the bytes read; or else the
/// position of a problem.
pub(super) fn unquote(source: &str, mark: char) -> Result<(Vec<u16>, usize), (usize, String)> {
    let mut units = Vec::new();
    let mut characters = source.char_indices();
    while let Some((at, character)) = characters.next() {
        let character = match character {
            '\\' => match characters.next().map(|(_, escaped)| escaped) {
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some(escaped @ ('\\' | '"' | '`')) => escaped,
                Some('u') => {
                    let digits = characters.as_str().get(..4).filter(|digits| !digits.starts_with('+'));
                    let unit = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok());
                    units.push(unit.ok_or((at, "`\\u` needs four hexadecimal digits".to_owned()))?);
                    characters.nth(3);
                    continue;
                }
                _ => return Err((at, r#"the escapes are \n, \r, \t, \\, \", \` and \uXXXX"#.to_owned())),
            },
            char::REPLACEMENT_CHARACTER => {
                return Err((at, "the file is not UTF-8 here; U+FFFD itself is written \\ufffd".to_owned()));
            }
            _ if character == mark => return Ok((units, at + 1)),
            _ => character,
        };
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
    Err((source.len(), format!("the closing {mark} is missing")))
}

pub(super) const RECEIVER: &str = "this";
