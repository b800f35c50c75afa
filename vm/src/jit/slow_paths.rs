//! What compiled code asks of the runtime.
//!
//! # Safety of every function here
//! Only compiled code calls them, through a stub unless they say otherwise. `stub` is that stub's frame
//! pointer. The thread's `arguments` hold the operands that the [`SlowPath`] lists, references are current,
//! and addresses lead into the thread's own runtime.

use std::sync::atomic::Ordering::Release;

use bytecode::ClassId;
use gc::raw::Ref;

use super::abi::{Outcome, RESULT, STATUS, Status};
use super::links::{Link, Links};
use crate::builtins::Linked;
use crate::ir::Slot;
use crate::program::TypeId;
use crate::runtime::allocation::allocate;
use crate::runtime::code::FrameKind;
use crate::runtime::exception::{catch, raise};
use crate::runtime::initialization::initialize;
use crate::runtime::stack_growth::grow_native_stack;
use crate::runtime::strings::resolve_literal;
use crate::runtime::{Data, Frame, Literal, Position, Thread, Throw, Word, monitor};

/// A built-in's arguments lie side by side.
static IN_ORDER: [Slot; 32] = {
    let (mut slots, mut next) = ([Slot(0); 32], 0);
    while next < slots.len() {
        slots[next] = Slot(next as u16);
        next += 1;
    }
    slots
};

pub(super) type HostFunction = unsafe extern "C" fn(&mut Thread, Frame, &Links) -> Outcome;

macro_rules! slow_paths {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum SlowPath {
            $($(#[$doc])* $name,)*
        }

        impl SlowPath {
            pub(super) const ALL: &[SlowPath] = &[$(SlowPath::$name),*];

            pub(super) fn function(self) -> HostFunction {
                match self { $(SlowPath::$name => take::<{ SlowPath::$name as usize }>,)* }
            }
        }
    };
}

slow_paths! {
    /// The unit's stack allowance. Throws if the native stack is used up, and otherwise polls.
    Enter,
    Poll,
    ThrowNull,
    ThrowDivision,
    /// The index and the length.
    ThrowIndex,
    /// The object and the type.
    ThrowCast,
    /// The object and the interface.
    ThrowInterface,
    /// The exception.
    Throw,
    /// The depth of the method that catches, and whether the unit is a loop. Gives the exception.
    Catch,
    /// The array and the reference.
    CheckStore,
    /// The type.
    New,
    /// The type and the length.
    NewArray,
    /// The class.
    Initialize,
    /// The address of the literal.
    String,
    /// The object.
    Lock,
    /// The object.
    Unlock,
    /// The address of the linked built-in, and that of its arguments, which are slots of the frame.
    Native,
    /// The address of a field. Like the next, it is no site and cannot fail.
    Remember,
    /// Announces the calls of its hook.
    Hook,
}

/// Shows the caller's frames to the runtime while `work` runs, and makes what it throws pending.
unsafe fn at_site(
    thread: &mut Thread,
    stub: Frame,
    work: impl FnOnce(&mut Thread) -> Result<u64, Throw>,
) -> Outcome {
    // SAFETY: the stub is waiting for this function, so its frame is live.
    thread.roots_mut().top = Some(unsafe { Position::native_caller(stub) });
    let outcome = match work(thread).map_err(|throw| raise(thread, throw)) {
        Ok(bits) if !thread.state().threads.is_halted() => Outcome { bits, status: Status::Returned },
        _ => Outcome { bits: 0, status: Status::Failed },
    };
    thread.roots_mut().top = None;
    outcome
}

unsafe extern "C" fn take<const PATH: usize>(thread: &mut Thread, stub: Frame, links: &Links) -> Outcome {
    let operands = [thread.arguments[0], thread.arguments[1]];
    match SlowPath::ALL[PATH] {
        // SAFETY: compiled code asks this only for a field that it has just written, in an old object.
        SlowPath::Remember => unsafe { gc::compiled::remember(&thread.mutator, operands[0] as *mut u32) },
        // SAFETY: the stub is waiting for this function, so its frame is live.
        SlowPath::Hook => announce(thread, unsafe { Position::native_caller(stub) }, links),
        path => {
            // SAFETY: the stub's frame is live, and compiled code has passed the operands of this very path.
            let Outcome { bits, status } =
                unsafe { at_site(thread, stub, |thread| perform(thread, path, operands)) };
            (thread.arguments[RESULT], thread.arguments[STATUS]) = (bits, status as u64);
            return Outcome { bits, status };
        }
    }
    Outcome { bits: 0, status: Status::Returned }
}

#[inline(always)]
unsafe fn perform(thread: &mut Thread, path: SlowPath, [first, second]: [u64; 2]) -> Result<u64, Throw> {
    let (program, position, object) = (&thread.state().program, thread.position(), Ref::from_slot(first));
    let type_of = |thread: &Thread| {
        // SAFETY: this is called only where the first operand is a reference, and before any safepoint.
        unsafe { thread.object(object) }.map_or(TypeId::OBJECT, |object| object.type_id())
    };
    match path {
        SlowPath::Enter if position.frame.as_ptr().addr() + (first as usize) < thread.native_limit => {
            grow_native_stack(thread, position.frame.as_ptr().addr() + first as usize).map(|()| 0)
        }
        SlowPath::Enter | SlowPath::Poll => thread.safepoint().map(|()| 0),
        SlowPath::ThrowNull => Err(Throw::null()),
        SlowPath::ThrowDivision => Err(Throw::division_by_zero()),
        SlowPath::ThrowIndex => Err(Throw::index(first as i32, second as usize)),
        SlowPath::ThrowCast => Err(Throw::cast(program, type_of(thread), TypeId(second as u32))),
        SlowPath::ThrowInterface => {
            Err(Throw::not_implemented(program, type_of(thread), TypeId(second as u32)))
        }
        SlowPath::Throw => {
            thread.roots_mut().exception = object;
            Err(Throw::Pending)
        }
        SlowPath::Catch => {
            let kind = if second == 0 { FrameKind::Compiled } else { FrameKind::CompiledLoop };
            catch(thread, thread.roots().height(position.frame, kind).inlined(first as u16 + 1))
                .map(Ref::to_slot)
        }
        SlowPath::CheckStore => {
            // SAFETY: both operands are references, and no safepoint has passed since they were current.
            let [array, value] = [first, second].map(|bits| unsafe { thread.object(Ref::from_slot(bits)) });
            array.ok_or_else(Throw::null)?.check_storable(value).map(|()| 0)
        }
        SlowPath::New => allocate(thread, TypeId(first as u32), None).map(Ref::to_slot),
        SlowPath::NewArray => allocate(thread, TypeId(first as u32), Some(second as i32)).map(Ref::to_slot),
        SlowPath::Initialize => initialize(thread, ClassId(first as u16)).map(|()| 0),
        SlowPath::String => {
            // SAFETY: the literal is in the runtime's arena, which outlives its code.
            let literal = unsafe { &*(first as *const Literal) };
            resolve_literal(thread, literal).map(|()| literal.resolved().unwrap_or_default().to_slot())
        }
        // SAFETY: the object has been checked for null, and no safepoint has passed since it was current.
        SlowPath::Lock => unsafe { monitor::lock(thread, object) }.map(|()| 0),
        SlowPath::Unlock => monitor::unlock(thread, object).map(|()| 0),
        // SAFETY: the built-in is in the code cache. Its arguments are in the frame, in slots that the site's
        // map lists where they are references.
        SlowPath::Native => unsafe {
            (*(first as *const Linked)).invoke(thread, Frame::new(second as *mut u8), &IN_ORDER)
        },
        SlowPath::Remember | SlowPath::Hook => unreachable!("these are no sites"),
    }
}

fn announce(thread: &Thread, caller: Position, links: &Links) {
    links.with(caller.ip.as_ptr().addr(), |link| {
        if let Link::Hook(kind, announcements) = link {
            let height = thread.roots().height(caller.frame, *kind);
            announcements.iter().for_each(|it| thread.announce_call(height.inlined(it.depth), it.entered));
        }
    });
}

/// Where a call goes while its callee has no machine code, or its dispatch table does not know of any.
pub(super) unsafe extern "C" fn call_uncompiled(
    thread: &mut Thread,
    adapter: Frame,
    links: &Links,
) -> Outcome {
    let call = |thread: &mut Thread| {
        let state = thread.state();
        let entry = match links.with(thread.position().ip.as_ptr().addr(), Link::clone) {
            Link::Exact(unit) => state.code.find(unit).expect("the call goes through its entry"),
            Link::Virtual(method, table) => {
                // SAFETY: a virtual call's first argument is a reference, and no safepoint has passed.
                let receiver =
                    unsafe { thread.object(Ref::from_slot(thread.arguments[0])) }.ok_or_else(Throw::null)?;
                let entry = state.entry_of(receiver.select(method)?);
                entry
                    .compiled()
                    .inspect(|code| table.target(receiver.type_id()).store(code.get() as i32, Release));
                entry
            }
            Link::Hook(..) => unreachable!("a hook calls its own stub"),
        };
        // SAFETY: the adapter and its caller have put the callee's arguments in the thread.
        unsafe { (thread.vm().back_ends.interpret)(thread, entry) }
    };
    // SAFETY: the adapter is waiting for this function, so its frame is live.
    unsafe { at_site(thread, adapter, call) }
}

/// The functions below are called directly. They reach no safepoint, and fail where a slow path must take over.
pub(super) type LeafFunction = unsafe extern "C" fn(&mut Thread, u64, u64) -> Outcome;

fn leaf_outcome(bits: Option<u64>) -> Outcome {
    Outcome {
        bits: bits.unwrap_or(0),
        status: if bits.is_some() { Status::Returned } else { Status::Failed },
    }
}

pub(super) unsafe extern "C" fn try_native(thread: &mut Thread, builtin: u64, arguments: u64) -> Outcome {
    // SAFETY: the built-in is in the code cache, and its arguments have just been put in the frame.
    leaf_outcome(unsafe {
        (*(builtin as *const Linked)).try_leaf(thread, Frame::new(arguments as *mut u8), &IN_ORDER)
    })
}

pub(super) unsafe extern "C" fn try_lock(thread: &mut Thread, object: u64, _: u64) -> Outcome {
    // SAFETY: compiled code has checked the object for null, and keeps its references current.
    leaf_outcome(unsafe { monitor::try_lock(thread, Ref::from_slot(object)) }.then_some(0))
}

pub(super) extern "C" fn try_unlock(thread: &mut Thread, object: u64, _: u64) -> Outcome {
    leaf_outcome(monitor::try_unlock(thread, Ref::from_slot(object)).then_some(0))
}

pub(super) extern "C" fn remainder(_: &mut Thread, left: u64, right: u64) -> Outcome {
    leaf_outcome(Some((f64::from_slot(left) % f64::from_slot(right)).to_slot()))
}

pub(super) unsafe extern "C" fn copy_bytes(from: *mut u8, to: *mut u8, size: usize) -> Outcome {
    // SAFETY: compiled code has checked that both ranges lie within arrays of primitives.
    unsafe { Data::new(to, size).copy_from(Data::new(from, size)) };
    leaf_outcome(Some(0))
}
