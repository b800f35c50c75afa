//! The slow path of every allocation: what happens when the inlined bump of the TLAB does not fit.

use gc::raw::Ref;

use super::Thread;
use crate::exception::Throw;
use crate::object::Data;
use crate::program::TypeId;
use bytecode::{CoreClass, Type};

impl Thread<'_> {
    /// A zeroed instance, or an array if there is a length. This is a safepoint.
    pub(crate) fn allocate(&mut self, ty: TypeId, length: Option<i32>) -> Result<Ref, Throw> {
        let allocated = match length.map(|length| u32::try_from(length).map_err(|_| length)) {
            None => self.mutator.allocate_instance(ty.shape()),
            Some(Ok(length)) => self.mutator.allocate_array(ty.shape(), length),
            Some(Err(length)) => {
                return Err(Throw::new(CoreClass::NegativeArraySizeException, length.to_string()));
            }
        };
        self.record_allocation();
        allocated.map_err(|_| self.heap_is_full())
    }

    /// An array of primitives, which `fill` writes.
    pub(crate) fn new_data(
        &mut self,
        element: Type,
        length: usize,
        fill: impl FnOnce(&Self, Data),
    ) -> Result<Ref, Throw> {
        let length = i32::try_from(length)
            .map_err(|_| Throw::out_of_memory("Requested array size exceeds VM limit"))?;
        let array =
            self.allocate(self.state().program.types.id(Type { dimensions: 1, ..element }), Some(length))?;
        // SAFETY: it has just been allocated.
        fill(self, unsafe { self.object(array) }.and_then(|array| array.data()).unwrap_or_default());
        Ok(array)
    }

    /// Runs `work`, which may collect, and also gives where `object` is afterwards.
    ///
    /// # Safety
    /// `object` is current or null.
    pub(crate) unsafe fn keeping<R>(&mut self, object: Ref, work: impl FnOnce(&mut Self) -> R) -> (R, Ref) {
        // SAFETY: the caller's promise.
        let handle = unsafe { self.mutator.push_root(object) };
        (work(self), self.mutator.pop_root(handle))
    }
}
