//! Exceptions that the VM throws, before they are objects.

use bytecode::CoreClass;

use crate::program::{Program, TypeId};

/// Why an operation did not finish.
#[derive(Debug)]
pub(crate) enum Throw {
    /// An exception that has no object yet, with its message.
    New(Box<(CoreClass, Option<String>)>),
    /// An `OutOfMemoryError` for which the heap may have no room.
    HeapFull,
    /// The same when the budget has run out, with its message.
    #[allow(clippy::box_collection, reason = "it keeps results small")]
    Shortage(Box<String>),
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

    pub(crate) fn division_by_zero() -> Throw {
        Throw::new(CoreClass::ArithmeticException, "/ by zero")
    }

    pub(crate) fn cast(program: &Program, actual: TypeId, tested: TypeId) -> Throw {
        let [actual, tested] = [actual, tested].map(|id| program.type_name(id));
        Throw::new(CoreClass::ClassCastException, format!("class {actual} cannot be cast to class {tested}"))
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
