//! The classes that the VM itself creates or looks inside.
//!
//! A module may declare any of them, with more members than are listed here; the loader adds the rest.
//! The VM allocates them without running a constructor or an initialiser.

use super::{Base, ClassId, Type};

macro_rules! core_classes {
    ($($variant:ident in $package:literal $(: $superclass:ident)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum CoreClass {
            $($variant,)*
        }

        impl CoreClass {
            pub const ALL: &[CoreClass] = &[$(CoreClass::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(CoreClass::$variant => concat!($package, ".", stringify!($variant)),)* }
            }

            pub fn simple_name(self) -> &'static str {
                match self { $(CoreClass::$variant => stringify!($variant),)* }
            }

            pub fn superclass(self) -> Option<CoreClass> {
                match self { $(CoreClass::$variant => None$(.or(Some(CoreClass::$superclass)))?,)* }
            }
        }
    };
}

core_classes! {
    Object in "java.lang",
    String in "java.lang": Object,
    Runnable in "java.lang": Object,
    Buffer in "vm": Object,
    Throwable in "java.lang": Object,
    Exception in "java.lang": Throwable,
    RuntimeException in "java.lang": Exception,
    ArithmeticException in "java.lang": RuntimeException,
    ArrayStoreException in "java.lang": RuntimeException,
    ClassCastException in "java.lang": RuntimeException,
    IllegalArgumentException in "java.lang": RuntimeException,
    IllegalMonitorStateException in "java.lang": RuntimeException,
    IndexOutOfBoundsException in "java.lang": RuntimeException,
    ArrayIndexOutOfBoundsException in "java.lang": IndexOutOfBoundsException,
    NegativeArraySizeException in "java.lang": RuntimeException,
    NullPointerException in "java.lang": RuntimeException,
    Error in "java.lang": Throwable,
    LinkageError in "java.lang": Error,
    ExceptionInInitializerError in "java.lang": LinkageError,
    NoClassDefFoundError in "java.lang": LinkageError,
    IncompatibleClassChangeError in "java.lang": LinkageError,
    AbstractMethodError in "java.lang": IncompatibleClassChangeError,
    VirtualMachineError in "java.lang": Error,
    OutOfMemoryError in "java.lang": VirtualMachineError,
    StackOverflowError in "java.lang": VirtualMachineError,
    InternalError in "java.lang": VirtualMachineError,
}

/// A type in a core class's field or a built-in's signature, where class ids are not yet known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Portable {
    Primitive(Base, u8),
    Core(CoreClass, u8),
}

impl Portable {
    pub(super) fn resolve(self, class_id: impl Fn(CoreClass) -> ClassId) -> Type {
        match self {
            Portable::Primitive(base, dimensions) => Type { base, dimensions },
            Portable::Core(class, dimensions) => Type { base: Base::Class(class_id(class)), dimensions },
        }
    }
}

/// `int`, `String`, or an array of one written as `[byte]`.
macro_rules! portable {
    ([$base:tt]) => {
        portable!($base, 1)
    };
    ($base:tt) => {
        portable!($base, 0)
    };
    (boolean, $dimensions:literal) => {
        Portable::Primitive(Base::Boolean, $dimensions)
    };
    (byte, $dimensions:literal) => {
        Portable::Primitive(Base::Byte, $dimensions)
    };
    (char, $dimensions:literal) => {
        Portable::Primitive(Base::Char, $dimensions)
    };
    (int, $dimensions:literal) => {
        Portable::Primitive(Base::Int, $dimensions)
    };
    (long, $dimensions:literal) => {
        Portable::Primitive(Base::Long, $dimensions)
    };
    (float, $dimensions:literal) => {
        Portable::Primitive(Base::Float, $dimensions)
    };
    (double, $dimensions:literal) => {
        Portable::Primitive(Base::Double, $dimensions)
    };
    ($class:ident, $dimensions:literal) => {
        Portable::Core(CoreClass::$class, $dimensions)
    };
}
pub(super) use portable;

impl CoreClass {
    /// The method of `Runnable` that a new thread calls.
    pub const RUN: &str = "run";

    /// The instance fields that the VM reads and writes.
    ///
    /// A string's `value` is Latin-1 if `coder` is 0 and little-endian UTF-16 if it is 1; the VM uses
    /// Latin-1 whenever it can. A `backtrace` is what the built-in of that name gives.
    pub(super) fn fields(self) -> &'static [(&'static str, Portable)] {
        match self {
            CoreClass::String => &[("value", portable!([byte])), ("coder", portable!(byte))],
            CoreClass::Throwable => &[
                ("detailMessage", portable!(String)),
                ("cause", portable!(Throwable)),
                ("backtrace", portable!([int])),
            ],
            _ => &[],
        }
    }

    pub fn field_names(self) -> impl Iterator<Item = &'static str> {
        self.fields().iter().map(|(name, _)| *name)
    }
}
