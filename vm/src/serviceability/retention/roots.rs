//! The roots, in the user's words and in the order in which they get to claim objects.

use std::sync::atomic::Ordering::Relaxed;

use bytecode::{FieldId, MethodId};
use gc::raw::{Ref, World};
use rustc_hash::FxHashMap;

use crate::program::{Author, Program};
use crate::runtime::{Record, State, ThreadId, Word};

/// Threads that differ only in the numbers in their names count as one.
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
            Root::Thread(name) => name.clone(),
            Root::Frame { thread, method } => {
                format!("local variable of {} in {thread}", program.module.method_name(*method))
            }
            Root::Vm => "the VM".into(),
        }
    }
}

#[derive(Default)]
pub(super) struct Roots {
    pub kinds: Vec<Root>,
    /// Each object, or null, with the position of its kind of root. Fields come first, since a frame's hold on what
    /// they reach is passing; then frames, the outermost first, for the same reason.
    pub held: Vec<(u32, Ref)>,
    /// How many of them are not the VM's, nor of other frames than `main`'s.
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
                let object = Ref::from_slot(state.static_field(field).load(Relaxed));
                if !object.is_null() {
                    let position = roots.add(Root::Static(field));
                    roots.held.push((position, object));
                }
            }
        };

        let (threads, translations) = (state.threads.all(), state.code.translations());
        add_statics(&mut roots, own);
        let own_statics = roots.held.len();
        // There may be millions of threads, but few kinds of them, and few methods that they are in.
        let (mut by_family, mut by_method) = (FxHashMap::default(), FxHashMap::default());
        let mut families = Vec::with_capacity(threads.len());
        for record in &threads {
            let entry = by_family.entry(family(record));
            let position = *entry.or_insert_with_key(|name| roots.add(Root::Thread(name.clone())));
            // SAFETY: the world is stopped, and nothing here collects.
            roots.held.push((position, unsafe { record.stopped_roots() }.local));
            families.push(position);
        }
        add_statics(&mut roots, others);
        roots.lasting = roots.held.len();

        let mut frames = Vec::new();
        for (record, family) in threads.iter().zip(families) {
            frames.clear();
            // SAFETY: as above.
            frames.extend(unsafe { record.stopped_roots() }.frames(&translations));
            for frame in frames.iter().rev() {
                // Inlined methods share their caller's frame, so their references count as the caller's.
                let methods = frame.site.source.chain(&frame.translation.scopes).map(|(method, _)| method);
                let rank = |&method: &MethodId| {
                    (!program.module.method(method).hidden, program.author(method.class) == Author::User)
                };
                let Some(method) = methods.max_by_key(rank) else { continue };
                let position = *by_method.entry((family, method)).or_insert_with(|| {
                    roots.add(Root::Frame { thread: roots.kinds[family as usize].describe(program), method })
                });
                // SAFETY: the map says that these slots of the stopped frame hold references.
                let held = frame.references().map(|(slots, slot)| (position, unsafe { slots.get(slot) }));
                if method == program.module.entry && record.id == ThreadId(1) {
                    // Its variables are as good as static, and say more than the threads that it has started.
                    let held = Vec::from_iter(held);
                    roots.lasting += held.len();
                    roots.held.splice(own_statics..own_statics, held);
                } else {
                    roots.held.extend(held);
                }
            }
        }
        drop(translations);
        let vm = roots.add(Root::Vm);
        world.for_each_root(|object| roots.held.push((vm, object)));
        roots
    }

    fn add(&mut self, root: Root) -> u32 {
        self.kinds.push(root);
        self.kinds.len() as u32 - 1
    }
}

/// Such as `thread "pool-*-thread-*"`, with `*` for each number in the name.
fn family(record: &Record) -> String {
    let name = record.name();
    if name.is_empty() {
        return "an unnamed thread".into();
    }
    let mut family = String::from("thread \"");
    for letter in name.chars().map(|letter| if letter.is_ascii_digit() { '*' } else { letter }) {
        if !(letter == '*' && family.ends_with('*')) {
            family.push(letter);
        }
    }
    family + "\""
}
