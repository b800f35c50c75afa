//! `jdk.OldObjectSample`, and the constants that make up an object's path from its root.

use super::{Occasion, Pool, Type, Value, Writer, class_key};
use crate::program::{Program, TypeId};
use crate::serviceability::retention::OldObject;

/// An `int` that says that an object is no array.
const NO_ARRAY: u64 = i32::MIN as u32 as u64;
/// The key of a null.
const NOTHING: u64 = 0;

#[derive(Default)]
pub(super) struct PathPools {
    objects: Pool,
    references: Pool,
    fields: Pool,
    roots: Pool,
}

impl PathPools {
    pub(super) fn bytes(&self) -> usize {
        [&self.objects, &self.references, &self.fields, &self.roots]
            .map(|pool| pool.entries.len())
            .iter()
            .sum()
    }

    pub(super) fn typed(self) -> [(Type, Pool); 4] {
        [
            (Type::OldObject, self.objects),
            (Type::Reference, self.references),
            (Type::OldObjectField, self.fields),
            (Type::GcRoot, self.roots),
        ]
    }
}

impl Writer {
    pub(crate) fn old_object(
        &mut self,
        program: &Program,
        occasion: &Occasion,
        old: &OldObject,
        heap_used: u64,
    ) {
        if !self.selection.has(Type::OldObjectSample) {
            return;
        }
        let mut reference = NOTHING;
        for referrer in old.referrers.iter().rev() {
            // A step stands for many objects, so it has a number where an object has an address.
            let key = self.path_object(referrer.number + 1, referrer.class, reference);
            let name = referrer.field.map_or("[*]", |field| &program.module.field(field).name);
            self.constants.paths.fields.add(key).text(name).number(0);
            self.constants.paths.references.add(key).number(NOTHING).number(key).number(key).number(0);
            reference = key;
        }
        let object = self.path_object(old.address, old.class, reference);
        let root = old.root.as_ref().map_or(NOTHING, |(kind, name)| {
            self.constants.paths.roots.add(object).text(name).text("VM").text(kind);
            object
        });
        let (thread, stack) = (self.thread_key(occasion), self.stack_key(occasion));
        let age = occasion.time.saturating_duration_since(old.sample.time);
        let length = old.length.map_or(NO_ARRAY, |length| length as u64);
        let values =
            [self.ticks(old.sample.time), old.size, age.as_nanos() as u64, heap_used, object, length, root];
        self.write(Type::OldObjectSample, occasion.time, &[0, thread, stack], &values.map(Value::Number));
    }

    fn path_object(&mut self, address: usize, class: TypeId, referrer: u64) -> u64 {
        self.last_path_key += 1;
        self.constants.classes.insert(class);
        let out = self.constants.paths.objects.add(self.last_path_key);
        out.count(address).number(class_key(class)).no_text().number(referrer);
        self.last_path_key
    }
}
