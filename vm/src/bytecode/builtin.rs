//! The built-ins that `native` calls, as one table. Files refer to them by name, so order is free,
//! but a released name keeps its signature and meaning.

use super::{Base, CoreClass, Hierarchy, Signature, Type};

/// A type in a built-in's signature, where class ids are not yet known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Portable {
    Primitive(Base, u8),
    Core(CoreClass, u8),
}

impl Portable {
    pub(super) fn resolve(self, class_id: impl Fn(CoreClass) -> super::ClassId) -> Type {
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

macro_rules! builtins {
    ($(
        $variant:ident $name:ident($($parameter:ident: $ty:tt),*) $(-> $result:tt)? = $meaning:literal;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            $($variant,)*
        }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Builtin::$variant => stringify!($name),)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Builtin::$variant => $meaning,)* }
            }

            pub fn parameter_names(self) -> &'static [&'static str] {
                match self { $(Builtin::$variant => &[$(stringify!($parameter)),*],)* }
            }

            fn types(self) -> (&'static [Portable], &'static [Portable]) {
                match self { $(Builtin::$variant => (&[$(portable!($ty)),*], &[$(portable!($result))?]),)* }
            }
        }
    };
}

builtins! {
    Print print(text: String) = "Writes to standard output, as UTF-8.";
    Println println(text: String) = "The same, with a newline.";
    LongToString long_to_string(value: long) -> String = "Decimal digits.";
    DoubleToString double_to_string(value: double) -> String = "The shortest decimal that reads back as the same value.";
    ParseLong parse_long(text: String) -> long = "Reads decimal digits, or throws `IllegalArgumentException`.";
    StringConcat string_concat(left: String, right: String) -> String = "A new string of both.";
    StringIntern string_intern(text: String) -> String = "The one string with this content. The table holds it weakly.";

    IdentityHash identity_hash(object: Object) -> int = "A number that stays with the object; 0 for null.";
    Clone clone(object: Object) -> Object = "A shallow copy of an object or array. A `Buffer` cannot be cloned.";
    ArrayCopy array_copy(source: Object, from: int, target: Object, to: int, count: int) = "Java's `System.arraycopy`.";
    ArrayNew array_new(element: int, length: int) -> Object = "An array whose element type is given by id. That array type must have an id: see `type_array`.";
    ArrayLength array_length(array: Object) -> int = "The length of any array; -1 for another object.";

    TypeCount type_count() -> int = "Type ids run from 0 to below this.";
    TypeName type_name(id: int) -> String = "As Java's `Class.getName`: `int`, `a.B`, `[La.B;`.";
    TypeSuper type_super(id: int) -> int = "The superclass; -1 for `Object`, an interface or a primitive.";
    TypeElement type_element(id: int) -> int = "An array's element type; otherwise -1.";
    TypeArray type_array(id: int) -> int = "The array of this type, or -1. It exists for every class and primitive, and for every array that the program mentions.";
    TypeIsSubtype type_is_subtype(id: int, of: int) -> boolean = "Whether a value of the first type is also one of the second.";
    TypeAttributes type_attributes(id: int) -> int = "The number that the class was declared with; 0 for other types.";

    Backtrace backtrace() -> [int] = "Pairs of method number and line, innermost first, for at most 1,024 frames that are not hidden.";
    MethodClass method_class(method: int) -> int = "The type id of the class that declares a method.";
    MethodName method_name(method: int) -> String = "Its name.";
    MethodSource method_source(method: int) -> String = "Its source file; null if unknown.";

    ThreadStart thread_start(task: Runnable, name: String, daemon: boolean, stack_size: long) -> long = "Runs the task on a new thread and gives its id. A stack size of 0 means `-Xss`. The program ends when only daemons are left.";
    ThreadId thread_id() -> long = "This thread's id. The main thread is 1, and ids are never reused.";
    ThreadJoin thread_join(id: long) = "Waits until a thread has ended.";
    ThreadRename thread_rename(id: long, name: String) = "Changes the name that diagnostics show.";
    ThreadState thread_state(id: long) -> int = "1 running, 2 blocked on a monitor, 3 waiting, 4 waiting with a time limit, 5 ended.";
    ThreadLocalGet thread_local_get() -> Object = "The one reference that each thread can keep for itself; null at first.";
    ThreadLocalSet thread_local_set(value: Object) = "Sets it.";
    Yield thread_yield() = "Offers the processor to another thread.";
    Sleep sleep(nanos: long) = "Sleeps. Ends early while this thread's interrupt flag is set.";
    Park park(nanos: long) = "Waits for this thread's permit and takes it; without a time limit if `nanos` is negative. Ends early as `sleep` does.";
    Unpark unpark(id: long) = "Gives a thread its permit.";
    Interrupt interrupt(id: long) = "Sets a thread's interrupt flag.";
    IsInterrupted is_interrupted(id: long) -> boolean = "Reads it; false once the thread has ended.";
    ClearInterrupt clear_interrupt() -> boolean = "Clears this thread's flag and gives what it was.";
    Wait wait(object: Object, nanos: long) -> boolean = "Leaves a held monitor until notified, then enters it again; without a time limit if `nanos` is negative. Ends early as `sleep` does. Gives whether it was notified.";
    Notify notify(object: Object) = "Wakes one thread that waits on a held monitor.";
    NotifyAll notify_all(object: Object) = "Wakes them all.";
    HoldsLock holds_lock(object: Object) -> boolean = "Whether this thread holds the monitor.";

    Collect collect() = "Runs a full collection.";
    NextCleared next_cleared(block: boolean) -> Object = "A live object whose weak or soft field the collector has cleared, each once. If there is none, waits for one or gives null.";
    HeapUsed heap_used() -> long = "Bytes of heap in use.";
    HeapCommitted heap_committed() -> long = "Bytes of heap committed.";
    HeapMax heap_max() -> long = "The most that the heap can grow to.";
    AllocatedBytes allocated_bytes() -> long = "Bytes of heap that this thread has ever allocated.";

    BufferAllocate buffer_allocate(size: long) -> Buffer = "Zeroed native memory under the tag Other, released by `buffer_free` or when the buffer is collected.";
    BufferFree buffer_free(buffer: Buffer) = "Releases it now. Its size is 0 from then on.";
    BufferSize buffer_size(buffer: Buffer) -> long = "Its size in bytes.";
    BufferLoad buffer_load(buffer: Buffer, offset: long, width: int) -> long = "Reads 1 to 8 bytes, little-endian and zero-extended.";
    BufferStore buffer_store(buffer: Buffer, offset: long, width: int, value: long) = "Writes the low 1 to 8 bytes of a value.";
    BufferRead buffer_read(buffer: Buffer, offset: long, bytes: [byte], start: int, count: int) = "Copies from a buffer to an array.";
    BufferWrite buffer_write(buffer: Buffer, offset: long, bytes: [byte], start: int, count: int) = "Copies from an array to a buffer.";

    Sqrt sqrt(value: double) -> double = "The square root.";

    Exit exit(status: int) = "Ends the program at once.";
    NanoTime nano_time() -> long = "A clock that never goes back.";
    Diagnostic diagnostic(command: String) -> String = "The reply to a `jcmd` command, such as `VM.native_memory summary`.";
    Property property(name: String) -> String = "The value of a `-Dname=value` option, or null.";
}

#[expect(clippy::derivable_impls, reason = "the enum comes from the table")]
impl Default for Builtin {
    fn default() -> Builtin {
        Builtin::Print
    }
}

impl Builtin {
    pub fn from_name(name: &str) -> Option<Builtin> {
        Builtin::ALL.iter().copied().find(|builtin| builtin.name() == name)
    }

    pub fn signature(self, hierarchy: &Hierarchy) -> Signature {
        let resolve = |ty: &Portable| ty.resolve(|class| hierarchy.core(class));
        let (parameters, result) = self.types();
        Signature {
            parameters: parameters.iter().map(resolve).collect(),
            result: result.first().map(resolve),
        }
    }
}
