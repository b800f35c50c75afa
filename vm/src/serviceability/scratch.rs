//! Room for a command's working memory, which is wanted most when the budget has run out.

use std::io;
use std::sync::Arc;

use gc::Bytes;
use gc::raw::World;

use crate::runtime::{Record, Vm, budget};

/// Has malloc return what the command has freed.
pub(super) struct Scratch {
    is_borrowed: bool,
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.is_borrowed {
            nmt::budget::return_free_pages();
        }
    }
}

/// For memory that is freed before the world runs again. It collects nothing. `size` is asked only under a budget.
pub(super) fn borrow(
    vm: &Vm,
    world: &mut World<'_>,
    size: impl FnOnce(&World<'_>) -> usize,
) -> io::Result<Scratch> {
    let Some(budget) = vm.state.budget.as_ref().map(|it| &it.process) else {
        return Ok(Scratch { is_borrowed: false });
    };
    let size = size(world);
    if budget::ask_without_collecting(&vm.state, &vm.heap, size).is_some() {
        return Ok(Scratch { is_borrowed: false });
    }
    world.release_idle_pages();
    // What is promised to threads cannot be used while they stand still, and nor can most of the reserve.
    let fits = budget.resident() + size <= budget.usable().midpoint(budget.limit());
    fits.then_some(Scratch { is_borrowed: true }).ok_or_else(|| refusal(budget.limit(), size))
}

/// For memory that is taken during the stop and kept for a while after it. It may collect.
pub(super) fn take(vm: &Vm, world: &mut World<'_>, size: usize) -> io::Result<()> {
    let Some(budget) = vm.state.budget.as_ref().map(|it| &it.process) else { return Ok(()) };
    let is_small = size <= (budget.limit() - budget.usable()) / 4;
    let fits = is_small || budget::ask_while_stopped(vm, world, size).is_some();
    fits.then_some(()).ok_or_else(|| refusal(budget.limit(), size))
}

/// How many references the threads hold.
pub(super) fn count_thread_roots(vm: &Vm, _stopped: &World<'_>) -> usize {
    let translations = vm.state.code.translations();
    let count = |record: &Arc<Record>| {
        // SAFETY: the world is stopped, and nothing here collects.
        let frames = unsafe { record.stopped_roots() }.frames(&translations);
        1 + frames.map(|frame| frame.references().count()).sum::<usize>()
    };
    vm.state.threads.all().iter().map(count).sum()
}

fn refusal(limit: usize, size: usize) -> io::Error {
    let (limit, size) = (Bytes(limit), size.div_ceil(1 << 20));
    io::Error::other(format!("it needs about {size}M, which MaxProcessMemory={limit} does not leave"))
}
