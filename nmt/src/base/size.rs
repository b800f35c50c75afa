//! Sizes as people write them.

/// The size at the start of `text`, which may end in `k`, `m`, `g` or `t`, and what follows it.
pub(crate) fn take_size(text: &str) -> Option<(u64, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let unit = rest
        .bytes()
        .next()
        .and_then(|letter| b"kmgt".iter().position(|unit| unit.eq_ignore_ascii_case(&letter)));
    let (shift, rest) = unit.map_or((0, rest), |unit| (10 * (unit + 1), &rest[1..]));
    let bytes = digits.parse::<u64>().ok()?.checked_mul(1 << shift)?;
    Some((bytes.min(i64::MAX as u64), rest))
}

/// A whole text such as `4096`, `512k`, `512KB` or `2GiB`.
pub(crate) fn parse(text: &str) -> Option<u64> {
    let (bytes, rest) = take_size(text.trim())?;
    ["", "b", "ib"].iter().any(|ending| ending.eq_ignore_ascii_case(rest)).then_some(bytes)
}
