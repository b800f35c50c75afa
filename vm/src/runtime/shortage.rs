//! The message of the error when the budget is used up: who has the memory, and where to look next.

use std::cmp::Reverse;

use gc::Bytes;
use nmt::budget::AddressSpace;
use rustc_hash::FxHashMap;

use super::origins::LARGE_BLOCK;
use super::state::State;
use super::tables::budget::Purpose;
use super::tables::origins::Resource;
use super::thread::Vm;

const MB: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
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
    let (kind, flag) = if space.is_of_data() { ("data", "-d") } else { ("address space", "-v") };
    format!("within the {limit}M of {kind} that ulimit {flag} allows. A lower -Xmx or -Xss leaves more.")
}

pub(super) fn describe(vm: &Vm, wanted: Wanted, bytes: usize) -> String {
    let (state, budget) = (&vm.state, vm.state.budget.as_ref().expect("only a budget refuses"));
    let request = request(wanted, bytes);
    let origin = if budget.is_from_cgroup { ", the cgroup's limit" } else { "" };
    let limit = Bytes(budget.process.limit());

    let counted = [
        (User::Heap, vm.heap.usage().used().0),
        (User::Buffers, state.buffers.bytes()),
        (User::Stacks, budget.held(Purpose::Stack)),
        (User::VirtualThreads, budget.held(Purpose::VirtualThread)),
        (User::Copies, budget.held(Purpose::Mapping)),
        (User::Zlib, budget.held(Purpose::Zlib)),
    ];
    let rest = budget.process.resident().saturating_sub(counted.iter().map(|user| user.1).sum());
    let mut users = [&counted[..], &[(User::Vm, rest)]].concat();
    users.sort_by_key(|user| Reverse(user.1));
    // The program can do little about the VM's part, so one of its own that is not small comes first.
    let is_suspect = |user: &&(User, usize)| user.0 != User::Vm && user.1 >= rest / 4;
    let suspect = users.iter().find(is_suspect).map_or(User::Vm, |user| user.0);
    // Stacks are refused to thousands of threads at once, which must not each pay for the search.
    let line = (wanted != Wanted::Native(Purpose::Stack)).then(|| suspect.main_line(state)).flatten();

    let named = users.iter().filter(|user| user.0 == suspect || user.1 >= MB).map(|&(user, bytes)| {
        let from = line
            .as_ref()
            .filter(|_| user == suspect)
            .map(|line| format!(" (by samples, mostly from {line})"));
        format!("{} {}M{}", user.name(), bytes / MB, from.unwrap_or_default())
    });
    let (named, next) = (Vec::from_iter(named).join(", "), suspect.next_step(state));
    format!("{request} within MaxProcessMemory={limit}{origin}. Largest users: {named}. Next: {next}.")
}

#[derive(Clone, Copy, PartialEq)]
enum User {
    Heap,
    Buffers,
    Stacks,
    VirtualThreads,
    Copies,
    Zlib,
    Vm,
}

impl User {
    fn name(self) -> &'static str {
        match self {
            User::Heap => "heap",
            User::Buffers => "direct buffers and Unsafe",
            User::Stacks => "thread stacks",
            User::VirtualThreads => "virtual threads",
            User::Copies => "copies of mapped files",
            User::Zlib => "zlib",
            User::Vm => "the VM and free space",
        }
    }

    fn next_step(self, state: &State) -> &'static str {
        match self {
            User::Heap => "`vm jcmd GC.retention` shows what keeps objects alive",
            User::Buffers if 2 * state.buffers.loose_bytes() < state.buffers.bytes() => {
                "`vm jcmd GC.retention` shows what keeps the buffers alive, and who took a pool's slices"
            }
            User::Stacks | User::VirtualThreads => {
                "`vm jcmd VM.resources` shows which lines started the threads, and `Thread.print` where they are"
            }
            User::Buffers | User::Copies | User::Zlib => {
                "`vm jcmd VM.resources` shows which lines it is from"
            }
            User::Vm => {
                "with -XX:NativeMemoryTracking=summary, `vm jcmd VM.native_memory resident` divides it up"
            }
        }
    }

    /// The line that more than half of its memory has come from. One that may only have grown a pool is not named.
    fn main_line(self, state: &State) -> Option<String> {
        let State { program, origins, buffers, .. } = state;
        let (sampled, resource) = match self {
            User::Heap => (Some(&origins.objects), None),
            User::Buffers => (Some(&origins.buffers), Some(Resource::Block)),
            User::Stacks => (None, Some(Resource::Thread)),
            User::VirtualThreads => (None, Some(Resource::VirtualThread)),
            User::Copies => (None, Some(Resource::Mapping)),
            User::Zlib => (None, Some(Resource::Zlib)),
            User::Vm => return None,
        };
        let live = sampled.into_iter().flat_map(|it| it.survivors()).map(|it| (it.origin, it.weight));
        let open = origins.all_open(buffers).into_iter().filter(|it| Some(it.resource) == resource);
        let (mut by_line, mut total) = (FxHashMap::<_, u64>::default(), 0);
        for (origin, weight) in live.chain(open.map(|it| (it.origin, it.weight))) {
            let blame = origin.blame(program);
            let is_pools = weight >= LARGE_BLOCK as u64 && blame.may_grow_pool(program);
            *by_line.entry(blame.frames.first().copied().filter(|_| !is_pools)).or_default() += weight;
            total += weight;
        }
        let (method, line) = by_line.into_iter().find(|&(_, weight)| weight > total / 2)?.0?;
        Some(program.describe_location(method, line))
    }
}
