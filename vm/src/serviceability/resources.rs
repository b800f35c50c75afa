//! `VM.resources`: the threads, files, sockets and zlib streams that are open, by the line that opened them.

use std::fmt::{self, Display};

use serde::Serialize;

use super::arguments::{Arguments, Reply};
use super::sites::{Format, Share, Site, UNTRACKED, tally};
use crate::runtime::{Resource, Vm};

pub(super) const HELP: &str = "List the live threads and the open files, sockets and zlib streams, by the line that \
    started or opened them.\n\n\
    Impact: Low\n\n\
    Syntax: VM.resources [format=text|json]";

/// Of each kind.
const MAX_SITES: usize = 20;
const KINDS: [(Resource, &str, &str); 5] = [
    (Resource::Thread, "Threads", "started"),
    (Resource::VirtualThread, "Virtual threads", "started"),
    (Resource::File, "Files", "opened"),
    (Resource::Socket, "Sockets", "opened"),
    (Resource::Zlib, "Zlib streams", "opened"),
];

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
    count: u64,
    sites: Vec<Site>,
}

pub(super) fn run(vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::split(words)?;
    let format = Format::take(&mut arguments)?;
    arguments.finish()?;

    let (program, origins) = (&vm.state.program, &vm.state.origins);
    origins.refresh_paces(&vm.heap);
    let open = origins.all_open();
    let list = |(kind, title, verb): (Resource, _, &str)| {
        let open = open.iter().filter(|it| it.resource == kind);
        let shares = open.clone().map(|it| Share {
            blame: it.origin.blame(program),
            what: (),
            amount: it.weight,
            estimated: it.weight > 1,
        });
        let sites = tally(program, shares, MAX_SITES, |()| verb.into());
        Kind { kind, title, count: open.map(|it| it.weight).sum(), sites }
    };
    let resources = KINDS.into_iter().map(list).filter(|kind| kind.count > 0).collect();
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
            return writeln!(out, "{UNTRACKED}");
        } else if self.resources.is_empty() {
            return writeln!(
                out,
                "The program has no thread, file, socket or zlib stream of its own making."
            );
        }
        for Kind { title, count, sites, .. } in &self.resources {
            writeln!(
                out,
                "{title}: {}{count}",
                if sites.iter().any(|site| site.estimated) { "~" } else { "" }
            )?;
            sites.iter().try_for_each(|site| site.write(out, 0, site.amount))?;
        }
        Ok(())
    }
}
