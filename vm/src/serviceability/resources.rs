//! `VM.resources`: what a program must end, close or free by itself, by the line that it came from.

use std::fmt::{self, Display};

use serde::Serialize;

use super::arguments::{Arguments, Reply};
use super::sites::{Format, Share, Site, UNTRACKED, size, tally};
use crate::runtime::{LARGE_BLOCK, Resource, State, Vm};

pub(super) const HELP: &str = "List the live threads, the open files, sockets and zlib streams, the mapped files \
    and the memory from Unsafe, by the line that started, opened or allocated them.\n\n\
    Impact: Low\n\n\
    Syntax: VM.resources [format=text|json]";

/// Of each kind.
const MAX_SITES: usize = 20;
const KINDS: [(Resource, &str, &str); 7] = [
    (Resource::Thread, "Threads", "started"),
    (Resource::VirtualThread, "Virtual threads", "started"),
    (Resource::File, "Files", "opened"),
    (Resource::Socket, "Sockets", "opened"),
    (Resource::Zlib, "Zlib streams", "opened"),
    (Resource::Mapping, "Mapped files", "mapped"),
    (Resource::Block, "Memory from Unsafe", "allocated"),
];
/// The verb for a large block whose line may be innocent.
const POOLED: &str = "allocated, perhaps for a library's pool,";

#[derive(Serialize)]
struct Report {
    format: &'static str,
    version: u32,
    tracked: bool,
    resources: Vec<Kind>,
}

#[derive(Serialize)]
struct Kind {
    kind: Resource,
    #[serde(skip)]
    title: &'static str,
    /// A number of bytes for blocks.
    amount: u64,
    sites: Vec<Site>,
}

pub(super) fn run(vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::split(words)?;
    let format = Format::take(&mut arguments)?;
    arguments.finish()?;

    let State { program, origins, buffers, .. } = &*vm.state;
    origins.watch(&vm.heap);
    let open = origins.all_open(buffers);
    let list = |(kind, title, verb): (Resource, _, &str)| {
        let open = open.iter().filter(|it| it.resource == kind);
        let shares = open.clone().map(|it| {
            let blame = it.origin.blame(program);
            let what = it.amount >= LARGE_BLOCK as u64 && blame.may_grow_pool(program);
            Share { blame, what, amount: it.weight, estimated: it.weight != it.amount, time: None }
        });
        let sites =
            tally(program, shares, MAX_SITES, |is_pooled| if is_pooled { POOLED } else { verb }.into());
        let amount = if kind == Resource::Block {
            buffers.loose_bytes() as u64
        } else {
            open.map(|it| it.weight).sum()
        };
        Kind { kind, title, amount, sites }
    };
    let resources = KINDS.into_iter().map(list).filter(|kind| kind.amount > 0).collect();
    format.reply(&Report {
        format: "vm-resources",
        version: 1,
        tracked: vm.state.options.track_origins,
        resources,
    })
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.tracked {
            writeln!(out, "{UNTRACKED}")?;
        } else if self.resources.is_empty() {
            writeln!(out, "The program has started no thread, and has nothing open.")?;
        }
        for Kind { kind, title, amount, sites } in &self.resources {
            let show = |amount| if *kind == Resource::Block { size(amount) } else { amount.to_string() };
            let is_estimated = *kind != Resource::Block && sites.iter().any(|site| site.estimated);
            writeln!(out, "{title}: {}{}", if is_estimated { "~" } else { "" }, show(*amount))?;
            sites.iter().try_for_each(|site| site.write(out, 0, show(site.amount)))?;
        }
        Ok(())
    }
}
