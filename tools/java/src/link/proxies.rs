//! The lists of interfaces for which a program gets a proxy class.

use std::collections::BTreeSet;

use anyhow::Result;
use bytecode::ClassId;

use super::exposure::{Exposure, Uses};
use super::reach::Reach;
use crate::classfile::Flags;
use crate::glue;
use crate::input::Owner;
use crate::platform::features::Feature;

/// How many interfaces one method may add to a proxy, and for how many proxies that is foreseen.
const MOST_MARKERS: usize = 3;
const MOST_MARKED: usize = 64;

/// Writes the classes that have come to be needed.
pub fn add_classes<'a>(reach: &mut Reach<'a>, exposure: &mut Exposure<'a>) -> Result<()> {
    foresee(reach, exposure);
    let new: Vec<Vec<ClassId>> =
        exposure.proxies.iter().filter(|(_, class)| class.is_none()).map(|(list, _)| list.clone()).collect();
    for (serial, interfaces) in (exposure.proxies.len() - new.len()..).zip(new) {
        interfaces.iter().for_each(|&interface| exposure.add(reach, interface, Uses::LIST));
        let class = glue::proxy_class(&mut reach.table, &mut reach.glue, &interfaces, serial)?;
        exposure.proxies.insert(interfaces, Some(class));
    }
    Ok(())
}

/// Notes the proxies that may be asked for: of each annotation, and of the interfaces that code names.
fn foresee(reach: &Reach, exposure: &mut Exposure) {
    let table = &reach.table;
    let exposed = || exposure.classes.keys().copied();
    let annotations = exposed().filter(|&class| table.class(class).flags.contains(Flags::ANNOTATION));
    let mut lists: Vec<Vec<ClassId>> = annotations.map(|class| vec![class]).collect();
    if reach.signs.has(Feature::Proxies) {
        let own = || exposed().filter(|&class| table.class(class).owner == Owner::Program);
        let literals = reach
            .signs
            .literals
            .iter()
            .filter(|(_, owner)| *owner != Owner::Platform)
            .map(|&(class, _)| class);
        let named =
            exposure.classes.iter().filter(|(_, uses)| uses.contains(Uses::PUBLIC)).map(|(&class, _)| class);
        let single = literals.chain(own()).chain(named).chain(exposure.declared_interfaces.iter().copied());
        lists.extend(single.map(|class| vec![class]));
        lists.extend(own().map(|class| table.class(class).implements.clone()));
        lists.extend(reach.signs.literal_lists.iter().cloned());
        // A framework adds markers of its own to the interfaces that it is given, or that it knows.
        let given: BTreeSet<Vec<ClassId>> = own()
            .map(|class| match table.class(class) {
                declared if declared.is_interface() => vec![class],
                declared => declared.implements.clone(),
            })
            .collect();
        for named in
            reach.signs.proxy_makers.iter().filter_map(|maker| reach.signs.named_interfaces.get(maker))
        {
            let known: BTreeSet<Vec<ClassId>> = named.iter().flatten().map(|&class| vec![class]).collect();
            let markers = named
                .iter()
                .filter(|list| list.len() <= MOST_MARKERS)
                .flat_map(|list| (1..=list.len()).map(|count| &list[..count]));
            for markers in markers {
                let starts =
                    given.iter().chain(&known).filter(|start| !markers.iter().any(|it| start.contains(it)));
                lists.extend(starts.map(|start| [start, markers].concat()).take(MOST_MARKED));
            }
        }
    }
    let is_interface =
        |&class: &ClassId| table.class(class).is_interface() && table.class(class).missing.is_none();
    for list in lists.into_iter().filter(|list| !list.is_empty() && list.iter().all(is_interface)) {
        exposure.proxies.entry(list).or_default();
    }
}
