//! What each built-in does. Their signatures and meanings are in [`crate::bytecode::Builtin`].

mod arrays;
mod buffers;
mod call;
mod process;
mod strings;
mod threads;
mod types;

use crate::bytecode::Builtin;
use crate::exception::Throw;
use crate::interpreter::Slot;
use crate::thread::Thread;
use call::{Call, Outcome, Returned, give};

/// # Safety
/// The thread's top frame is at a `native` instruction for this built-in with these arguments.
pub(crate) unsafe fn invoke(thread: &mut Thread, builtin: Builtin, arguments: &[Slot]) -> Result<u64, Throw> {
    // SAFETY: the caller's promise.
    let mut call = unsafe { Call::new(thread, builtin, arguments) };
    implementation(builtin)(&mut call).map(|Returned(bits)| bits)
}

fn implementation(builtin: Builtin) -> fn(&mut Call) -> Outcome {
    use Builtin as B;
    match builtin {
        B::Print => |call| process::print(call, ""),
        B::Println => |call| process::print(call, "\n"),
        B::LongToString => strings::from_long,
        B::DoubleToString => |call| call.give_string(&format!("{:?}", call.double(0))),
        B::ParseLong => strings::parse_long,
        B::StringConcat => strings::concat,
        B::StringIntern => strings::intern,

        B::IdentityHash => arrays::identity_hash,
        B::Clone => arrays::clone,
        B::ArrayCopy => arrays::copy,
        B::ArrayNew => arrays::new,
        B::ArrayLength => |call| give(call.object(0)?.length().map_or(-1, |length| length as i32)),

        B::TypeCount => |call| give(call.thread.state().program.types.count() as i32),
        B::TypeName => types::name,
        B::TypeSuper => types::superclass,
        B::TypeElement => types::element,
        B::TypeArray => types::array,
        B::TypeIsSubtype => types::is_subtype,
        B::TypeAttributes => types::attributes,
        B::Backtrace => |call| give(call.thread.new_backtrace()?),
        B::MethodClass => types::method_class,
        B::MethodName => types::method_name,
        B::MethodSource => types::method_source,

        B::ThreadStart => threads::start,
        B::ThreadId => |call| give(call.thread.id().0 as i64),
        B::ThreadJoin => threads::join,
        B::ThreadRename => threads::rename,
        B::ThreadState => threads::state,
        B::ThreadLocalGet => |call| give(call.thread.roots().local),
        B::ThreadLocalSet => threads::set_local,
        B::Yield => threads::offer_processor,
        B::Sleep => threads::sleep,
        B::Park => threads::park,
        B::Unpark => |call| threads::signal(call, |flags| flags.permit = true),
        B::Interrupt => |call| threads::signal(call, |flags| flags.interrupted = true),
        B::IsInterrupted => threads::is_interrupted,
        B::ClearInterrupt => threads::clear_interrupt,
        B::Wait => threads::wait,
        B::Notify => |call| threads::notify(call, 1),
        B::NotifyAll => |call| threads::notify(call, usize::MAX),
        B::HoldsLock => |call| give(call.thread.holds_lock(call.object(0)?.reference())),

        B::Collect => process::collect,
        B::NextCleared => process::next_cleared,
        B::HeapUsed => |call| give(call.thread.vm().heap.usage().used().0 as i64),
        B::HeapCommitted => |call| give(call.thread.vm().heap.usage().committed().0 as i64),
        B::HeapMax => |call| give(call.thread.vm().heap.max_size().0 as i64),
        B::AllocatedBytes => |call| give(call.thread.mutator.allocated_bytes() as i64),

        B::BufferAllocate => buffers::allocate,
        B::BufferFree => buffers::free,
        B::BufferSize => buffers::size,
        B::BufferLoad => buffers::load,
        B::BufferStore => buffers::store,
        B::BufferRead => |call| buffers::transfer(call, |buffer, array| array.copy_from(buffer)),
        B::BufferWrite => |call| buffers::transfer(call, |buffer, array| buffer.copy_from(array)),

        B::Sqrt => |call| give(call.double(0).sqrt()),

        B::Exit => process::exit,
        B::NanoTime => |call| give(call.thread.state().started.elapsed().as_nanos() as i64),
        B::Diagnostic => process::diagnostic,
        B::Property => process::property,
        #[allow(unreachable_patterns)]
        _ => |_| Err(Throw::illegal_argument("this built-in is not written yet")),
    }
}
