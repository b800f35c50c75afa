//! `Thread.dump_to_file`: every thread, virtual ones too, one by one, as text or JSON.

use std::io::{self, Write};

use nmt::output::write_file;
use serde_json::json;

use super::sighting::{Activity, Lock, Sighting, observe};
use crate::runtime::{Kind, Vm};
use crate::serviceability::arguments::{Arguments, Reply, with_process_id};

pub(crate) const HELP: &str = "Write every thread's stack to a file, virtual threads included.\n\n\
    Impact: Medium: depends on the number of threads\n\n\
    Syntax: Thread.dump_to_file [-format=plain|json] [-overwrite] <filepath>\n\n\
    \tfilepath : relative to the VM's working directory; %p stands for its process id\n\
    \t-format : plain, unless json is asked for\n\
    \t-overwrite : replace the file if it exists";

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn run(vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::split(words)?;
    let overwrites = arguments.flag("-overwrite")?;
    let write = match arguments.take("-format").map(|format| format.to_ascii_lowercase()).as_deref() {
        None | Some("plain") => write_plain,
        Some("json") => write_json,
        Some(other) => return Err(format!("-format is plain or json, not '{other}'.")),
    };
    let path = with_process_id(&arguments.positional("filepath")?);
    arguments.finish()?;
    if path.is_file() && !overwrites {
        return Err(format!("{} exists, use -overwrite to overwrite", path.display()));
    }
    let threads = vm.stop_the_world(|world| observe(vm, world, false))?;
    let time = jiff::Timestamp::now().to_string();
    write_file(&path, |out| write(out, &time, &threads)).map_err(|error| error.to_string())?;
    Ok(format!("Created {}\n", path.display()))
}

/// As `Object.toString` would give it, with the address in place of the hash.
fn identity(Lock { address, class }: &Lock) -> String {
    format!("{class}@{address:x}")
}

fn write_plain(out: &mut dyn Write, time: &str, threads: &[Sighting]) -> io::Result<()> {
    writeln!(out, "{}\n{time}\n{VERSION}\n", std::process::id())?;
    for thread in threads {
        let kind = if thread.record.kind == Kind::Virtual { " virtual" } else { "" };
        writeln!(out, "#{} \"{}\"{kind} {} {time}", thread.number, thread.name(), thread.state())?;
        for (depth, frame) in thread.frames.iter().enumerate() {
            writeln!(out, "    at {frame}")?;
            match &thread.activity {
                _ if depth > 0 => {}
                Activity::Entering(lock) => writeln!(out, "    - waiting to lock <{}>", identity(lock))?,
                Activity::Waiting(lock) => writeln!(out, "    - waiting on <{}>", identity(lock))?,
                Activity::Parked(Some(lock)) => {
                    writeln!(out, "    - parking to wait for <{}>", identity(lock))?
                }
                _ => {}
            }
        }
        thread.monitors.iter().try_for_each(|lock| writeln!(out, "    - locked <{}>", identity(lock)))?;
        writeln!(out)?;
    }
    Ok(())
}

/// All threads are in the root container. Each is written by itself, so that a million take no memory.
fn write_json(out: &mut dyn Write, time: &str, threads: &[Sighting]) -> io::Result<()> {
    let (process, count) = (std::process::id(), threads.len());
    write!(out, r#"{{"threadDump":{{"processId":"{process}","time":"{time}","runtimeVersion":"{VERSION}","#)?;
    write!(out, r#""threadContainers":[{{"container":"<root>","parent":null,"owner":null,"threads":["#)?;
    for (position, thread) in threads.iter().enumerate() {
        let (tid, name, state) = (thread.number.to_string(), thread.record.name(), thread.state());
        let mut entry =
            json!({ "tid": tid, "time": time, "name": name, "state": state, "stack": *thread.frames });
        if thread.record.kind == Kind::Virtual {
            entry["virtual"] = true.into();
        }
        match &thread.activity {
            Activity::Entering(lock) => entry["blockedOn"] = identity(lock).into(),
            Activity::Waiting(lock) => entry["waitingOn"] = identity(lock).into(),
            Activity::Parked(Some(lock)) => entry["parkBlocker"] = json!({ "object": identity(lock) }),
            _ => {}
        }
        if !thread.monitors.is_empty() {
            // The VM does not record which frame took a monitor, and -1 is the JDK's depth for that.
            let locks = Vec::from_iter(thread.monitors.iter().map(identity));
            entry["monitorsOwned"] = json!([{ "depth": -1, "locks": locks }]);
        }
        write!(out, "{}\n{entry}", if position == 0 { "" } else { "," })?;
    }
    writeln!(out, r#"],"threadCount":"{count}"}}]}}}}"#)
}
