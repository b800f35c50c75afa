//! How a guest thread starts and ends.

use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::sync::Arc;

use bytecode::{CoreClass, MethodId, Type};
use gc::Bytes;
use gc::raw::{Mutator, Ref};
use nmt::{Mapping, Tag, ThreadStack};

use super::allocation::allocate;
use super::budget::Leave;
use super::exception::{make_spare_errors, raise};
use super::frame::Frame;
use super::initialization::initialize;
use super::monitor::release_all_locks;
use super::options::{Options, part_of_address_space};
use super::record::{Kind, Record, ThreadId};
use super::registry::Threads;
use super::roots::Roots;
use super::stack_growth::ration_stacks;
use super::strings::new_string;
use super::tables::origins::Resource;
use super::thread::{Thread, Vm};
use super::throw::Throw;
use super::uncaught::describe_uncaught;
use super::{map_count, os, shortage};
use crate::ir::Unit;
use crate::program::Offset;

/// For built-ins, collections and nested initialisers. Compiled frames get more on top of this.
const NATIVE_STACK_SIZES: RangeInclusive<Bytes> = Bytes::kilobytes(384)..=Bytes::megabytes(1);
/// The part of it that guest calls leave free.
const NATIVE_RESERVE: usize = 256 << 10;
/// The exit status after a fault in the VM itself, as for any Rust program that panics.
pub(super) const PANIC_STATUS: i32 = 101;
/// Its guest stack, and its native stack and signal stack with a guard each; and an arena of malloc's, at most.
const MAPPINGS_PER_THREAD: usize = 7;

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
    let stack_size = Some(vm.state.options.main_stack_size());
    let plan = ThreadPlan { name: "main".into(), is_daemon: false, stack_size, leave: Leave::default() };
    start(vm, plan, Roots::default(), move |thread| {
        let outcome = run_main(thread, &arguments);
        outcome.inspect_err(|_| thread.state().threads.mark_failed())
    })
}

/// How much of each kind of stack a thread has.
pub(super) struct StackSizes {
    pub native: usize,
    guest: usize,
}

impl StackSizes {
    pub(super) fn new(vm: &Vm, asked: Option<Bytes>) -> StackSizes {
        let (least, most) = Options::STACK_SIZES.into_inner();
        let guest = asked.unwrap_or(vm.state.options.stack_size).clamp(least, most).0 & !7;
        // Compiled frames are often larger than the interpreter's, and a program must not notice.
        let for_compiled = if vm.back_ends.compiler.is_some() { 2 * guest } else { 0 };
        let limit = vm.state.address_space.as_ref().map(|space| space.limit());
        StackSizes { native: part_of_address_space(limit, 4096, NATIVE_STACK_SIZES).0 + for_compiled, guest }
    }

    pub(super) fn total(&self) -> usize {
        self.native + self.guest_with_margin()
    }

    /// With room for the largest frame beyond the limit.
    pub(super) fn guest_with_margin(&self) -> usize {
        self.guest + Unit::STACK_ALLOWANCE + Frame::LARGEST * size_of::<u64>()
    }

    /// A thread whose native frames go down from `native_top`, and whose guest frames go up from `guest_base`.
    pub(super) fn thread<'s>(
        &self,
        vm: &'s Vm,
        record: &'s Arc<Record>,
        mutator: Mutator,
        native_top: usize,
        guest_base: *mut u8,
    ) -> Thread<'s> {
        Thread {
            mutator,
            stack_limit: Frame::new(guest_base.wrapping_add(self.guest)),
            stack_base: Frame::new(guest_base),
            native_limit: native_top - (self.native - NATIVE_RESERVE),
            stack_ration: None,
            running_initializers: 0,
            handover: None,
            has_faulted: false,
            arguments: [0; _],
            record,
            vm,
        }
    }
}

/// Fails if so much more stack would leave too little of the address space to the rest of the process.
pub(super) fn claim_addresses(vm: &Vm, bytes: usize) -> io::Result<()> {
    let short = vm.state.address_space.as_ref().filter(|space| !space.can_map(bytes));
    short.map_or(Ok(()), |space| Err(io::Error::other(format!("no room {}", shortage::within(space)))))
}

fn start(
    vm: &Vm,
    plan: ThreadPlan,
    roots: Roots,
    body: impl FnOnce(&mut Thread) -> Result<(), Throw> + Send + 'static,
) -> io::Result<ThreadId> {
    map_count::claim(MAPPINGS_PER_THREAD)?;
    let sizes = StackSizes::new(vm, plan.stack_size);
    // The main thread is what the reserve is kept for.
    if vm.state.threads.has_started() {
        claim_addresses(vm, sizes.total())?;
    }
    let stack = Mapping::reserve(sizes.guest_with_margin(), Tag::THREAD_STACK)?;
    Tag::THREAD.scope(|| {
        let builder = std::thread::Builder::new().name(plan.name.replace('\0', "")).stack_size(sizes.native);
        let kind = if plan.is_daemon { Kind::Daemon } else { Kind::User };
        let listed = Listed { vm: vm.clone(), record: vm.state.threads.add(plan.name, kind, roots) };
        let id = listed.record.id;
        builder.spawn(move || {
            // In this order, so that whoever joins the thread finds its stack released.
            let (listed, stack) = (listed, stack);
            let Listed { vm, record } = &listed;
            ThreadStack::register_current();
            record.set_os_id(os::thread_id());
            Tag::INTERNAL.scope(|| {
                let mutator = vm.heap.attach(record.os_id().into());
                let mut thread = sizes.thread(vm, record, mutator, (&raw const stack).addr(), stack.as_ptr());
                ration_stacks(&mut thread, plan.leave);
                live(&mut thread, body);
            });
        })?;
        Ok(id)
    })
}

/// # Safety
/// `task` is current and not null.
pub(crate) unsafe fn start_thread(thread: &Thread, plan: ThreadPlan, task: Ref) -> Result<ThreadId, Throw> {
    // SAFETY: the task is current, and no safepoint comes before it is made a root.
    unsafe { run_method(thread, task) }?;
    let opening = thread.opening(Resource::Thread);
    let body = move |thread: &mut Thread| {
        thread.note_started(thread.id(), opening);
        run_task(thread)
    };
    thread.guest_frame().scope(|| start(thread.vm, plan, Roots::of_task(task), body)).map_err(cannot_start)
}

pub(super) fn cannot_start(error: io::Error) -> Throw {
    Throw::out_of_memory(format!("unable to create native thread: {error}"))
}

/// Like `end`, it is kept out of the frames that a virtual thread saves.
///
/// # Safety
/// `task` is current.
#[inline(never)]
unsafe fn run_method(thread: &Thread, task: Ref) -> Result<MethodId, Throw> {
    let program = &thread.state().program;
    let methods = program.module.methods_of(program.hierarchy.core(CoreClass::Runnable));
    let mut methods =
        methods.filter(|(_, it)| &*it.name == CoreClass::RUN && it.signature == Default::default());
    let (declared, _) = methods.next().expect("the verifier requires Runnable.run");
    // SAFETY: the task is current.
    unsafe { thread.object(task) }.ok_or_else(Throw::null)?.select(declared)
}

pub(super) fn run_task(thread: &mut Thread) -> Result<(), Throw> {
    let task = std::mem::take(&mut thread.roots_mut().task);
    // SAFETY: it was a root until now, and the method is selected for it.
    unsafe { thread.call(run_method(thread, task)?, task) }
}

/// All that a thread does, from its start to its end.
pub(super) fn live(thread: &mut Thread, body: impl FnOnce(&mut Thread) -> Result<(), Throw>) {
    // A thread that starts after the program's end has missed being woken and stopped.
    let outcome = thread.check_halt().and_then(|()| body(thread));
    end(thread, outcome);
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

#[inline(never)]
fn end(thread: &mut Thread, outcome: Result<(), Throw>) {
    if let Err(throw) = outcome
        && raise(thread, throw).is_ok()
    {
        let report = describe_uncaught(thread);
        // There is nowhere left to report a failure to write this.
        _ = thread.mutator.blocking(|| io::stderr().write_all(report.as_bytes()));
    }
    release_all_locks(thread);
    thread.note_ended();
    thread.vm.observer.thread_ended(thread.record);
}
