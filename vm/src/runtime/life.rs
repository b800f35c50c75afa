//! How a guest thread starts and ends.

use std::io::{self, Write};
use std::sync::Arc;

use bytecode::{CoreClass, Type};
use gc::Bytes;
use gc::raw::Ref;
use nmt::{Mapping, Tag, ThreadStack};

use super::allocation::allocate;
use super::budget::Leave;
use super::exception::{make_spare_errors, raise};
use super::frame::Frame;
use super::initialization::initialize;
use super::monitor::release_all_locks;
use super::options::Options;
use super::registry::{Record, ThreadId, Threads};
use super::roots::Roots;
use super::stack_growth::ration_stacks;
use super::strings::new_string;
use super::thread::{Thread, Vm};
use super::throw::Throw;
use super::uncaught::describe_uncaught;
use crate::ir::Unit;
use crate::program::Offset;

/// For built-ins, collections and nested initialisers. Compiled frames get more on top of this.
const NATIVE_STACK_SIZE: usize = 1 << 20;
/// The part of it that guest calls leave free.
const NATIVE_RESERVE: usize = 256 << 10;
/// The exit status after a fault in the VM itself, as for any Rust program that panics.
const PANIC_STATUS: i32 = 101;

pub(crate) struct ThreadPlan {
    pub name: String,
    pub is_daemon: bool,
    pub stack_size: Option<Bytes>,
    pub leave: Leave,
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

pub(crate) fn start_main(vm: &Vm, arguments: Vec<String>) -> io::Result<ThreadId> {
    let plan =
        ThreadPlan { name: "main".into(), is_daemon: false, stack_size: None, leave: Leave::default() };
    start(vm, plan, Roots::default(), move |thread| {
        let outcome = run_main(thread, &arguments);
        outcome.inspect_err(|_| thread.state().threads.mark_failed())
    })
}

fn start(
    vm: &Vm,
    plan: ThreadPlan,
    roots: Roots,
    body: impl FnOnce(&mut Thread) -> Result<(), Throw> + Send + 'static,
) -> io::Result<ThreadId> {
    let (least, most) = Options::STACK_SIZES.into_inner();
    let size = plan.stack_size.unwrap_or(vm.state.options.stack_size).clamp(least, most).0 & !7;
    let stack = Mapping::reserve(
        size + Unit::STACK_ALLOWANCE + Frame::LARGEST * size_of::<u64>(),
        Tag::THREAD_STACK,
    )?;
    // Compiled frames are often larger than the interpreter's, and a program must not notice.
    let native_size = NATIVE_STACK_SIZE + if vm.back_ends.compiler.is_some() { 2 * size } else { 0 };
    Tag::THREAD.scope(|| {
        let builder = std::thread::Builder::new().name(plan.name.replace('\0', "")).stack_size(native_size);
        let listed =
            Listed { vm: vm.clone(), record: vm.state.threads.add(plan.name, plan.is_daemon, roots) };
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
                    native_limit: (&raw const stack).addr() - (native_size - NATIVE_RESERVE),
                    stack_ration: None,
                    running_initializers: 0,
                    arguments: [0; _],
                    record: &listed.record,
                    vm: &listed.vm,
                };
                ration_stacks(&mut thread, plan.leave);
                // A thread that starts after the program's end has missed being woken and stopped.
                let outcome = thread.check_halt().and_then(|()| body(&mut thread));
                end(&mut thread, outcome);
            });
        })?;
        Ok(id)
    })
}

/// # Safety
/// `task` is current and not null.
pub(crate) unsafe fn start_thread(thread: &Thread, plan: ThreadPlan, task: Ref) -> Result<ThreadId, Throw> {
    let program = &thread.state().program;
    let methods = program.module.methods_of(program.hierarchy.core(CoreClass::Runnable));
    let mut methods =
        methods.filter(|(_, it)| &*it.name == CoreClass::RUN && it.signature == Default::default());
    let (declared, _) = methods.next().expect("the verifier requires Runnable.run");
    // SAFETY: the task is current, and no safepoint comes before it is made a root.
    let run = unsafe { thread.object(task) }.ok_or_else(Throw::null)?.select(declared)?;
    let body = move |thread: &mut Thread| {
        let task = std::mem::take(&mut thread.roots_mut().task);
        // SAFETY: it was a root until now, and the method was selected for it.
        unsafe { thread.call(run, task) }
    };
    let started =
        thread.guest_frame().scope(|| start(thread.vm, plan, Roots { task, ..Roots::default() }, body));
    started.map_err(|error| Throw::out_of_memory(format!("unable to create native thread: {error}")))
}

fn run_main(thread: &mut Thread, arguments: &[String]) -> Result<(), Throw> {
    let entry = thread.state().program.module.entry;
    make_spare_errors(thread)?;
    initialize(thread, entry.class)?;
    let array = new_string_array(thread, arguments)?;
    // SAFETY: the array is new, and the verifier allows the entry no other parameter.
    unsafe { thread.call(entry, array) }
}

fn new_string_array(thread: &mut Thread, texts: &[String]) -> Result<Ref, Throw> {
    let program = &thread.state().program;
    let ty = Type { dimensions: 1, ..Type::class(program.hierarchy.core(CoreClass::String)) };
    let mut array = allocate(thread, program.types.id(ty), Some(texts.len() as i32))?;
    for (offset, text) in (gc::Element::Reference.elements_offset() as u32..).step_by(4).zip(texts) {
        // SAFETY: both are current where they are used, and the array has this element.
        unsafe {
            let string;
            (string, array) = thread.keeping(array, |thread| new_string(thread, text));
            thread.store_reference(array, Offset(offset), string?);
        }
    }
    Ok(array)
}

fn end(thread: &mut Thread, outcome: Result<(), Throw>) {
    if let Err(throw) = outcome
        && raise(thread, throw).is_ok()
    {
        let report = describe_uncaught(thread);
        // There is nowhere left to report a failure to write this.
        _ = thread.mutator.blocking(|| io::stderr().write_all(report.as_bytes()));
    }
    release_all_locks(thread);
    thread.vm.observer.thread_ended(thread.record);
}
