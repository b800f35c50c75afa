//! Exceptions that the VM throws, and how they become objects.

mod spare;
mod uncaught;

use gc::raw::Ref;

use crate::code::CodeError;
use crate::object::{Data, Object};
use crate::program::{Program, TypeId};
use crate::thread::Thread;
use bytecode::{CoreClass, Type};
pub(crate) use spare::SpareErrors;

const BACKTRACE_LIMIT: usize = 1024;

/// Why an operation did not finish.
#[derive(Debug)]
pub(crate) enum Throw {
    /// An exception that has no object yet, with its message.
    New(Box<(CoreClass, Option<String>)>),
    /// An `OutOfMemoryError` for which the heap may have no room.
    HeapFull,
    /// The exception is in the thread's roots.
    Pending,
    /// The program has ended. No handler runs.
    Halt,
}

impl Throw {
    #[cold]
    pub(crate) fn new(class: CoreClass, message: impl Into<String>) -> Throw {
        Throw::New(Box::new((class, Some(message.into()))))
    }

    #[cold]
    fn bare(class: CoreClass) -> Throw {
        Throw::New(Box::new((class, None)))
    }

    pub(crate) fn null() -> Throw {
        Throw::bare(CoreClass::NullPointerException)
    }

    pub(crate) fn stack_overflow() -> Throw {
        Throw::bare(CoreClass::StackOverflowError)
    }

    pub(crate) fn index(index: i32, length: usize) -> Throw {
        Throw::new(
            CoreClass::ArrayIndexOutOfBoundsException,
            format!("Index {index} out of bounds for length {length}"),
        )
    }

    pub(crate) fn illegal_argument(message: impl Into<String>) -> Throw {
        Throw::new(CoreClass::IllegalArgumentException, message)
    }

    pub(crate) fn out_of_memory(message: impl Into<String>) -> Throw {
        Throw::new(CoreClass::OutOfMemoryError, message)
    }

    pub(crate) fn not_implemented(program: &Program, class: TypeId, interface: TypeId) -> Throw {
        let [class, interface] = [class, interface].map(|id| program.type_name(id));
        let message = format!("Class {class} does not implement the requested interface {interface}");
        Throw::new(CoreClass::IncompatibleClassChangeError, message)
    }
}

impl From<CodeError> for Throw {
    fn from(error: CodeError) -> Throw {
        Throw::out_of_memory(error.to_string())
    }
}

impl Thread<'_> {
    /// Makes the exception pending, with a stack trace. Fails only if the program has ended.
    pub(crate) fn raise(&mut self, throw: Throw) -> Result<(), Throw> {
        match throw {
            Throw::Halt => return Err(Throw::Halt),
            Throw::Pending => {}
            Throw::HeapFull => return self.raise_heap_full(),
            Throw::New(new) => match self.new_throwable(new.0, new.1.as_deref()) {
                Ok(exception) => self.roots_mut().exception = exception,
                Err(_) => return self.raise_heap_full(),
            },
        }
        self.record_backtrace();
        Ok(())
    }

    pub(crate) fn pending_exception(&self) -> Object<'_> {
        // SAFETY: it is a root.
        unsafe { self.object(self.roots().exception) }.expect("an exception is pending")
    }

    /// Makes the pending exception the cause of a new one.
    pub(crate) fn wrap_pending(&mut self, class: CoreClass) -> Throw {
        if let Ok(wrapper) = self.new_throwable(class, None) {
            let cause = std::mem::replace(&mut self.roots_mut().exception, wrapper);
            // SAFETY: both are current throwables.
            unsafe { self.store_reference(wrapper, self.state().program.layout.core.cause, cause) };
        }
        Throw::Pending
    }

    fn new_throwable(&mut self, class: CoreClass, message: Option<&str>) -> Result<Ref, Throw> {
        let program = &self.state().program;
        let message = message.map_or(Ok(Ref::NULL), |message| self.new_string(message))?;
        // SAFETY: both are current where they are used, and a throwable has this field.
        unsafe {
            let (exception, message) =
                self.keeping(message, |thread| thread.allocate(program.core_type(class), None));
            exception
                .inspect(|&exception| self.store_reference(exception, program.layout.core.message, message))
        }
    }

    /// Gives the pending exception a backtrace, if it has none and there is room.
    fn record_backtrace(&mut self) {
        let field = self.state().program.layout.core.backtrace;
        // SAFETY: a throwable has this field, and the root is read after the allocation.
        unsafe {
            if self.pending_exception().object_at(field).is_none()
                && let Ok(backtrace) = self.new_backtrace()
            {
                self.store_reference(self.roots().exception, field, backtrace);
            }
        }
    }

    /// An `int[]` of method numbers and lines.
    pub(crate) fn new_backtrace(&mut self) -> Result<Ref, Throw> {
        let words = self.backtrace_words(BACKTRACE_LIMIT);
        self.new_data(Type::INT, words.len(), |_, data| data.write(words.as_flattened()))
    }

    fn backtrace_words(&self, frame_limit: usize) -> Vec<[u8; 4]> {
        let state = self.state();
        let translations = state.code.translations();
        let locations = self.roots().locations(&state.program, &translations).take(frame_limit);
        locations
            .flat_map(|(method, line)| [state.program.number_of(method).0, line].map(u32::to_ne_bytes))
            .collect()
    }
}

/// The method numbers and lines in a backtrace. A program can put any array there.
fn backtrace_pairs(data: Data) -> Vec<(u32, u32)> {
    let bytes = data.part(0..data.len().min(BACKTRACE_LIMIT * size_of::<[u32; 2]>())).to_vec();
    let pairs = bytes.as_chunks::<4>().0.as_chunks::<2>().0;
    pairs.iter().map(|&[method, line]| (u32::from_ne_bytes(method), u32::from_ne_bytes(line))).collect()
}
