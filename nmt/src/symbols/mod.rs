//! Names, files and lines for code addresses, from the files that the process runs.

#[cfg(all(feature = "detail", target_os = "linux"))]
mod dwarf;
#[cfg(all(feature = "detail", target_os = "linux"))]
mod elf;
#[cfg(feature = "detail")]
pub(crate) mod kind;
#[cfg(feature = "detail")]
mod resolve;

#[cfg(feature = "detail")]
pub(crate) use resolve::Symbols;

/// Called once, before the level becomes detail.
pub(crate) fn prepare() {
    #[cfg(all(feature = "detail", target_os = "linux"))]
    elf::prepare();
}

/// Without the feature, no stack is captured and there is nothing to name.
#[cfg(not(feature = "detail"))]
pub(crate) struct Symbols;

#[cfg(not(feature = "detail"))]
impl Symbols {
    pub fn of(_: impl IntoIterator<Item = usize>) -> Symbols {
        Symbols
    }

    pub fn frames(&self, _: &[usize], _: usize) -> Vec<crate::snapshot::Frame> {
        Vec::new()
    }
}
