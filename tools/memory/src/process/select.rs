//! Which processes a command line means.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::identity::Process;
use crate::os;
use crate::os::Pid;
use crate::report::look::Kind;

/// After `program &`, the next command of a script can run before the program has started.
const START_GRACE: Duration = Duration::from_millis(500);
/// A process this young may yet turn out to be a JVM or a service.
const YOUNG: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    OnlyVm,
    Pid(Pid),
    /// Every process whose program has this in its name.
    Name(String),
}

impl Target {
    pub fn parse(word: &str) -> Result<Self> {
        ensure!(!word.is_empty(), "the pid or name is empty");
        if !word.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(Self::Name(word.to_owned()));
        }
        Ok(Self::Pid(Pid(word.parse().ok().with_context(|| format!("no process has pid {word}"))?)))
    }

    /// Separates `[PID | NAME]` from the command that follows it.
    pub fn split(words: &[String]) -> Result<(Self, &[String])> {
        match words {
            [first, command @ ..] if !is_command(first) => Ok((Self::parse(first)?, command)),
            _ => Ok((Self::OnlyVm, words)),
        }
    }

    /// At least one process.
    pub fn find(&self) -> Result<Vec<Process>> {
        let started = Instant::now();
        loop {
            let (found, may_be_starting) = if let Self::Pid(pid) = self {
                let process = Process::with_pid(*pid)?;
                let young = !process.takes_commands() && process.age().is_some_and(|age| age < YOUNG);
                (Ok(vec![process]), young && started.elapsed() < YOUNG)
            } else {
                let running = Process::all()?;
                let none = !running.iter().any(|process| self.matches(process));
                (self.choose(running), none && started.elapsed() < START_GRACE)
            };
            if !may_be_starting {
                return found;
            }
            thread::sleep(POLL);
        }
    }

    /// The one process to look at, which need not take commands. A name means one that does, if it can.
    pub fn find_one(&self) -> Result<Process> {
        let mut found = match self.find() {
            Err(error) if matches!(self, Self::Name(_)) => {
                Some(Process::all_that(|process| self.matches(process))?)
                    .filter(|all| !all.is_empty())
                    .ok_or(error)?
            }
            found => found?,
        };
        ensure!(found.len() == 1, "several processes match; give the pid of one:{}", listing(&found));
        Ok(found.remove(0))
    }

    /// Picks from a listing, or explains why it cannot.
    pub fn choose(&self, running: Vec<Process>) -> Result<Vec<Process>> {
        let (chosen, others): (Vec<_>, Vec<_>) =
            running.into_iter().partition(|process| self.matches(process));
        let hint = || match &others[..] {
            [] => String::new(),
            _ => format!("; these take commands by pid or name:{}", listing(&others)),
        };
        match (self, chosen.len()) {
            (Self::OnlyVm, 0) => bail!("no VM of yours is running{}", hint()),
            (Self::OnlyVm, count @ 2..) => {
                bail!("{count} VMs are running; give the pid of one:{}", listing(&chosen))
            }
            (Self::Name(name), 0) => bail!("no running program has `{name}` in its name{}", hint()),
            (Self::Pid(pid), 0) => bail!("no process has pid {pid}"),
            _ => Ok(chosen),
        }
    }

    fn matches(&self, process: &Process) -> bool {
        match self {
            Self::OnlyVm => process.kind == Kind::Vm && process.user.id == os::effective_user(),
            Self::Pid(pid) => process.pid == *pid,
            Self::Name(name) => process.program.contains(name),
        }
    }
}

fn listing(processes: &[Process]) -> String {
    processes.iter().map(|process| format!("\n  {process}")).collect()
}

/// Commands look like `VM.flags`; programs like `Main`, `com.example.Main`, `Main.java` or `App.jar`.
fn is_command(word: &str) -> bool {
    let word = word.split(' ').next().unwrap_or(word);
    let Some((domain, name)) = word.split_once('.') else { return word == "help" };
    domain.starts_with(|first: char| first.is_ascii_uppercase())
        && domain.chars().all(|letter| letter.is_ascii_alphabetic())
        && !matches!(name.rsplit('.').next(), Some("vasm" | "bc" | "java" | "jar" | "war"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_word_is_a_pid_a_name_or_a_command() {
        let name = |name: &str| Target::Name(name.to_owned());
        for (line, target, command_words) in [
            ("12 GC.run", Target::Pid(Pid(12)), 1),
            ("VM.native_memory summary", Target::OnlyVm, 2),
            ("help VM.flags", Target::OnlyVm, 2),
            ("No.such", Target::OnlyVm, 1),
            ("Main help", name("Main"), 1),
            ("com.example.Main VM.flags", name("com.example.Main"), 1),
            ("Thread.vasm VM.flags", name("Thread.vasm"), 1),
            ("App.jar", name("App.jar"), 0),
        ] {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            let (found, command) = Target::split(&words).unwrap();
            assert_eq!((found, command.len()), (target, command_words), "{line}");
        }
    }
}
