//! How a guest thread starts and ends.

use std::io::{self, Write};
use std::sync::Arc;

use gc::Bytes;
use gc::raw::Ref;
use nmt::{Mapping, Tag, ThreadStack};

use super::{Record, Roots, Thread, ThreadId, Threads};
use crate::exception::Throw;
use crate::interpreter::Frame;
use crate::options::Options;
use crate::program::Offset;
use crate::recording::method_trace::ThreadTrace;
use crate::runtime::Vm;
use crate::translate::largest_frame;
use bytecode::{CoreClass, Type};

/// Guest calls take none of this. It is for built-ins, collections and nested initialisers.
const NATIVE_STACK_SIZE: usize = 1 << 20;
/// The exit status after a fault in the VM itself, as for any Rust program that panics.
const PANIC_STATUS: i32 = 101;

pub(crate) struct ThreadPlan {
    pub name: String,
    pub is_daemon: bool,
    pub stack_size: Option<Bytes>,
}

/// Takes a thread off the list when it ends, or if it never starts.
struct Listed {
    vm: Vm,
    record: Arc<Record>,
}

impl Drop for Listed {
    fn drop(&mut self) {
        let threads: &Threads = &self.vm.state.threads;
        if std::thread::panicking() {
            threads.halt(PANIC_STATUS);
        }
        threads.remove(&self.record);
    }
}

impl Vm {
    pub(crate) fn start_main(&self, arguments: Vec<String>) -> io::Result<ThreadId> {
        let plan = ThreadPlan { name: "main".into(), is_daemon: false, stack_size: None };
        self.start(plan, Roots::default(), move |thread| {
            let outcome = thread.run_main(&arguments);
            outcome.inspect_err(|_| thread.state().threads.mark_failed())
        })
    }

    fn start(
        &self,
        plan: ThreadPlan,
        roots: Roots,
        body: impl FnOnce(&mut Thread) -> Result<(), Throw> + Send + 'static,
    ) -> io::Result<ThreadId> {
        let (least, most) = Options::STACK_SIZES.into_inner();
        let size = plan.stack_size.unwrap_or(self.state.options.stack_size).clamp(least, most).0 & !7;
        let stack = Mapping::reserve(size + largest_frame().0, Tag::THREAD_STACK)?;
        Tag::THREAD.scope(|| {
            let builder =
                std::thread::Builder::new().name(plan.name.replace('\0', "")).stack_size(NATIVE_STACK_SIZE);
            let listed =
                Listed { vm: self.clone(), record: self.state.threads.add(plan.name, plan.is_daemon, roots) };
            let id = listed.record.id;
            builder.spawn(move || {
                // In this order, so that whoever joins the thread finds its stack released.
                let (listed, stack) = (listed, stack);
                ThreadStack::register_current();
                listed.record.adopt_current_os_thread();
                Tag::INTERNAL.scope(|| {
                    let mut thread = Thread {
                        mutator: listed.vm.heap.attach(listed.record.os_id().into()),
                        stack_limit: Frame::new(stack.as_ptr().wrapping_add(size)),
                        stack_base: Frame::new(stack.as_ptr()),
                        record: &listed.record,
                        vm: &listed.vm,
                    };
                    // A thread that starts after the program's end has missed being woken and stopped.
                    let outcome = thread.check_halt().and_then(|()| body(&mut thread));
                    thread.end(outcome);
                });
            })?;
            Ok(id)
        })
    }
}

impl Thread<'_> {
    /// # Safety
    /// `task` is current and not null.
    pub(crate) unsafe fn start_thread(&self, plan: ThreadPlan, task: Ref) -> Result<ThreadId, Throw> {
        let program = &self.state().program;
        let methods = program.module.methods_of(program.hierarchy.core(CoreClass::Runnable));
        let mut methods =
            methods.filter(|(_, it)| &*it.name == CoreClass::RUN && it.signature == Default::default());
        let (declared, _) = methods.next().expect("the verifier requires Runnable.run");
        // SAFETY: the caller's promise.
        let run = unsafe { self.object(task) }.ok_or_else(Throw::null)?.select(declared)?;
        let body = move |thread: &mut Thread| {
            let task = std::mem::take(&mut thread.roots_mut().task);
            // SAFETY: it was a root until now, and the method was selected for it.
            unsafe { thread.call(run, task) }
        };
        let started =
            self.guest_frame().scope(|| self.vm.start(plan, Roots { task, ..Roots::default() }, body));
        started.map_err(|error| Throw::out_of_memory(format!("unable to create native thread: {error}")))
    }

    fn run_main(&mut self, arguments: &[String]) -> Result<(), Throw> {
        let entry = self.state().program.module.entry;
        self.make_spare_errors()?;
        self.initialize(entry.class)?;
        let array = self.new_string_array(arguments)?;
        // SAFETY: the array is new, and the verifier allows the entry no other parameter.
        unsafe { self.call(entry, array) }
    }

    fn new_string_array(&mut self, texts: &[String]) -> Result<Ref, Throw> {
        let program = &self.state().program;
        let ty = Type { dimensions: 1, ..Type::class(program.hierarchy.core(CoreClass::String)) };
        let mut array = self.allocate(program.types.id(ty), Some(texts.len() as i32))?;
        for (offset, text) in (gc::Element::Reference.elements_offset() as u32..).step_by(4).zip(texts) {
            // SAFETY: both are current where they are used, and the array has this element.
            unsafe {
                let string;
                (string, array) = self.keeping(array, |thread| thread.new_string(text));
                self.store_reference(array, Offset(offset), string?);
            }
        }
        Ok(array)
    }

    fn end(&mut self, outcome: Result<(), Throw>) {
        if let Err(throw) = outcome
            && self.raise(throw).is_ok()
        {
            let report = self.describe_uncaught();
            // There is nowhere left to report a failure to write this.
            _ = self.mutator.blocking(|| io::stderr().write_all(report.as_bytes()));
        }
        self.release_all_locks();
        ThreadTrace::close(self.record);
    }
}

impl Drop for Thread<'_> {
    /// The stack is about to go, so no collection may walk it again, even after a panic.
    fn drop(&mut self) {
        *self.roots_mut() = Roots::default();
    }
}
