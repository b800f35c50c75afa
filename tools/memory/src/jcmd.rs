//! `vm jcmd`: diagnostic commands for our VMs, Rust services that listen, and HotSpot JVMs.

use std::io::{self, Write};

use anyhow::{Result, bail};

use crate::process::Process;
use crate::process::attach::{self, Patience, Reply, Socket};
use crate::process::select::Target;

/// How the replies start with which a tracker turns a request down, though its status says success.
const REFUSALS: [&str; 7] = [
    "Native memory tracking is not enabled",
    "Native memory tracking has been shutdown",
    "Detail tracking is not enabled",
    "No baseline for comparison",
    "No detail baseline for comparison",
    "Incorrect scale value",
    "At most one of the following option",
];

pub struct Request {
    pub command: String,
    pub patience: Patience,
    /// Whether a line with the pid comes before each reply, as with the JDK's jcmd.
    pub prints_pid: bool,
}

pub fn list() -> Result<()> {
    let mut stdout = io::stdout().lock();
    Process::all()?.iter().try_for_each(|process| Ok(writeln!(stdout, "{process}")?))
}

/// Prints each process's reply, and tells whether all of them did as asked.
pub fn send(target: &Target, request: &Request) -> Result<bool> {
    let mut stdout = io::stdout().lock();
    let mut all_succeeded = true;
    // One process that fails does not keep the command from the others of its name.
    for process in target.find()? {
        let Reply { succeeded, mut text } = match execute(&process, request) {
            Ok(reply) => reply,
            Err(error) => {
                writeln!(io::stderr(), "error: {error:#}")?;
                all_succeeded = false;
                continue;
            }
        };
        if request.prints_pid {
            writeln!(stdout, "{}:", process.pid)?;
        }
        if text.is_empty() {
            text.extend(b"Command executed successfully");
        }
        if !text.ends_with(b"\n") {
            text.push(b'\n');
        }
        let sink: &mut dyn Write = if succeeded { &mut stdout } else { &mut io::stderr() };
        sink.write_all(&text)?;
        all_succeeded &= succeeded && !REFUSALS.iter().any(|refusal| text.starts_with(refusal.as_bytes()));
    }
    Ok(all_succeeded)
}

fn execute(process: &Process, request: &Request) -> Result<Reply> {
    let Request { command, patience, .. } = request;
    if command != "PerfCounter.print" {
        let socket = Socket::taking(command, process);
        // A runtime and the preload under it each compare with a baseline of their own.
        if process.has_preload
            && socket == Socket::Runtime
            && command.starts_with("VM.native_memory baseline")
        {
            attach::send(process, Socket::Preload, command, *patience)?;
        }
        return attach::send(process, socket, command, *patience);
    }
    // As with the JDK's jcmd, the client reads these itself.
    match process.counters() {
        Some(counters) => Ok(Reply { succeeded: true, text: counters.to_string().into_bytes() }),
        None => bail!("process {} publishes no counters, or their file is cut off or damaged", process.pid),
    }
}
