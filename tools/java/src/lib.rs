//! Links Java classes, and what they reach of the JDK, into one module. docs/java.md describes the result.
//!
//! Each module imports only those below it:
//!
//! | Module | Its job |
//! |---|---|
//! | `link` | follows calls from the main method, and writes out what it reached |
//! | `lower` | turns one method's stack code into register code |
//! | `flow`, `pack`, `sets` | the analyses that lowering starts and ends with |
//! | `glue` | writes the code that a JVM would generate while running |
//! | `table` | loads classes on demand, and resolves references between them |
//! | `input` | finds class files: the JDK's, the kernel's and the user's |
//! | `platform` | what is known about the JDK and the kernel, as data |
//! | `classfile` | reads a class file |

mod classfile;
mod flow;
mod glue;
mod input;
mod link;
mod lower;
mod pack;
mod platform;
mod sets;
mod table;

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bumpalo::Bump;
use input::{Jdk, Kernel, Program};
use link::Explored;
use table::ClassTable;

/// What to link.
#[derive(Default)]
pub struct Request {
    /// Sources, class files, jars, or folders of them.
    pub inputs: Vec<PathBuf>,
    /// The class path: jars and folders.
    pub libraries: Vec<PathBuf>,
    /// The class to start in, if the inputs leave a choice.
    pub main: Option<String>,
    /// Patterns of what reflection is to find, beyond what the code shows a need for.
    pub keep: Vec<String>,
}

/// All that a program can reach.
pub struct Linked<'a>(Explored<'a>);

/// Finds what a program can reach, with the JDK that the environment names, and hands that to `finish`.
/// `progress` is told now and then how many methods have been lowered.
pub fn link<T>(
    request: &Request,
    progress: &dyn Fn(usize),
    finish: impl FnOnce(Linked) -> Result<T>,
) -> Result<T> {
    let jdk = Jdk::find()?;
    let program = Program::gather(&jdk, &request.inputs, &request.libraries, request.main.as_deref())?;
    let kernel = Kernel::for_jdk(&jdk)?;
    let arena = Bump::new();
    let mut table = ClassTable::new(&arena, &jdk, &kernel, program.class_path)?;
    let main = link::find_main(&mut table, &program.main)?;
    finish(Linked(link::explore(table, main, &request.keep, progress)?))
}

impl Linked<'_> {
    /// The calls that lead to the class or the methods of this name.
    pub fn why(&self, name: &str) -> Result<String> {
        link::explain(&self.0.reach, name)
    }

    /// What is reachable but missing, as a summary or in full. Empty if there is nothing to say.
    pub fn unsupported(&self, in_full: bool) -> String {
        link::unsupported(&self.0, in_full)
    }

    /// The verified module's file, unless the program's own code needs something that is missing. This is for a process
    /// that is about to end: its memory is not freed, which would take a tenth of a large link's time.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        let mut linked = ManuallyDrop::new(self);
        let reach = &mut linked.0.reach;
        link::refuse_gaps(reach)?;
        let mut module = ManuallyDrop::new(link::emit(reach)?);
        let invalid = "the linked program is not valid";
        let (hierarchy, module) = (module.verify_declarations().context(invalid)?, &*module);
        std::thread::scope(|scope| {
            let encoder = scope.spawn(|| module.encode());
            let verdict = module.verify_bodies(&hierarchy).context(invalid);
            let bytes = encoder.join();
            verdict.map(|()| bytes.expect("a valid module can be encoded"))
        })
    }
}
