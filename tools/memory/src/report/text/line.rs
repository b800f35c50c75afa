//! What one line of a text report says.
//!
//! A line is recognised by a marker anywhere in it, so a log's prefix and suffix do not matter, and
//! by its fields, not by a JDK version, since update releases take over newer fields.

use nmt::snapshot::{Counter, Frame, Mapped};

use crate::report::model::{Change, Figures, MAX_BYTES};

const LEDGER_LABELS: [&str; 6] =
    ["(malloc=", "(mmap: ", "(arena=", "(stack: ", "(tracking overhead=", "(reserved="];

pub enum Line<'a> {
    Blank,
    Title,
    Total {
        figures: Figures,
        scale: u64,
        prefix: &'a str,
    },
    TotalMalloc {
        counter: Counter,
        is_diff: bool,
    },
    /// `before` ends with the name, and starts with any prefix.
    Heading {
        before: &'a str,
        figures: Figures,
    },
    Threads(u64),
    Classes {
        instance: u64,
        array: u64,
    },
    Stacks(Mapped),
    Arena(Counter),
    Overhead(u64),
    /// Under a heading or under a call stack.
    Malloc {
        counter: Counter,
        change: i64,
        tag: Option<&'a str>,
    },
    /// Under a heading or under a call stack.
    Mmap {
        mapped: Mapped,
        change: i64,
        tag: Option<&'a str>,
    },
    MapTitle,
    Region {
        start: u64,
        end: u64,
        tag: &'a str,
        wholly_committed: bool,
    },
    CommittedRange {
        start: u64,
        end: u64,
    },
    /// Opens the ranges of a file that backs memory, such as ZGC's heap.
    FilesTitle,
    FileRange {
        bytes: u64,
        tag: &'a str,
    },
    SitesTitle,
    Frame(Frame),
    Guest(&'a str),
    OmittedSites,
    /// Someone's mark for lines that they left out.
    Ellipsis,
    /// It has the label of a figure, but no figure that can be read.
    Garbled,
    Other,
}

impl<'a> Line<'a> {
    pub fn read(text: &'a str) -> Self {
        let text = text.trim_end();
        if text.is_empty() {
            return Self::Blank;
        }
        let has = |marker| text.contains(marker);
        let recognised =
            stack_line(text).or_else(|| total(text)).or_else(|| heading(text)).or_else(|| ledger(text));
        recognised.unwrap_or_else(|| match () {
            () if has("Native Memory Tracking:") => Self::Title,
            () if has("Virtual memory map:") => Self::MapTitle,
            () if has("Details:") => Self::SitesTitle,
            () if has(" call sites weighting less than ") => Self::OmittedSites,
            () if has("Memory file details") => Self::FilesTitle,
            () if is_ellipsis(text) => Self::Ellipsis,
            () if LEDGER_LABELS.into_iter().any(has)
                && text.matches('(').count() <= text.matches(')').count() =>
            {
                Self::Garbled
            }
            () => Self::Other,
        })
    }
}

/// `...`, `[…]` or `<snip>` with nothing but blanks after it, and before it at most a prefix.
fn is_ellipsis(text: &str) -> bool {
    let word =
        text.split_whitespace().next_back().unwrap_or_default().trim_matches(['[', ']', '(', ')', '<', '>']);
    word == "…" || word == "snip" || (word.len() >= 3 && word.bytes().all(|byte| byte == b'.'))
}

fn total(text: &str) -> Option<Line<'_>> {
    if let Some((prefix, rest)) = text.split_once("Total: ") {
        let (figures, scale) = Fields(rest).figures()?;
        return Some(Line::Total { figures, scale, prefix });
    }
    let is_diff = !text.contains("malloc: ");
    let (before, rest) = text.split_once(if is_diff { "malloc=" } else { "malloc: " })?;
    if before.ends_with('(') {
        return None;
    }
    Some(Line::TotalMalloc { counter: Fields(rest).counter()?.0, is_diff })
}

fn heading(text: &str) -> Option<Line<'_>> {
    let start = text.rfind(" (reserved=")?;
    let mut fields = Fields(&text[start + 2..]);
    let (figures, _) = fields.figures()?;
    // A reservation site looks the same but for its tag, and the blank before it.
    let is_heading = fields.tag().is_none() && fields.0.contains(')') && !text[..start].ends_with("    ");
    is_heading.then_some(Line::Heading { before: &text[..start], figures })
}

fn ledger(text: &str) -> Option<Line<'_>> {
    let after = |marker| text.split_once(marker).map(|(_, rest)| Fields(rest));
    // A line that lost its end would give a wrong number.
    if text.matches('(').count() > text.matches(')').count() {
        return None;
    }
    if let Some(mut fields) = after("(stack: ") {
        Some(Line::Stacks(fields.mapped()?.0))
    } else if let Some(mut fields) = after("(arena=") {
        Some(Line::Arena(fields.counter()?.0))
    } else if let Some(mut fields) = after("(tracking overhead=") {
        Some(Line::Overhead(fields.amount()?.0))
    } else if let Some(mut fields) = after("(threads #").or_else(|| after("(thread #")) {
        Some(Line::Threads(fields.number()?))
    } else if let Some(mut fields) = after("(classes #") {
        Some(Line::Classes { instance: fields.number()?, array: 0 })
    } else if let Some(mut fields) = after("instance classes #") {
        Some(Line::Classes { instance: fields.number()?, array: after("array classes #")?.number()? })
    } else if let Some(mut fields) =
        after("(mmap: ").or_else(|| text.find("(reserved=").map(|at| Fields(&text[at + 1..])))
    {
        let (mapped, change) = fields.mapped()?;
        Some(Line::Mmap { mapped, change, tag: fields.tag() })
    } else {
        // In a diff, HotSpot prints the sites of the Thread tag with no label: `(15KB +9KB #7 +4)`.
        let labelled = after("(malloc=");
        let implied_tag = labelled.is_none().then_some("Thread");
        let mut fields = labelled.or_else(|| after("    (").filter(|fields| fields.0.ends_with(')')))?;
        let (counter, change, tag) = fields.counter()?;
        fields.0.starts_with(')').then_some(Line::Malloc { counter, change, tag: tag.or(implied_tag) })
    }
}

fn stack_line(text: &str) -> Option<Line<'_>> {
    if let Some((_, guest)) = text.split_once("[guest]") {
        return Some(Line::Guest(guest));
    }
    text.match_indices("[0x").find_map(|(start, _)| addressed(Fields(&text[start + 1..])))
}

fn addressed(mut fields: Fields<'_>) -> Option<Line<'_>> {
    let start = fields.address()?;
    if fields.skip("]") {
        return Some(Line::Frame(frame(start, fields.0)));
    }
    fields.skip("-").then_some(())?;
    let end = fields.address().filter(|&end| end >= start)?;
    fields.skip("]").then_some(())?;
    if fields.skip("committed") {
        return Some(Line::CommittedRange { start, end });
    }
    if fields.skip("allocated") {
        let tag = fields.0.split_once(" for ")?.1;
        return Some(Line::FileRange { bytes: end - start, tag: tag.strip_suffix(" from").unwrap_or(tag) });
    }
    fields.skip("reserved").then_some(())?;
    let wholly_committed = fields.skip("and committed");
    fields.amount()?;
    let tag = fields.0.strip_prefix(" for ")?;
    Some(Line::Region { start, end, tag: tag.strip_suffix(" from").unwrap_or(tag), wholly_committed })
}

/// `function+0x1f at file:line in library`, where each part may be missing.
fn frame(address: u64, text: &str) -> Frame {
    let mut frame = Frame::default();
    frame.address = address;
    let mut rest = text;
    // With no function, the offset is into the library and comes last.
    if text.starts_with(" in ") || text.starts_with(" at ") {
        if let Some((place, digits)) = text.rsplit_once("+0x") {
            (rest, frame.offset) = (place, u64::from_str_radix(digits, 16).unwrap_or(0));
        }
    } else if let Some((function, tail)) = text.rsplit_once("+0x") {
        let digits = tail.find(|digit: char| !digit.is_ascii_hexdigit()).unwrap_or(tail.len());
        frame.function = Some(function.trim_start().to_owned());
        frame.offset = u64::from_str_radix(&tail[..digits], 16).unwrap_or(0);
        rest = &tail[digits..];
    }
    if let Some((file, tail)) = rest.strip_prefix(" at ").and_then(|place| place.rsplit_once(':')) {
        let mut fields = Fields(tail);
        frame.file = Some(file.to_owned());
        frame.line = fields.number().and_then(|line| line.try_into().ok());
        rest = fields.0;
    }
    frame.library = rest.strip_prefix(" in ").map(str::to_owned);
    if frame.function.is_none() && frame.library.is_none() && !rest.trim().is_empty() {
        frame.function = Some(rest.trim().to_owned());
    }
    frame
}

/// The unread rest of a line.
#[derive(Clone, Copy)]
struct Fields<'a>(&'a str);

impl<'a> Fields<'a> {
    /// Passes `word` and the blanks before it, if it comes next.
    fn skip(&mut self, word: &str) -> bool {
        self.0.trim_start().strip_prefix(word).map(|rest| self.0 = rest).is_some()
    }

    fn digits(&mut self, radix: u32) -> Option<u64> {
        let text = self.0.trim_start();
        let (digits, rest) =
            text.split_at(text.find(|digit: char| !digit.is_digit(radix)).unwrap_or(text.len()));
        self.0 = rest;
        u64::from_str_radix(digits, radix).ok()
    }

    fn number(&mut self) -> Option<u64> {
        self.digits(10)
    }

    fn address(&mut self) -> Option<u64> {
        self.skip("0x").then(|| self.digits(16))?
    }

    /// Bytes, and the bytes in the unit that they were written in.
    fn amount(&mut self) -> Option<(u64, u64)> {
        let number = self.number()?;
        let units = [("KB", 1 << 10), ("MB", 1 << 20), ("GB", 1 << 30), ("B", 1)];
        let scale = units.into_iter().find(|(unit, _)| self.skip(unit)).map_or(1, |(_, scale)| scale);
        // Otherwise `1,024KB`, `1.5MB` or `8kB` would pass for a few bytes.
        let rest = self.0.strip_prefix([',', '.', '\'', '_']).filter(|_| scale == 1);
        let goes_on = rest.map_or_else(
            || self.0.starts_with(char::is_alphanumeric),
            |rest| rest.starts_with(|next: char| next.is_ascii_digit()),
        );
        let is_spaced = scale == 1
            && self.0.strip_prefix(' ').is_some_and(|rest| {
                rest.starts_with(|next: char| next.is_ascii_digit() || "kKmMgG".contains(next))
            });
        (!goes_on && !is_spaced).then_some(())?;
        Some((number.checked_mul(scale).filter(|&bytes| bytes <= MAX_BYTES)?, scale))
    }

    fn change(&mut self) -> Option<i64> {
        let mut ahead = *self;
        let sign = [("+", 1), ("-", -1)].into_iter().find(|(sign, _)| ahead.skip(sign))?.1;
        let (bytes, _) = ahead.amount()?;
        *self = ahead;
        Some(sign * bytes as i64)
    }

    /// `reserved=A[ D], committed=A[ D]`, and its scale.
    fn figures(&mut self) -> Option<(Figures, u64)> {
        self.skip("reserved=").then_some(())?;
        let ((reserved, scale), reserved_change) = (self.amount()?, self.change());
        (self.skip(",") && self.skip("committed=")).then_some(())?;
        let ((committed, committed_scale), committed_change) = (self.amount()?, self.change());
        let change = reserved_change.or(committed_change).map(|_| Change {
            reserved: reserved_change.unwrap_or(0),
            committed: committed_change.unwrap_or(0),
        });
        (scale == committed_scale).then_some((Figures { reserved, committed, change }, scale))
    }

    /// The figures with their peak, and the change of committed bytes.
    fn mapped(&mut self) -> Option<(Mapped, i64)> {
        let (figures, _) = self.figures()?;
        let mut mapped = Mapped::default();
        (mapped.reserved, mapped.committed) = (figures.reserved, figures.committed);
        if self.skip(", at peak") {
            mapped.peak = mapped.committed;
        } else if self.skip(", peak=") {
            mapped.peak = self.amount()?.0;
        }
        Some((mapped, figures.change.unwrap_or_default().committed))
    }

    /// `A[ tag=NAME][ D][ #N[ d]]` and any peak after it. Gives the counter, its change and its tag.
    fn counter(&mut self) -> Option<(Counter, i64, Option<&'a str>)> {
        let mut counter = Counter::default();
        counter.bytes = self.amount()?.0;
        self.skip(",");
        let tag = self.tag();
        let change = self.change().unwrap_or(0);
        self.skip(",");
        if self.skip("#") {
            counter.count = self.number()?;
            self.change();
        }
        if self.0.contains("at peak") {
            (counter.peak.bytes, counter.peak.count) = (counter.bytes, counter.count);
        } else if let Some((_, peak)) = self.0.split_once("peak=") {
            let mut peak = Fields(peak);
            counter.peak.bytes = peak.amount()?.0;
            peak.skip(",");
            counter.peak.count = peak.skip("#").then(|| peak.number()).flatten().unwrap_or(0);
        }
        Some((counter, change, tag))
    }

    /// A name may hold spaces and parentheses, so it ends where only figures and the `)` are left.
    fn tag(&mut self) -> Option<&'a str> {
        ["tag=", "type=", "Tag=", "Type="].into_iter().find(|label| self.skip(label))?;
        let mut depth = 0usize;
        let close = self.0.find(|letter| {
            let closes_field = letter == ')' && depth == 0;
            depth = (depth + usize::from(letter == '(')).saturating_sub(usize::from(letter == ')'));
            closes_field
        })?;
        let mut name = &self.0[..close];
        // From the end: the count's change, the count, and the change of bytes.
        for marks in [&['+', '-'][..], &['#'], &['+', '-']] {
            let is_figure = |word: &str| {
                let digits = word.strip_prefix(marks).map(|word| word.trim_end_matches(['K', 'M', 'G', 'B']));
                digits.is_some_and(|digits| digits.parse::<u64>().is_ok())
            };
            name = name.rsplit_once(' ').filter(|(_, last)| is_figure(last)).map_or(name, |(rest, _)| rest);
        }
        self.0 = &self.0[name.len()..];
        Some(name.trim_end_matches(','))
    }
}
