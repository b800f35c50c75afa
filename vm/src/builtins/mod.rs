//! What each built-in does. Their signatures and meanings are in [`crate::bytecode::Builtin`].

mod arrays;
mod buffers;
mod call;
mod files;
mod process;
mod scans;
mod strings;
mod surroundings;
mod threads;
mod types;

use crate::bytecode::Builtin;
use crate::exception::Throw;
use crate::host::{self, File};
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
        B::StringHash => scans::hash,
        B::StringEquals => scans::equals,
        B::StringCompare => scans::compare,
        B::StringFind => scans::find,
        B::StringFindChar => scans::find_char,
        B::CountAscii => scans::count_ascii,
        B::Widen => scans::widen,
        B::Narrow => scans::narrow,

        B::IdentityHash => arrays::identity_hash,
        B::Clone => arrays::clone,
        B::ArrayCopy => arrays::copy,
        B::ArrayNew => arrays::new,
        B::ArrayLength => |call| give(call.object(0)?.length().map_or(-1, |length| length as i32)),
        B::ArrayMismatch => scans::mismatch,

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

        B::BitCount => |call| give(call.long(0).count_ones() as i32),
        B::LeadingZeros => |call| give(call.long(0).leading_zeros() as i32),
        B::TrailingZeros => |call| give(call.long(0).trailing_zeros() as i32),
        B::Sqrt => |call| give(call.double(0).sqrt()),
        B::Floor => |call| give(call.double(0).floor()),
        B::Ceil => |call| give(call.double(0).ceil()),
        B::Rint => |call| give(call.double(0).round_ties_even()),
        B::Sin => |call| give(call.double(0).sin()),
        B::Cos => |call| give(call.double(0).cos()),
        B::Tan => |call| give(call.double(0).tan()),
        B::Exp => |call| give(call.double(0).exp()),
        B::Log => |call| give(call.double(0).ln()),
        B::Log10 => |call| give(call.double(0).log10()),
        B::Pow => |call| give(power(call.double(0), call.double(1))),
        // Java fixes these to the last bit, so they do not come from the system's library.
        B::Asin => |call| give(libm::asin(call.double(0))),
        B::Acos => |call| give(libm::acos(call.double(0))),
        B::Atan => |call| give(libm::atan(call.double(0))),
        B::Expm1 => |call| give(libm::expm1(call.double(0))),
        B::Log1p => |call| give(libm::log1p(call.double(0))),
        B::Atan2 => |call| give(libm::atan2(call.double(0), call.double(1))),
        B::Remainder => |call| give(libm::remainder(call.double(0), call.double(1))),

        B::FileOpen => files::open,
        B::FileClose => files::close,
        B::FileRead => files::read,
        B::FileWrite => files::write,
        B::FilePrint => files::print,
        B::FileSeek => files::seek,
        B::FileSize => |call| files::measure(call, File::size),
        B::FileAvailable => |call| files::measure(call, File::available),
        B::FileResize => files::resize,
        B::FileSync => |call| files::change(call, File::sync),
        B::PathStatus => files::status,
        B::PathAccess => |call| files::change_path(call, call.int(1), host::check_access),
        B::PathList => |call| files::describe_path(call, host::list),
        B::PathResolve => |call| files::describe_path(call, host::resolve),
        B::PathCreateDirectory => |call| files::change_path(call, call.int(1), host::create_directory),
        B::PathRemove => |call| files::change_path(call, (), |path, ()| host::remove(path)),
        B::PathRename => files::rename,
        B::PathSetMode => |call| files::change_path(call, call.int(1), host::set_mode),
        B::PathSetModified => |call| files::change_path(call, call.long(1), host::set_modified),
        B::ErrorText => |call| call.give_string(&host::error_text(call.int(0).wrapping_neg())),

        B::Exit => process::exit,
        B::NanoTime => |call| give(call.thread.state().started.elapsed().as_nanos() as i64),
        B::Diagnostic => process::diagnostic,
        B::Property => process::property,
        B::PropertyNames => surroundings::property_names,
        B::HostProperty => surroundings::host_property,
        B::Environment => surroundings::environment,
        B::WallTime => surroundings::wall_time,
        B::ProcessorCount => surroundings::processor_count,
    }
}

/// Unlike C, Java leaves 1 and -1 undefined when the exponent is not finite.
fn power(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { base.powf(exponent) }
}
