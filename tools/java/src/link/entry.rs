//! The main method, by the rules of JDK 25's launcher.

use anyhow::{Context, Result, bail, ensure};

use crate::classfile::{Flags, descriptor};
use crate::glue::Main;
use crate::table::ClassTable;

pub fn find_main<'a>(table: &mut ClassTable<'a>, name: &str) -> Result<Main> {
    let dotted = descriptor::dotted(name);
    let class = table.load(table.namesake(name).unwrap_or(table.text(name)))?;
    if let Some(what) = &table.class(class).missing {
        bail!("cannot find the main {what}");
    }
    let candidates =
        descriptor::MAINS.into_iter().filter_map(|main| table.lookup_method(class, "main", main));
    let method = candidates.into_iter().find(|&method| !table.method(method).flags.contains(Flags::PRIVATE));
    let method =
        method.with_context(|| format!("{dotted} has no method `void main(String[])` or `void main()`"))?;
    if !table.method(method).is_static() {
        let constructor = table.declared_method(class, "<init>", "()V").map(|id| table.method(id));
        let can_construct = !table.class(class).flags.contains(Flags::ABSTRACT)
            && constructor.is_some_and(|constructor| !constructor.flags.contains(Flags::PRIVATE));
        ensure!(
            can_construct,
            "the main method of {dotted} is not static, so the class must be concrete and have a constructor \
             that takes nothing and is not private"
        );
    }
    Ok(Main { class, method })
}
