//! The roots, in the user's words and in the order in which they get to claim objects.

use std::sync::atomic::Ordering::Relaxed;

use bytecode::{FieldId, MethodId};
use gc::raw::{Ref, World};
use rustc_hash::FxHashMap;

use crate::program::{Author, Program};
use crate::runtime::{State, Word};

/// Threads that differ only in the numbers in their names count as one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Root {
    Static(FieldId),
    /// What a thread's own object holds, such as its thread-locals.
    Thread(String),
    Frame {
        thread: String,
        method: MethodId,
    },
    /// String literals, handles and the like.
    Vm,
}

impl Root {
    pub(super) fn describe(&self, program: &Program) -> String {
        match self {
            Root::Static(field) => format!("static field {}", program.module.field_name(*field)),
            Root::Thread(name) => format!("thread \"{name}\""),
            Root::Frame { thread, method } => {
                format!("local variable of {} in thread \"{thread}\"", program.module.method_name(*method))
            }
            Root::Vm => "the VM".into(),
        }
    }
}

#[derive(Default)]
pub(super) struct Roots {
    pub kinds: Vec<Root>,
    positions: FxHashMap<Root, u32>,
    /// Each object with the position of its kind of root. Fields come first, since a frame's hold on what
    /// they reach is passing; then frames, the outermost first, for the same reason.
    pub held: Vec<(u32, Ref)>,
    /// How many of them are not frames or the VM's.
    pub lasting: usize,
}

impl Roots {
    pub(super) fn gather(state: &State, world: &mut World<'_>) -> Roots {
        let (program, mut roots) = (&state.program, Roots::default());
        let fields = program.module.class_ids().flat_map(|class| program.module.fields_of(class));
        let statics = fields.filter(|(_, field)| field.is_static && field.ty.is_reference());
        let mut statics = Vec::from_iter(statics.map(|(id, _)| (program.author(id.class), id)));
        statics.sort_by_key(|&(author, _)| author);
        let (own, others) = statics.split_at(statics.partition_point(|&(author, _)| author == Author::User));
        let add_statics = |roots: &mut Roots, fields: &[(Author, FieldId)]| {
            for &(_, field) in fields {
                roots.add(Root::Static(field), [Ref::from_slot(state.static_field(field).load(Relaxed))]);
            }
        };

        let (threads, translations) = (state.threads.all(), state.code.translations());
        add_statics(&mut roots, own);
        for record in &threads {
            // SAFETY: the world is stopped, and nothing here collects.
            roots.add(Root::Thread(family(&record.name())), [unsafe { record.stopped_roots() }.local]);
        }
        add_statics(&mut roots, others);
        roots.lasting = roots.held.len();

        for record in &threads {
            let thread = family(&record.name());
            // SAFETY: as above.
            let frames = Vec::from_iter(unsafe { record.stopped_roots() }.frames(&translations));
            for frame in frames.iter().rev() {
                // Inlined methods share their caller's frame, so their references count as the caller's.
                let methods = frame.site.source.chain(&frame.translation.scopes).map(|(method, _)| method);
                let rank = |&method: &MethodId| {
                    (!program.module.method(method).hidden, program.author(method.class) == Author::User)
                };
                let Some(method) = methods.max_by_key(rank) else { continue };
                // SAFETY: the map says that these slots of the stopped frame hold references.
                let objects = frame.references().map(|(slots, slot)| unsafe { slots.get(slot) });
                roots.add(Root::Frame { thread: thread.clone(), method }, objects);
            }
        }
        drop(translations);
        let vm = roots.position(Root::Vm);
        world.for_each_root(|object| roots.held.push((vm, object)));
        roots
    }

    fn position(&mut self, root: Root) -> u32 {
        *self.positions.entry(root).or_insert_with_key(|root| {
            self.kinds.push(root.clone());
            self.kinds.len() as u32 - 1
        })
    }

    fn add(&mut self, root: Root, objects: impl IntoIterator<Item = Ref>) {
        let mut objects = objects.into_iter().filter(|object| !object.is_null()).peekable();
        if objects.peek().is_some() {
            let position = self.position(root);
            self.held.extend(objects.map(|object| (position, object)));
        }
    }
}

/// A name with `*` for each number in it.
fn family(name: &str) -> String {
    let mut family = String::with_capacity(name.len());
    for letter in name.chars().map(|letter| if letter.is_ascii_digit() { '*' } else { letter }) {
        if !(letter == '*' && family.ends_with('*')) {
            family.push(letter);
        }
    }
    family
}
