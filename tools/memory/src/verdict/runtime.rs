//! The account of growth in a runtime's own parts, or under a tag.

use super::draft::{Draft, Ends, largest_gain};
use super::finding::Cause;
use super::leads::walks;
use super::series::{Basis, Rising};
use super::suspects::has_collected;
use crate::report::look::{Kind, part};
use crate::report::origins::Side;
use crate::terminal::size;

impl Draft<'_> {
    pub fn live_heap(&mut self, rate: &str, span: &str, basis: Basis) {
        self.cite(match basis {
            Basis::Reach => format!("Reachable objects went {span}, as estimated by following references from outside."),
            Basis::Collections | Basis::Promotion => format!("What collections left in the heap went {span}."),
            Basis::Both => format!("What collections left in the heap went {span}, and an estimate of the reachable objects rose with it."),
        });
        if basis == Basis::Promotion {
            self.verdict.text = format!(
                "The old generation fills, by {rate}, but it has not been collected to tell garbage from a leak."
            );
            return self.compare_collections();
        }
        self.verdict.text = format!("Live objects in the Java heap grow, by {rate}.");
        if self.is_own_vm() {
            return self.show_holders("Something keeps them.");
        }
        self.advise("Something keeps them. A histogram, which collects and pauses, names their classes; GC.heap_dump shows what holds them:", "vm jcmd PID GC.class_histogram");
    }

    pub fn heap_pages(&mut self, rate: &str, since: f64, Ends { first, last }: Ends) {
        self.verdict.text = format!(
            "No leak: pages of the Java heap are being touched for the first time, by {rate}, while its live data does not grow."
        );
        let (before, now) = (first.heap.unwrap_or_default(), last.heap.unwrap_or_default());
        let heaps = Vec::from_iter(
            self.run.looks().into_iter().filter(|&(time, _)| time >= since).filter_map(|(_, look)| look.heap),
        );
        let budget = format!(
            "It stops at the heap's maximum of {}. Budget for that or lower -Xmx; -XX:+AlwaysPreTouch makes RSS flat from the start. The heap's sizes:",
            size(now.max)
        );
        self.advise(&budget, "vm jcmd PID GC.heap_info");
        let rise = last.part(part::HEAP).saturating_sub(first.part(part::HEAP));
        if let [(_, before), .., (_, now)] = walks(self.run)[..] {
            let [before, now] = [before, now].map(|walk| size(walk.reachable.on(Side::Heap)));
            self.cite(format!("Reachable objects went from {before} to {now}."));
        } else if let (Some(before), Some(now)) = (before.reachable, now.reachable) {
            self.cite(format!(
                "Reachable objects went from {} to {}, as estimated by following references from outside.",
                size(before),
                size(now)
            ));
        } else if heaps.array_windows().any(|[earlier, later]| has_collected(earlier, later)) {
            self.cite("Collections ran, and what they left does not grow steadily.");
        } else if now.outside_eden.saturating_sub(before.outside_eden) < rise / 2 {
            self.verdict.text = format!(
                "Pages of the Java heap are being touched for the first time, by {rate}. That is no leak, unless the new objects survive."
            );
            self.cite("The new objects are all in eden, and no collection has tested them yet.");
        } else {
            self.say(
                Cause::Unknown,
                format!(
                    "The Java heap fills, by {rate}, but no collection has run to tell garbage from a leak."
                ),
            );
            self.compare_collections();
        }
    }

    pub fn stacks(&mut self, rate: &str, Ends { first, last }: Ends) {
        let named = largest_gain(&first.thread_names, &last.thread_names)
            .map(|(name, _)| format!(", mostly named {name}…"));
        self.verdict.text = match last.threads.saturating_sub(first.threads) {
            0 => format!("Thread stacks grow, by {rate}, as the same threads reach deeper."),
            _ => format!("Threads are started and do not end: their stacks grow by {rate}."),
        };
        self.cite(format!(
            "The number of threads went from {} to {}{}",
            first.threads,
            last.threads,
            named.as_deref().unwrap_or(".")
        ));
        let command = if last.kind.is_runtime() {
            "vm jcmd PID Thread.print"
        } else {
            "ps -T -o tid,etime,wchan,comm -p PID"
        };
        self.advise("Let them end, or use a bounded pool. See what they wait for:", command);
    }

    pub fn metaspace(&mut self, rate: &str, Ends { first, last }: Ends) {
        self.verdict.text = format!("Classes are loaded and not unloaded: metaspace grows by {rate}.");
        if let (Some(before), Some(now)) = (first.classes, last.classes) {
            self.cite(format!("The number of classes went from {before} to {now}."));
        }
        self.advise("Release the class loaders; -XX:MaxMetaspaceSize caps the growth. This names them, with a short pause:", "vm jcmd PID VM.classloader_stats");
    }

    pub fn tag(&mut self, rate: &str, name: &str, rising: &Rising) {
        let place = self.place(Some(name), rising);
        self.verdict.text = format!("{name} grows steadily, by {rate}{place}.");
        let kind = self.run.looks().last().map(|(_, look)| look.kind);
        let compare = |report| {
            format!(
                "vm jcmd PID VM.native_memory baseline && sleep 30 && vm jcmd PID VM.native_memory {report}"
            )
        };
        match kind {
            _ if self.run.points.iter().any(|point| point.profile.is_some()) => self.advise("See the whole stacks:", "vm jcmd PID VM.native_memory profile"),
            _ if self.run.points.iter().any(|point| point.sites.is_some()) => self.advise("See the whole stacks of the sites that grow:", &compare("detail.diff")),
            Some(Kind::Vm | Kind::Service) => self.advise("Sample its allocations, with no restart, and see the stacks that grow:", &format!("vm jcmd PID VM.native_memory sample=512k && {}", compare("profile.diff"))),
            _ => self.advise("Restart with -XX:NativeMemoryTracking=detail, or NMT=detail for a Rust service. Then this names the site:", &compare("detail.diff")),
        }
    }
}
