//! The roots that the heap keeps itself.

use crate::object::Ref;

/// A place on one thread's root stack. It keeps an object alive, and follows it when it moves.
#[derive(Debug)]
#[must_use = "the object stays rooted until its handle is popped"]
pub struct Handle(pub(crate) usize);

/// The table behind [`Global`](crate::Global)s. A vacant entry is null.
#[derive(Default)]
pub(crate) struct Globals {
    pub(crate) objects: Vec<Ref>,
    vacant: Vec<usize>,
}

impl Globals {
    pub(crate) fn insert(&mut self, object: Ref) -> usize {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.objects.push(Ref::NULL);
            self.objects.len() - 1
        });
        self.objects[index] = object;
        index
    }

    pub(crate) fn remove(&mut self, index: usize) {
        self.objects[index] = Ref::NULL;
        self.vacant.push(index);
    }
}
