//! JFR's numbers, strings and records.

const NULL_STRING: u8 = 0;
const STRING_IN_UTF8: u8 = 3;
/// A record's size counts itself, so it is patched in afterwards as a padded number.
const SIZE_BYTES: usize = 4;

#[derive(Default)]
pub(super) struct Encoder(pub Vec<u8>);

impl Encoder {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn byte(&mut self, byte: u8) -> &mut Self {
        self.0.push(byte);
        self
    }

    /// LEB128, except that a ninth byte holds eight bits.
    pub(super) fn number(&mut self, mut number: u64) -> &mut Self {
        for _ in 0..8 {
            if number < 0x80 {
                break;
            }
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8)
    }

    pub(super) fn count(&mut self, count: usize) -> &mut Self {
        self.number(count as u64)
    }

    pub(super) fn text(&mut self, text: &str) -> &mut Self {
        self.byte(STRING_IN_UTF8).count(text.len()).0.extend_from_slice(text.as_bytes());
        self
    }

    pub(super) fn no_text(&mut self) -> &mut Self {
        self.byte(NULL_STRING)
    }

    pub(super) fn record(&mut self, type_id: u64, payload: impl FnOnce(&mut Self)) {
        let start = self.len();
        self.0.extend([0x80, 0x80, 0x80, 0]);
        payload(self.number(type_id));
        let size = self.len() - start;
        debug_assert!(size < 1 << (7 * SIZE_BYTES));
        for (index, byte) in self.0[start..][..SIZE_BYTES].iter_mut().enumerate() {
            *byte |= (size >> (7 * index)) as u8 & 0x7f;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ninth_byte_holds_eight_bits() {
        let encoded = |number| Encoder::default().number(number).0.clone();
        assert_eq!(encoded(127), [0x7f]);
        assert_eq!(encoded(300), [0xac, 0x02]);
        assert_eq!(encoded(1 << 56), [0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x01]);
        assert_eq!(encoded(u64::MAX), [0xff; 9]);
    }
}
