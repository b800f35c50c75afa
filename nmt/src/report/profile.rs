//! The `profile` and `profile.diff` reports.

use super::scale::Scale;
use crate::profile::{Profile, Site};
use crate::snapshot::Frame;
use std::fmt::{self, Display, Formatter};

const LISTED_SITES: usize = 30;
/// This many of the sites are followed by their largest stack.
const LISTED_STACKS: usize = 8;

impl Profile {
    /// A table of the largest sites, then the largest stack of the first few.
    pub fn to_text(&self, scale: Scale) -> String {
        fmt::from_fn(|out| Text { profile: self, scale }.write(out)).to_string()
    }

    /// The largest stacks of a profile in which every block was sampled.
    pub(crate) fn exact_stacks(&self) -> String {
        let (text, sites) = (Text { profile: self, scale: Scale::Bytes }, self.sites());
        let write = |out: &mut Formatter<'_>, site: &Site<'_>| {
            write!(out, "\n{} bytes from ", site.estimated_bytes)?;
            text.write_stack(out, site)
        };
        fmt::from_fn(|out| sites.iter().take(LISTED_STACKS).try_for_each(|site| write(out, site))).to_string()
    }
}

struct Text<'a> {
    profile: &'a Profile,
    scale: Scale,
}

impl Text<'_> {
    fn write(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let Profile { interval, is_change, tracked_bytes, .. } = *self.profile;
        writeln!(
            out,
            "\nNative Memory Profile{}:\n",
            if is_change { ", change since the baseline" } else { "" }
        )?;
        let pace = match interval {
            0 => "Sampling is off now".to_owned(),
            _ if interval % 1024 == 0 => {
                format!("One is taken in every {} allocated", Scale::KB.amount(interval))
            }
            _ => format!("One is taken in every {interval} bytes allocated"),
        };
        writeln!(out, "(Figures with ~ are estimates from samples. {pace}.)\n")?;
        writeln!(out, "Live malloc: {}, exactly", self.amount(tracked_bytes, self.scale))?;
        let sampled = self.amount(self.profile.estimated_bytes(), self.scale);
        writeln!(out, "    Sampled: ~{sampled}, which leaves out blocks made while sampling was off\n")?;

        let mut sites = self.profile.sites();
        sites.retain(|site| self.scale.shows(site.estimated_bytes.unsigned_abs()));
        // A change also lists what shrank most, at the end.
        let mut sizes: Vec<u64> = sites.iter().map(|site| site.estimated_bytes.unsigned_abs()).collect();
        sizes.sort_unstable_by(|one, other| other.cmp(one));
        let omitted_up_to = sizes.get(LISTED_SITES).copied().unwrap_or(0);
        let is_listed = |(rank, site): &(usize, &Site<'_>)| {
            *rank < LISTED_STACKS || site.estimated_bytes.unsigned_abs() > omitted_up_to
        };
        let listed: Vec<&Site<'_>> =
            sites.iter().enumerate().filter(is_listed).map(|(_, site)| site).collect();
        if listed.is_empty() {
            return Ok(());
        }
        writeln!(out, "{:>14} {:>11} {:>8}  Site (tag)", "Size", "Blocks", "Samples")?;
        for site in &listed {
            let size = format!("~{}", self.amount(site.estimated_bytes, self.scale));
            let blocks = format!("~{}", self.amount(site.estimated_blocks, Scale::Bytes));
            writeln!(
                out,
                "{size:>14} {blocks:>11} {:>8}  {}",
                self.amount(site.samples, Scale::Bytes),
                title(site)
            )?;
        }
        if sites.len() > listed.len() {
            writeln!(out, "({} smaller sites omitted.)", sites.len() - listed.len())?;
        }
        for site in listed.iter().take(LISTED_STACKS).filter(|site| site.estimated_bytes > 0) {
            write!(out, "\n~{} from ", self.amount(site.estimated_bytes, self.scale))?;
            self.write_stack(out, site)?;
        }
        Ok(())
    }

    /// A site's title and its largest stack.
    fn write_stack(&self, out: &mut Formatter<'_>, site: &Site<'_>) -> fmt::Result {
        match site.stacks.len() {
            1 => writeln!(out, "{}:", title(site))?,
            stacks => writeln!(out, "{}, by {stacks} stacks; the largest:", title(site))?,
        }
        let stack = site.stacks[0];
        stack
            .guest
            .iter()
            .chain(&stack.guest_context)
            .try_for_each(|guest| writeln!(out, "    [guest]{guest}"))?;
        let own = stack.frames.iter().position(|frame| Some(*frame) == stack.site);
        for (depth, frame) in self.profile.frames_of(stack).enumerate() {
            writeln!(out, "  {} {}", if Some(depth) == own { '>' } else { ' ' }, place(frame))?;
        }
        Ok(())
    }

    /// With its sign, if the profile is a change.
    fn amount(&self, amount: i64, scale: Scale) -> String {
        let sign = match amount {
            ..0 => "-",
            _ if self.profile.is_change => "+",
            _ => "",
        };
        format!("{sign}{}", scale.amount(amount.unsigned_abs()))
    }
}

fn title(site: &Site<'_>) -> String {
    match (site.guest, site.frame) {
        (Some(guest), _) => format!("{guest} ({})", site.tag),
        (None, Some(frame)) => format!("{} ({})", place(frame), site.tag),
        (None, None) => format!("code without symbols ({})", site.tag),
    }
}

/// A frame without its address, unless that is all there is.
fn place(frame: &Frame) -> impl Display {
    fmt::from_fn(move |out| {
        let Some(function) = &frame.function else { return write!(out, "{}", super::folded::name(frame)) };
        write!(out, "{function}")?;
        if let (Some(file), Some(line)) = (&frame.file, frame.line) {
            write!(out, " at {file}:{line}")?;
        }
        frame.library.iter().try_for_each(|library| write!(out, " in {library}"))
    })
}
