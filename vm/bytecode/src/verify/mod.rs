//! The verifier. A module that passes cannot corrupt the VM, whatever it does when it runs.

mod classes;
mod code;
mod references;

pub use code::Scratch;
use nmt::{Arena, Tag};

use super::{ClassId, Code, CoreClass, Hierarchy, MethodId, Module};

/// Sizes past which a module is refused.
pub mod limits {
    pub const CLASSES: usize = 65_000;
    /// Of fields, and of methods, in one class.
    pub const MEMBERS: usize = 65_535;
    /// Of superclasses above a class, and of the interfaces that it names.
    pub const SUPERTYPES: usize = 256;
    pub const NAME_BYTES: usize = 4096;
    /// The receiver included.
    pub const ARGUMENTS: usize = 256;
    pub const REGISTERS: usize = 16_384;
    pub const INSTRUCTIONS: usize = 1 << 17;
    pub const HANDLERS: usize = 4096;
    /// Of instructions times registers and handlers in one method, which is what its analysis costs.
    pub const METHOD_AREA: usize = 1 << 27;
}

/// What a verification error is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Module,
    Class(ClassId),
    Method(MethodId),
    Instruction(MethodId, usize),
    Handler(MethodId, usize),
}

#[derive(Debug, thiserror::Error)]
#[error("{location}: {problem}")]
pub struct VerifyError {
    pub place: Place,
    location: String,
    pub problem: String,
}

type Check<T = ()> = Result<T, String>;

fn require(holds: bool, problem: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(problem()) }
}

fn within(count: usize, limit: usize, what: &str) -> Check {
    require(count <= limit, || format!("{count} {what} are more than the limit of {limit}"))
}

impl Module {
    /// Appends the core classes that are missing, then checks everything.
    pub fn verify(&mut self) -> Result<Hierarchy, VerifyError> {
        self.verify_references()?;
        let hierarchy = self.verify_classes()?;
        let arena = Arena::new(Tag::CLASS);
        let mut scratch = Scratch::new(&arena);
        self.bodies().try_for_each(|(id, body)| code::check(self, &hierarchy, id, body, &mut scratch))?;
        Ok(hierarchy)
    }

    /// The same for a module that is unpacked one method at a time: this, then [`Module::verify_code`].
    pub fn verify_declarations(&mut self) -> Result<Hierarchy, VerifyError> {
        self.declaration_references()?;
        self.verify_classes()
    }

    /// [`Module::verify_code`] for every method of a module that declares all its classes.
    pub fn verify_bodies(&self, hierarchy: &Hierarchy) -> Result<(), VerifyError> {
        let arena = Arena::new(Tag::CLASS);
        let mut scratch = Scratch::new(&arena);
        self.bodies().try_for_each(|(id, body)| {
            self.verify_code(self.classes.len(), hierarchy, id, body, &mut scratch)
        })
    }

    /// `declared` is the number of classes before [`Module::verify_declarations`] added any.
    pub fn verify_code(
        &self,
        declared: usize,
        hierarchy: &Hierarchy,
        id: MethodId,
        body: &Code,
        scratch: &mut Scratch,
    ) -> Result<(), VerifyError> {
        self.code_references(id, body, declared)?;
        code::check(self, hierarchy, id, body, scratch)
    }

    fn verify_classes(&mut self) -> Result<Hierarchy, VerifyError> {
        let core = CoreClass::ALL.iter().map(|&class| self.declare_core(class)).collect();
        let hierarchy = Hierarchy::new(self, core).map_err(|class| {
            self.error(Place::Class(class), "its superclasses do not lead to java.lang.Object".to_owned())
        })?;
        classes::check(self, &hierarchy)?;
        Ok(hierarchy)
    }

    fn at<T>(&self, place: Place, check: Check<T>) -> Result<T, VerifyError> {
        check.map_err(|problem| self.error(place, problem))
    }

    fn at_instruction(
        &self,
        id: MethodId,
        code: &Code,
        index: usize,
        check: Check,
    ) -> Result<(), VerifyError> {
        self.at(Place::Instruction(id, index), check).map_err(|mut error| {
            error.location += &format!(" (`{}`)", code.instructions[index].opcode().mnemonic);
            error
        })
    }

    fn error(&self, place: Place, problem: String) -> VerifyError {
        let location = match place {
            Place::Module => "the program".to_owned(),
            Place::Class(class) => format!("class {}", self.class(class).name),
            Place::Method(method) => self.method_name(method),
            Place::Handler(method, index) => format!("{}, handler {index}", self.method_name(method)),
            Place::Instruction(method, index) => format!("{}, instruction {index}", self.method_name(method)),
        };
        VerifyError { place, location, problem }
    }
}
