//! Follows calls, then gives reflection what the code found shows a need for, until neither adds anything.

use anyhow::{Context, Result};

use super::naming::Naming;
use super::reach::Reach;
use super::tables::Tables;
use crate::glue::Main;
use crate::table::ClassTable;

pub struct Explored<'a> {
    pub reach: Reach<'a>,
    /// The number of classes on a class path that was too large to keep whole.
    pub oversize: Option<usize>,
}

/// `progress` is told now and then how many methods have been lowered.
pub fn explore<'a>(
    table: ClassTable<'a>,
    main: Main,
    keep: &[String],
    progress: &dyn Fn(usize),
) -> Result<Explored<'a>> {
    let mut reach = Reach::new(table, main)?;
    let (mut naming, mut tables) = (Naming::default(), Tables::default());
    reach.drain(progress)?;
    reach.certain = reach.found.len();
    for pattern in keep {
        naming.keep(&mut reach, pattern).with_context(|| format!("cannot keep {pattern}"))?;
    }
    let mut size = None;
    while size.replace(extent(&reach, &naming)) != Some(extent(&reach, &naming)) {
        naming.update(&mut reach)?;
        tables.update(&mut reach, &mut naming)?;
        reach.drain(progress)?;
    }
    Ok(Explored { reach, oversize: naming.oversize })
}

/// Changes with any round that has found something.
fn extent(reach: &Reach, naming: &Naming) -> [usize; 4] {
    [reach.scans, reach.classes.len(), naming.exposure.classes.len(), naming.resources.files.len()]
}
