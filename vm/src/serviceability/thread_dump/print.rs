//! `Thread.print`: every thread's stack and monitors, and any deadlocks, in the form of `jstack`.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Write};
use std::rc::Rc;
use std::sync::Arc;

use super::sighting::{Activity, Lock, Sighting, observe};
use crate::runtime::{Kind, Vm};
use crate::serviceability::arguments::{Arguments, Reply};

pub(crate) const HELP: &str = "Print every thread's stack and monitors, and any deadlocks.\n\n\
    Impact: Medium: depends on the number of threads\n\n\
    Syntax: Thread.print [-l] [-e]\n\n\
    \t-l : also list the java.util.concurrent locks that each thread owns, which takes a walk of the heap\n\
    \t-e : accepted; there is nothing more to print";

impl fmt::Display for Lock {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "<{:#018x}> (a {})", self.address, self.class)
    }
}

pub(crate) fn run(vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::split(words)?;
    let lists_synchronizers = arguments.flag("-l")?;
    arguments.flag("-e")?;
    arguments.finish()?;

    let threads = vm.stop_the_world(|world| observe(vm, world, lists_synchronizers))?;
    let now = jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S").to_string();
    let mode = if vm.back_ends.compiler.is_some() { "mixed" } else { "interpreted" };
    let mut text = format!("{now}\nFull thread dump vm ({} {mode} mode):\n\n", env!("CARGO_PKG_VERSION"));
    for (thread, more) in representatives(&threads) {
        _ = write!(text, "{}{}", thread.heading(), thread.stack());
        if more > 0 {
            _ = writeln!(
                text,
                "   ... and {more} more virtual thread{} at the same lines",
                if more == 1 { "" } else { "s" }
            );
        }
        text.push('\n');
        if lists_synchronizers {
            let owned: String = thread.synchronizers.iter().map(|lock| format!("\t- {lock}\n")).collect();
            _ = writeln!(
                text,
                "   Locked ownable synchronizers:\n{}",
                if owned.is_empty() { "\t- None\n" } else { &owned }
            );
        }
    }
    let cycles = deadlocks(&threads);
    cycles.iter().for_each(|cycle| _ = write_deadlock(&mut text, cycle));
    if !cycles.is_empty() {
        _ = writeln!(text, "Found {} deadlock{}.\n", cycles.len(), if cycles.len() == 1 { "" } else { "s" });
    }
    Ok(text)
}

/// The threads to print, each with how many more it stands for. Virtual threads that hold nothing and are at the
/// same lines appear once, since there can be a million.
fn representatives(threads: &[Sighting]) -> Vec<(&Sighting, usize)> {
    let owners: HashSet<_> = threads.iter().filter_map(|thread| thread.held_up_by).collect();
    let (mut shown, mut crowds) = (Vec::new(), HashMap::new());
    for (position, thread) in threads.iter().enumerate() {
        let holds =
            owners.contains(&position) || !thread.monitors.is_empty() || !thread.synchronizers.is_empty();
        let mut index = shown.len();
        if thread.record.kind == Kind::Virtual && !holds {
            index = *crowds.entry((Rc::as_ptr(&thread.frames), thread.state())).or_insert(index);
        }
        match shown.get_mut(index) {
            Some((_, more)) => *more += 1,
            None => shown.push((thread, 0)),
        }
    }
    shown
}

impl Sighting {
    fn heading(&self) -> String {
        let (summary, detail) = match self.activity {
            Activity::Running => ("runnable", ""),
            Activity::Entering(_) => ("waiting for monitor entry", " (on object monitor)"),
            Activity::Waiting(_) => ("in Object.wait()", " (on object monitor)"),
            Activity::Parked(_) => ("waiting on condition", " (parking)"),
            Activity::Sleeping => ("waiting on condition", " (sleeping)"),
            Activity::Idle => ("waiting on condition", ""),
        };
        let state = self.state();
        let Sighting { record, number, priority, .. } = self;
        let name = self.name();
        let kind = match record.kind {
            Kind::User => "",
            Kind::Daemon => " daemon",
            Kind::Virtual => " virtual daemon",
        };
        let (address, native) = (Arc::as_ptr(record).addr(), record.os_id());
        format!(
            "\"{name}\" #{number} [{native}]{kind} prio={priority} tid={address:#018x} nid={native} {summary}\n   \
             java.lang.Thread.State: {state}{detail}\n"
        )
    }

    /// The lock stack does not say which frame took a monitor, so those come after the last.
    fn stack(&self) -> String {
        let mut lines: Vec<_> = self.frames.iter().map(|frame| format!("\tat {frame}\n")).collect();
        let wanted = match &self.activity {
            Activity::Entering(lock) => format!("\t- waiting to lock {lock}\n"),
            Activity::Waiting(lock) => format!("\t- waiting on {lock}\n"),
            Activity::Parked(Some(lock)) => format!("\t- parking to wait for  {lock}\n"),
            _ => String::new(),
        };
        lines.insert(lines.len().min(1), wanted);
        lines.extend(self.monitors.iter().map(|lock| format!("\t- locked {lock}\n")));
        lines.concat()
    }
}

/// The cycles among threads that hold each other up.
fn deadlocks(threads: &[Sighting]) -> Vec<Vec<&Sighting>> {
    let (mut is_visited, mut cycles) = (vec![false; threads.len()], Vec::new());
    for first in 0..threads.len() {
        let chain = std::iter::successors(Some(first), |&position| threads[position].held_up_by);
        let path: Vec<_> =
            chain.take_while(|&position| !std::mem::replace(&mut is_visited[position], true)).collect();
        let beyond = path.last().and_then(|&last| threads[last].held_up_by);
        if let Some(start) = path.iter().position(|&position| Some(position) == beyond) {
            cycles.push(path[start..].iter().map(|&position| &threads[position]).collect());
        }
    }
    cycles
}

fn write_deadlock(out: &mut String, cycle: &[&Sighting]) -> fmt::Result {
    writeln!(out, "Found one Java-level deadlock:\n{}", "=".repeat(29))?;
    for (thread, owner) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
        writeln!(out, "\"{}\":", thread.name())?;
        match &thread.activity {
            Activity::Entering(Lock { address, class }) => {
                writeln!(
                    out,
                    "  waiting to lock monitor {address:#018x} (object {address:#018x}, a {class}),"
                )?;
            }
            Activity::Parked(Some(Lock { address, class })) => {
                writeln!(out, "  waiting for ownable synchronizer {address:#018x}, (a {class}),")?;
            }
            _ => {}
        }
        writeln!(out, "  which is held by \"{}\"\n", owner.name())?;
    }
    writeln!(out, "Java stack information for the threads listed above:\n{}", "=".repeat(51))?;
    cycle.iter().try_for_each(|thread| write!(out, "\"{}\":\n{}", thread.name(), thread.stack()))?;
    writeln!(out)
}
