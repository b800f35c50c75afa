//! Reading the counters of an hsperfdata file.

use std::collections::BTreeMap;
use std::fmt;

use crate::terminal::printable;

const MAGIC: &[u8] = &[0xca, 0xfe, 0xc0, 0xc0];
const ENTRY_HEADER_BYTES: usize = 20;

#[derive(Debug)]
enum Value {
    Number(i64),
    Text(String),
}

#[derive(Debug)]
pub struct Counters(BTreeMap<String, Value>);

impl Counters {
    /// `None` for a file that is damaged, not ready yet, or from a machine of the other byte order.
    pub fn parse(file: &[u8]) -> Option<Self> {
        let native_order = u8::from(cfg!(target_endian = "little"));
        let &[order, 2, _, 1] = file.strip_prefix(MAGIC)?.first_chunk()? else { return None };
        if order != native_order {
            return None;
        }
        let mut counters = BTreeMap::new();
        let mut rest = file.get(offset_at(file, 24)?..)?;
        for _ in 0..offset_at(file, 28)? {
            let length = offset_at(rest, 0).filter(|&length| length >= ENTRY_HEADER_BYTES)?;
            let (entry, following) = rest.split_at_checked(length)?;
            rest = following;
            let data = entry.get(offset_at(entry, 16)?..)?;
            let value = match entry[12] {
                b'J' => Value::Number(i64::from_ne_bytes(*data.first_chunk()?)),
                b'B' => Value::Text(text_before_nul(data)),
                _ => continue,
            };
            counters.insert(text_before_nul(entry.get(offset_at(entry, 4)?..)?), value);
        }
        Some(Self(counters))
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        match self.0.get(name)? {
            Value::Number(number) => u64::try_from(*number).ok(),
            Value::Text(_) => None,
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        match self.0.get(name)? {
            Value::Text(text) => Some(text),
            Value::Number(_) => None,
        }
    }
}

/// The text of `PerfCounter.print`.
impl fmt::Display for Counters {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(name, value)| match value {
            Value::Number(number) => writeln!(formatter, "{}={number}", printable(name)),
            Value::Text(text) => writeln!(formatter, "{}=\"{}\"", printable(name), printable(text)),
        })
    }
}

fn offset_at(bytes: &[u8], position: usize) -> Option<usize> {
    usize::try_from(i32::from_ne_bytes(*bytes.get(position..)?.first_chunk()?)).ok()
}

fn text_before_nul(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}
