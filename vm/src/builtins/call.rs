//! What a built-in sees of its call: typed arguments, and ways to make a result.

use std::ops::Range;

use gc::raw::Ref;

use crate::ir::Slot;
use crate::program::TypeId;
use crate::runtime::{self, Data, Frame, Object, Text, Thread, Throw, Word};
use bytecode::CoreClass;

/// The bits of a result. A built-in must give the type that its row in the table promises.
pub(super) struct Returned(pub u64);

pub(super) type Outcome = Result<Returned, Throw>;

macro_rules! results {
    ($($ty:ty: |$value:pat_param| $word:expr;)*) => {$(
        impl From<$ty> for Returned {
            fn from($value: $ty) -> Returned {
                Returned($word.to_slot())
            }
        }
    )*};
}

results! {
    (): |()| 0u64;
    bool: |value| i32::from(value);
    i32: |value| value;
    i64: |value| value;
    f32: |value| value;
    f64: |value| value;
    TypeId: |id| u64::from(id.0);
    Ref: |object| object;
    Object<'_>: |object| object.reference();
    Option<Object<'_>>: |object| object.map_or(Ref::NULL, Object::reference);
}

pub(super) fn give(result: impl Into<Returned>) -> Outcome {
    Ok(result.into())
}

/// The arguments stay in the caller's frame, where a collection updates them: read them again after one.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'c> {
    /// [`Builtin::reference_parameters`](bytecode::Builtin::reference_parameters).
    references: u32,
    frame: Frame,
    slots: &'c [Slot],
}

impl Arguments<'_> {
    /// The object at a position, which may be null.
    #[inline(always)]
    pub(super) fn optional<'t>(self, thread: &'t Thread, position: usize) -> Option<Object<'t>> {
        assert!(self.references >> position & 1 == 1);
        // SAFETY: the slot holds a live reference, in a frame that the collector can see.
        unsafe { thread.object(self.frame.get(self.slots[position])) }
    }
}

pub(super) struct Call<'c, 's> {
    pub thread: &'c mut Thread<'s>,
    pub arguments: Arguments<'c>,
}

impl<'c, 's> Call<'c, 's> {
    /// # Safety
    /// `frame` is the thread's top frame, where the slots hold arguments, and `references` says which are objects.
    #[inline(always)]
    pub(super) unsafe fn new(
        thread: &'c mut Thread<'s>,
        frame: Frame,
        slots: &'c [Slot],
        references: u32,
    ) -> Self {
        Call { arguments: Arguments { references, frame, slots }, thread }
    }

    #[inline(always)]
    fn word<T: Word>(&self, position: usize) -> T {
        // SAFETY: the slot is in the top frame.
        unsafe { self.arguments.frame.get(self.arguments.slots[position]) }
    }

    #[inline(always)]
    pub(super) fn int(&self, position: usize) -> i32 {
        self.word(position)
    }

    #[inline(always)]
    pub(super) fn long(&self, position: usize) -> i64 {
        self.word(position)
    }

    #[inline(always)]
    pub(super) fn float(&self, position: usize) -> f32 {
        self.word(position)
    }

    #[inline(always)]
    pub(super) fn double(&self, position: usize) -> f64 {
        self.word(position)
    }

    pub(super) fn boolean(&self, position: usize) -> bool {
        self.int(position) != 0
    }

    #[inline(always)]
    pub(super) fn optional(&self, position: usize) -> Option<Object<'_>> {
        self.arguments.optional(self.thread, position)
    }

    /// This and the next two throw for null.
    #[inline(always)]
    pub(super) fn object(&self, position: usize) -> Result<Object<'_>, Throw> {
        self.optional(position).ok_or_else(Throw::null)
    }

    #[inline(always)]
    pub(super) fn text(&self, position: usize) -> Result<Text<'_>, Throw> {
        self.optional(position).and_then(Object::text).ok_or_else(Throw::null)
    }

    /// The bytes of an array of primitives.
    #[inline(always)]
    pub(super) fn data(&self, position: usize) -> Result<Data<'_>, Throw> {
        self.optional(position).and_then(Object::data).ok_or_else(Throw::null)
    }

    pub(super) fn type_id(&self, position: usize) -> Result<TypeId, Throw> {
        let id = self.int(position);
        let is_known = (id as u32 as usize) < self.thread.state().program.types.count();
        is_known
            .then_some(TypeId(id as u32))
            .ok_or_else(|| Throw::illegal_argument(format!("no type has the id {id}")))
    }

    pub(super) fn give_string(&mut self, text: &str) -> Outcome {
        give(runtime::strings::new_string(self.thread, text)?)
    }

    pub(super) fn give_optional_string(&mut self, text: Option<&str>) -> Outcome {
        text.map_or(give(Ref::NULL), |text| self.give_string(text))
    }
}

/// `count` items from `start`, or an exception of `class` unless they are all within `length`.
#[inline(always)]
pub(super) fn checked_range(
    start: i64,
    count: i64,
    length: usize,
    class: CoreClass,
) -> Result<Range<usize>, Throw> {
    match (usize::try_from(start), usize::try_from(count)) {
        (Ok(start), Ok(count)) if start <= length && count <= length - start => Ok(start..start + count),
        _ => Err(out_of_range(start, count, length, class)),
    }
}

#[cold]
fn out_of_range(start: i64, count: i64, length: usize, class: CoreClass) -> Throw {
    Throw::new(class, format!("Range [{start}, {start} + {count}) out of bounds for length {length}"))
}
