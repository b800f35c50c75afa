//! All that the command line of `vm run` can say.

use std::ffi::OsString;
use std::path::PathBuf;

use nmt::Level;

use crate::log;

pub struct Settings {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// For `vm compile`.
    pub link_options: Vec<OsString>,
    pub options: vm::Options,
    pub level: Level,
    pub stack_depth: Option<usize>,
    pub malloc_limit: Option<String>,
    /// `None` gives this VM's own default: a report on stderr, in KB.
    pub print_statistics: Option<bool>,
    pub disable_attach: bool,
    pub(super) use_perf_data: bool,
    pub log: log::Settings,
}
