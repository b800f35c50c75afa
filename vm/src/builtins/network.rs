//! Built-ins for sockets, sets of watched files and the names of hosts.

use std::mem::MaybeUninit;

use super::files::{adopt, give_int};
use super::{Call, Outcome, memory};
use crate::runtime::faults::guarded;
use crate::runtime::os::sockets::{self, Socket, Transfer};
use crate::runtime::os::{self, File, events, hosts};
use crate::runtime::{Data, Object, Status, Throw};

/// The bytes of one event, as `events_wait` lays it out.
const EVENT_SIZE: usize = 8;

fn file(call: &Call, position: usize) -> os::Result<File> {
    call.thread.state().files.get(call.int(position))
}

/// Works on the socket whose number is the first argument.
fn with_socket<R>(call: &Call, work: impl FnOnce(Socket) -> os::Result<R>) -> os::Result<R> {
    file(call, 0).and_then(Socket::of).and_then(work)
}

pub(super) fn open(call: &mut Call) -> Outcome {
    give_opened(call, sockets::open(call.int(0), call.boolean(1)))
}

pub(super) fn give_opened(call: &mut Call, opened: os::Result<File>) -> Outcome {
    give_int(opened.map(|file| adopt(call, file)))
}

/// For a call that takes a socket and an address.
pub(super) fn with_address(call: &mut Call, work: fn(&Socket, Data) -> os::Result<usize>) -> Outcome {
    let address = call.data(1)?;
    give_int(with_socket(call, |socket| work(&socket, address)))
}

/// For a call that takes a socket and a number.
pub(super) fn with_number(call: &mut Call, work: fn(&Socket, i32) -> os::Result<usize>) -> Outcome {
    give_int(with_socket(call, |socket| work(&socket, call.int(1))))
}

pub(super) fn accept(call: &mut Call) -> Outcome {
    let peer = call.data(1)?;
    let accepted = with_socket(call, |socket| socket.accept(peer));
    give_opened(call, accepted)
}

pub(super) fn address(call: &mut Call) -> Outcome {
    let address = call.data(2)?;
    give_int(with_socket(call, |socket| socket.address(call.boolean(1), address)))
}

pub(super) fn option(call: &mut Call) -> Outcome {
    let value = call.data(4)?;
    give_int(with_socket(call, |socket| socket.option(call.int(1), call.int(2), call.boolean(3), value)))
}

/// Sends or receives.
pub(super) fn transfer(call: &mut Call, work: Transfer) -> Outcome {
    let bytes = super::transfers::in_memory(call)?;
    let address = call.optional(5).and_then(Object::data).unwrap_or_default();
    give_int(with_socket(call, |socket| work(&socket, bytes, call.boolean(4), address)))
}

pub(super) fn watch(call: &mut Call) -> Outcome {
    let watch = || events::watch(&file(call, 0)?, call.int(1), &file(call, 2)?, call.int(2), call.int(3));
    give_int(watch())
}

pub(super) fn wait(call: &mut Call) -> Outcome {
    fn place<'c>(call: &'c Call) -> Result<Data<'c>, Throw> {
        memory::range(call, 1, i64::from(call.int(3)) * EVENT_SIZE as i64)
    }
    let mut room = [MaybeUninit::uninit(); events::MOST];
    let room = &mut room[..events::MOST.min(place(call)?.len() / EVENT_SIZE)];
    let (set, millis) = (file(call, 0), call.int(4));
    let found = match call.thread.block(Status::Running, || events::wait(&set?, room, millis))? {
        Ok(found) => found,
        Err(errno) => return give_int(Err(errno)),
    };
    let (target, count) = (place(call)?, found.len());
    for (start, event) in (0..).step_by(EVENT_SIZE).zip(found) {
        let (place, words) = (target.part(start..start + EVENT_SIZE), event.map(u32::to_le_bytes));
        // SAFETY: the two are equally long, and the work owns nothing.
        unsafe { guarded(|| place.write(words.as_flattened())) }?;
    }
    give_int(Ok(count))
}

pub(super) fn host_addresses(call: &mut Call) -> Outcome {
    let name = call.text(0)?.to_string();
    describe(call, || Some(hosts::addresses(&name)))
}

pub(super) fn host_name(call: &mut Call) -> Outcome {
    let address = call.data(0)?.to_vec();
    describe(call, || hosts::name(&address))
}

pub(super) fn describe(call: &mut Call, work: impl FnOnce() -> Option<String>) -> Outcome {
    let text = call.thread.block(Status::Running, work)?;
    call.give_optional_string(text.as_deref())
}
