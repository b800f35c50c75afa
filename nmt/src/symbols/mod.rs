//! Names, files and lines for code addresses, from the files that the process runs.

#[cfg(all(feature = "detail", target_os = "linux"))]
mod describe;
#[cfg(all(feature = "detail", target_os = "linux"))]
mod dwarf;
#[cfg(all(feature = "detail", target_os = "linux"))]
mod elf;
#[cfg(feature = "detail")]
pub(crate) mod kind;
#[cfg(feature = "detail")]
mod names;
mod own_code;
#[cfg(all(feature = "detail", target_os = "linux"))]
mod own_functions;
#[cfg(feature = "detail")]
mod resolve;

pub(crate) use own_code::OwnCode;
#[cfg(feature = "detail")]
pub(crate) use resolve::Symbols;
#[cfg(not(feature = "detail"))]
pub(crate) use without_detail::Symbols;

/// Called once, before the level becomes detail.
pub(crate) fn prepare() {
    #[cfg(all(feature = "detail", target_os = "linux"))]
    own_functions::prepare();
}

/// Without the feature, no stack is captured and there is nothing to name.
#[cfg(not(feature = "detail"))]
mod without_detail {
    use super::own_code::OwnCode;
    use crate::snapshot::{Frame, Module};

    pub struct Symbols;

    impl Symbols {
        pub fn of(_: impl IntoIterator<Item = usize>) -> Symbols {
            Symbols
        }

        pub fn frames(&self, _: &[usize], _: usize) -> Vec<Frame> {
            Vec::new()
        }

        pub fn whole_stack(&self, _: &[usize], _: &OwnCode) -> (Vec<&Frame>, Option<usize>) {
            (Vec::new(), None)
        }

        pub fn modules(&self) -> Vec<Module> {
            Vec::new()
        }
    }
}
