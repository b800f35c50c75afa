//! The message of the error when the budget is used up: who has the memory, and where to look next.

use std::cmp::Reverse;

use gc::Bytes;
use nmt::Level;
use nmt::budget::AddressSpace;

use super::tables::budget::Purpose;
use super::thread::Vm;

const MB: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Heap,
    Native(Purpose),
}

/// Whether it is the budget, and not a heap size that was asked for, that leaves no room for an object.
pub(super) fn is_heap_short_by_budget(vm: &Vm, bytes: usize) -> bool {
    let (config, max) = (&vm.state.options.heap, vm.heap.max_size().0);
    let is_capped = config.max_size.is_some() || config.max_memory_percent.is_some();
    vm.state.budget.is_some() && (!is_capped || vm.heap.usage().used().0 + bytes < max - max / 32)
}

/// It starts as HotSpot's message for the same request does, since people and scripts search for that.
fn request(wanted: Wanted, bytes: usize) -> String {
    match wanted {
        Wanted::Heap => format!("Java heap space: no room for an object of {bytes} bytes"),
        Wanted::Native(Purpose::Buffer) => format!("Cannot reserve {bytes} bytes of direct buffer memory"),
        Wanted::Native(Purpose::Thread) => "unable to create native thread: no room".to_owned(),
        Wanted::Native(Purpose::VirtualThread) => "unable to create virtual thread: no room".to_owned(),
        Wanted::Native(Purpose::Stack) => format!("Unable to allocate {bytes} bytes of stack"),
        Wanted::Native(Purpose::Mapping) => format!("Map failed: no room for a copy of {bytes} bytes"),
        Wanted::Native(Purpose::Zlib) => "Unable to allocate a zlib stream".to_owned(),
        Wanted::Native(Purpose::Internal) => format!("Unable to allocate {bytes} bytes for the VM"),
    }
}

pub(super) fn of_addresses(space: &AddressSpace, purpose: Purpose, bytes: usize) -> String {
    format!("{} {}", request(Wanted::Native(purpose), bytes), within(space))
}

pub(super) fn within(space: &AddressSpace) -> String {
    let limit = space.limit() / MB;
    format!("within the {limit}M of address space that ulimit -v allows. A lower -Xmx or -Xss leaves more.")
}

pub(super) fn describe(vm: &Vm, wanted: Wanted, bytes: usize) -> String {
    let (state, budget) = (&vm.state, vm.state.budget.as_ref().expect("only a budget refuses"));
    let request = request(wanted, bytes);
    let origin = if budget.is_from_cgroup { ", the cgroup's limit" } else { "" };
    let limit = Bytes(budget.process.limit());

    let sites = match nmt::level() {
        Level::Detail => "`vm jcmd VM.native_memory detail` shows which lines allocate it",
        _ => {
            "with -XX:NativeMemoryTracking=detail, `vm jcmd VM.native_memory detail` shows which lines allocate it"
        }
    };
    let mut users = vec![
        ("heap", vm.heap.usage().used().0, "`vm jcmd GC.retention` shows what keeps objects alive"),
        ("direct buffers and Unsafe", state.buffers.bytes(), sites),
        ("thread stacks", budget.held(Purpose::Stack), "`vm jcmd Thread.print` shows the threads"),
        (
            "virtual threads",
            budget.held(Purpose::VirtualThread),
            "`vm jcmd VM.resources` shows which lines start them",
        ),
        ("copies of mapped files", budget.held(Purpose::Mapping), sites),
        ("zlib", budget.held(Purpose::Zlib), sites),
    ];
    let rest = budget.process.resident().saturating_sub(users.iter().map(|user| user.1).sum());
    users.push((
        "the VM and free space",
        rest,
        "with -XX:NativeMemoryTracking=summary, `vm jcmd VM.native_memory resident` divides it up",
    ));
    users.sort_by_key(|user| Reverse(user.1));
    let next = users[0].2;
    let named = users.iter().enumerate().filter(|(rank, user)| *rank == 0 || user.1 >= MB);
    let named: Vec<_> = named.map(|(_, (name, bytes, _))| format!("{name} {}M", bytes / MB)).collect();
    format!(
        "{request} within MaxProcessMemory={limit}{origin}. Largest users: {}. Next: {next}.",
        named.join(", ")
    )
}
