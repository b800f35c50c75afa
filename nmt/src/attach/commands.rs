//! The diagnostic commands that the listener answers.

use super::request::Request;
use crate::base::lock::{Lock, Rank};
use crate::base::scope::as_service;
use crate::command;
use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

type Reply = Result<String, String>;

struct Command {
    name: String,
    help: String,
    answer: Box<dyn Fn(&str) -> Reply + Send + Sync>,
}

static COMMANDS: Lock<Vec<Arc<Command>>> = Lock::new(Rank::Commands, Vec::new());

const NATIVE_MEMORY: &str = "VM.native_memory";
const HELP: &str = "help";
const HELP_ON_HELP: &str =
    "List the commands, or describe the one that is named.\n\nImpact: Low\n\nSyntax : help [<command name>]";

/// Keeps a command available until it is dropped.
#[must_use = "the command is removed when this is dropped"]
pub struct Registration(Arc<Command>);

/// Adds a diagnostic command, such as `GC.run`. Of two with one name, the later one answers.
///
/// `help NAME` prints the name and then `help`. `answer` runs on the listener's thread and gets
/// the words after the name. `jcmd` prints an `Ok` text on stdout, and an `Err` text on stderr with
/// exit status 1.
///
/// `jstack` reaches a command named `Thread.print`, and `jmap` reaches `GC.class_histogram` and
/// `GC.heap_dump`, with the arguments that HotSpot's commands of those names take.
pub fn register(
    name: &str,
    help: &str,
    answer: impl Fn(&str) -> Result<String, String> + Send + Sync + 'static,
) -> Registration {
    as_service(|| {
        let command =
            Arc::new(Command { name: name.to_owned(), help: help.to_owned(), answer: Box::new(answer) });
        COMMANDS.lock().push(Arc::clone(&command));
        Registration(command)
    })
}

impl Drop for Registration {
    fn drop(&mut self) {
        COMMANDS.lock().retain(|command| !Arc::ptr_eq(command, &self.0));
    }
}

impl std::fmt::Debug for Registration {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Registration").field(&self.0.name).finish()
    }
}

fn find(name: &str) -> Option<Arc<Command>> {
    COMMANDS.lock().iter().rfind(|command| command.name == name).cloned()
}

pub(super) fn perform(request: &Request) -> Reply {
    panic::catch_unwind(AssertUnwindSafe(|| route(request)))
        .unwrap_or_else(|_| Err("java.lang.InternalError: the command panicked\n".to_owned()))
}

fn route(request: &Request) -> Reply {
    let unknown = || format!("Operation {} not recognized!", request.operation);
    let forward = |name, words: &[&str]| {
        let words: Vec<&str> = words.iter().copied().filter(|word| !word.is_empty()).collect();
        (find(name).ok_or_else(unknown)?.answer)(&words.join(" "))
    };
    let all_objects = |index| if request.argument(index) == "-all" { "-all" } else { "" };
    match request.operation.as_str() {
        "getversion" => Ok("2".to_owned()),
        "jcmd" => request.argument(0).lines().filter(|line| !line.trim().is_empty()).map(run).collect(),
        "threaddump" => forward("Thread.print", &[request.argument(0)]),
        "inspectheap" if !request.argument(1).is_empty() => {
            Err("A histogram cannot be written to a file; redirect the output\n".into())
        }
        "inspectheap" => forward("GC.class_histogram", &[all_objects(0)]),
        "dumpheap" => {
            let level = Some(request.argument(2))
                .filter(|level| !level.is_empty())
                .map(|level| format!("-gz={level}"));
            let path = request.argument(0);
            let path = if path.contains([' ', '=']) { format!("\"{path}\"") } else { path.to_owned() };
            forward("GC.heap_dump", &[all_objects(1), &level.unwrap_or_default(), &path])
        }
        _ => Err(unknown()),
    }
}

fn run(line: &str) -> Reply {
    let (name, words) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    match (name, words.trim()) {
        (HELP, "" | "-all") => Ok(list()),
        (HELP, topic) => Ok(describe(topic)),
        (_, "-h" | "-help" | "--help") => Ok(describe(name)),
        (NATIVE_MEMORY, words) if find(name).is_none() => {
            command(words).map_err(|error| format!("java.lang.IllegalArgumentException: {error}\n"))
        }
        (_, words) => (find(name)
            .ok_or("java.lang.IllegalArgumentException: Unknown diagnostic command\n")?
            .answer)(words),
    }
}

fn list() -> String {
    let registered = COMMANDS.lock().clone();
    let names: BTreeSet<&str> =
        registered.iter().map(|command| &*command.name).chain([NATIVE_MEMORY, HELP]).collect();
    let names: String = names.into_iter().flat_map(|name| [name, "\n"]).collect();
    format!(
        "The following commands are available:\n{names}\nFor more information about a specific command use 'help <command>'.\n"
    )
}

fn describe(name: &str) -> String {
    let help = match name {
        HELP => Some(HELP_ON_HELP.to_owned()),
        NATIVE_MEMORY => Some(command::help()),
        _ => find(name).map(|command| command.help.clone()),
    };
    help.map_or_else(
        || format!("Help unavailable : '{name}' : No such command\n"),
        |help| format!("{name}\n{}\n", help.trim_end()),
    )
}
