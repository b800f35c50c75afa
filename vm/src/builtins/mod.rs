//! What each built-in does. Their signatures and meanings are in [`bytecode::Builtin`].

mod addresses;
mod arrays;
mod buffers;
mod call;
mod children;
mod digits;
mod files;
mod gauges;
mod memory;
#[cfg(target_os = "linux")]
mod network;
mod process;
mod scans;
mod strings;
mod surroundings;
mod threads;
mod transfers;
mod types;
mod zlib;

use crate::ir::Slot;
use crate::runtime::os::{self, File};
#[cfg(target_os = "linux")]
use crate::runtime::os::{events, hosts, sockets::Socket};
use crate::runtime::{Frame, Thread, Throw, exception, monitor};
use Implementation::{Full, Leaf};
use bytecode::Builtin;
use call::{Call, Outcome, Returned, give};

#[derive(Clone, Copy)]
enum Implementation {
    /// Having the thread only by shared reference, it cannot reach a safepoint, and so runs in a fast path.
    /// If it throws it is run again in the slow path, which must make no difference.
    Leaf(fn(&Call) -> Outcome),
    Full(fn(&mut Call) -> Outcome),
}

/// A built-in, ready to be called.
#[derive(Clone, Copy)]
pub(crate) struct Linked {
    implementation: Implementation,
    references: u32,
}

/// For both calls, `frame` is the thread's top frame, and the slots there hold this built-in's arguments.
impl Linked {
    pub(crate) fn new(builtin: Builtin) -> Linked {
        Linked { implementation: implementation(builtin), references: builtin.reference_parameters() }
    }

    pub(crate) fn is_leaf(self) -> bool {
        matches!(self.implementation, Leaf(_))
    }

    /// Not inlined, since a handler that lends out a local cannot end in a tail call.
    #[inline(never)]
    pub(crate) unsafe fn try_leaf(
        &self,
        thread: &mut Thread,
        frame: Frame,
        arguments: &[Slot],
    ) -> Option<u64> {
        let Leaf(work) = self.implementation else { return None };
        // SAFETY: the slots of this frame hold the built-in's arguments, and `references` is from its own
        // signature.
        work(&unsafe { Call::new(thread, frame, arguments, self.references) }).ok().map(|Returned(bits)| bits)
    }

    /// For a slow path.
    pub(crate) unsafe fn invoke(
        &self,
        thread: &mut Thread,
        frame: Frame,
        arguments: &[Slot],
    ) -> Result<u64, Throw> {
        // SAFETY: the slots of this frame hold the built-in's arguments, and `references` is from its own
        // signature.
        let mut call = unsafe { Call::new(thread, frame, arguments, self.references) };
        let Returned(bits) = match self.implementation {
            Leaf(work) => work(&call)?,
            Full(work) => work(&mut call)?,
        };
        Ok(bits)
    }
}

macro_rules! on_linux {
    ($work:expr) => {{
        #[cfg(target_os = "linux")]
        let work: fn(&mut Call) -> Outcome = $work;
        #[cfg(not(target_os = "linux"))]
        let work: fn(&mut Call) -> Outcome = |_| Err(Throw::illegal_argument("this built-in needs Linux"));
        Full(work)
    }};
}

fn implementation(builtin: Builtin) -> Implementation {
    use Builtin as B;
    match builtin {
        B::Print => Full(|call| process::print(call, "")),
        B::Println => Full(|call| process::print(call, "\n")),
        B::LongToString => Full(strings::from_long),
        B::DoubleToString => Full(|call| call.give_string(&format!("{:?}", call.double(0)))),
        B::ParseLong => Full(strings::parse_long),
        B::StringConcat => Full(strings::concat),
        B::StringIntern => Full(strings::intern),
        B::StringHash => Leaf(scans::hash),
        B::StringEquals => Leaf(scans::equals),
        B::StringCompare => Leaf(scans::compare),
        B::StringFind => Leaf(scans::find),
        B::StringFindChar => Leaf(scans::find_char),
        B::CountAscii => Leaf(scans::count_ascii),
        B::Crc32 => Leaf(|call| scans::checksum(call, scans::crc32)),
        B::Widen => Leaf(scans::widen),
        B::Narrow => Leaf(scans::narrow),

        B::IdentityHash => Full(arrays::identity_hash),
        B::Clone => Full(arrays::clone),
        B::ArrayCopy => Leaf(arrays::copy),
        B::ArrayNew => Full(arrays::new),
        B::ArrayLength => Leaf(|call| give(call.object(0)?.length().map_or(-1, |length| length as i32))),
        B::ArrayMismatch => Leaf(scans::mismatch),

        B::TypeCount => Leaf(|call| give(call.thread.state().program.types.count() as i32)),
        B::TypeName => Full(types::name),
        B::TypeSuper => Leaf(types::superclass),
        B::TypeElement => Leaf(types::element),
        B::TypeArray => Leaf(types::array),
        B::TypeIsSubtype => Leaf(types::is_subtype),
        B::TypeAttributes => Leaf(types::attributes),
        B::Backtrace => Full(|call| give(exception::new_backtrace(call.thread)?)),
        B::MethodClass => Full(types::method_class),
        B::MethodName => Full(types::method_name),
        B::MethodSource => Full(types::method_source),

        B::ThreadStart => Full(threads::start),
        B::ThreadStartVirtual => Full(threads::start_virtual),
        B::ThreadBacktrace => Full(threads::backtrace),
        B::ThreadId => Leaf(|call| give(call.thread.id().0 as i64)),
        B::ThreadJoin => Full(threads::join),
        B::ThreadRename => Full(threads::rename),
        B::ThreadState => Full(threads::state),
        B::ThreadLocalGet => Leaf(|call| give(call.thread.roots().local)),
        B::ThreadLocalSet => Full(threads::set_local),
        B::Yield => Full(threads::offer_processor),
        B::Sleep => Full(threads::sleep),
        B::Park => Full(threads::park),
        B::Unpark => Full(|call| threads::signal(call, |flags| flags.permit = true)),
        B::Interrupt => Full(|call| threads::signal(call, |flags| flags.interrupted = true)),
        B::IsInterrupted => Full(threads::is_interrupted),
        B::ClearInterrupt => Full(threads::clear_interrupt),
        B::Wait => Full(threads::wait),
        B::Notify => Full(|call| threads::notify(call, 1)),
        B::NotifyAll => Full(|call| threads::notify(call, usize::MAX)),
        B::HoldsLock => Leaf(|call| give(monitor::holds_lock(call.thread, call.object(0)?.reference()))),

        B::Collect => Full(process::collect),
        B::NextCleared => Full(process::next_cleared),
        B::HeapUsed => Full(|call| give(call.thread.vm().heap.usage().used().0 as i64)),
        B::HeapCommitted => Full(|call| give(call.thread.vm().heap.usage().committed().0 as i64)),
        B::HeapMax => Full(|call| give(call.thread.vm().heap.max_size().0 as i64)),
        B::AllocatedBytes => Full(|call| give(call.thread.mutator.allocated_bytes() as i64)),

        B::BufferAllocate => Full(buffers::allocate),
        B::BufferFree => Full(buffers::free),
        B::BufferSize => Leaf(buffers::size),
        B::BufferLoad => Leaf(buffers::load),
        B::BufferStore => Leaf(buffers::store),
        B::BufferRead => Leaf(|call| buffers::transfer(call, |buffer, array| array.copy_from(buffer))),
        B::BufferWrite => Leaf(|call| buffers::transfer(call, |buffer, array| buffer.copy_from(array))),

        B::BitCount => Leaf(|call| give(call.long(0).count_ones() as i32)),
        B::LeadingZeros => Leaf(|call| give(call.long(0).leading_zeros() as i32)),
        B::TrailingZeros => Leaf(|call| give(call.long(0).trailing_zeros() as i32)),
        B::Sqrt => Leaf(|call| give(call.double(0).sqrt())),
        B::Fma => Leaf(|call| give(call.double(0).mul_add(call.double(1), call.double(2)))),
        B::Floor => Leaf(|call| give(call.double(0).floor())),
        B::Ceil => Leaf(|call| give(call.double(0).ceil())),
        B::Rint => Leaf(|call| give(call.double(0).round_ties_even())),
        B::Sin => Leaf(|call| give(call.double(0).sin())),
        B::Cos => Leaf(|call| give(call.double(0).cos())),
        B::Tan => Leaf(|call| give(call.double(0).tan())),
        B::Exp => Leaf(|call| give(call.double(0).exp())),
        B::Log => Leaf(|call| give(call.double(0).ln())),
        B::Log10 => Leaf(|call| give(call.double(0).log10())),
        B::Pow => Leaf(|call| give(power(call.double(0), call.double(1)))),
        // Java fixes these to the last bit, so they do not come from the system's library.
        B::Asin => Leaf(|call| give(libm::asin(call.double(0)))),
        B::Acos => Leaf(|call| give(libm::acos(call.double(0)))),
        B::Atan => Leaf(|call| give(libm::atan(call.double(0)))),
        B::Expm1 => Leaf(|call| give(libm::expm1(call.double(0)))),
        B::Log1p => Leaf(|call| give(libm::log1p(call.double(0)))),
        B::Atan2 => Leaf(|call| give(libm::atan2(call.double(0), call.double(1)))),
        B::Remainder => Leaf(|call| give(libm::remainder(call.double(0), call.double(1)))),

        B::FileOpen => Full(files::open),
        B::FileClose => Full(files::close),
        B::FileRead => Full(transfers::read),
        B::FileWrite => Full(transfers::write),
        B::FilePrint => Full(transfers::print),
        B::FileSeek => Full(files::seek),
        B::FileSize => Full(|call| files::measure(call, File::size)),
        B::FileAvailable => Full(|call| files::measure(call, File::available)),
        B::FileResize => Full(files::resize),
        B::FileSync => Full(|call| files::change(call, File::sync)),
        B::PathStatus => Full(files::status),
        B::PathAccess => Full(|call| files::change_path(call, call.int(1), os::check_access)),
        B::PathList => Full(|call| files::describe_path(call, os::list)),
        B::PathResolve => Full(|call| files::describe_path(call, os::resolve)),
        B::PathCreateDirectory => Full(|call| files::change_path(call, call.int(1), os::create_directory)),
        B::PathRemove => Full(|call| files::change_path(call, (), |path, ()| os::remove(path))),
        B::PathRename => Full(files::rename),
        B::PathSetMode => Full(|call| files::change_path(call, call.int(1), os::set_mode)),
        B::PathSetModified => Full(|call| files::change_path(call, call.long(1), os::set_modified)),
        B::ErrorText => Full(|call| call.give_string(&os::error_text(call.int(0).wrapping_neg()))),

        B::Exit => Full(process::exit),
        B::ExitRequest => Full(process::exit_request),
        B::NanoTime => Leaf(|call| give(call.thread.state().started.elapsed().as_nanos() as i64)),
        B::Diagnostic => Full(process::diagnostic),
        B::Property => Full(process::property),
        B::PropertyNames => Full(surroundings::property_names),
        B::HostProperty => Full(surroundings::host_property),
        B::Environment => Full(surroundings::environment),
        B::ProcessId => Full(|_| give(i64::from(std::process::id()))),
        B::WallTime => Full(surroundings::wall_time),
        B::ProcessorCount => Full(surroundings::processor_count),

        B::PathLink => Full(files::link),
        B::PathReadLink => Full(|call| files::describe_path(call, os::read_link)),
        B::PathSpace => Full(files::space),
        B::FileOpenDirectory => Full(files::open_directory),
        B::FileDuplicate => Full(files::duplicate),
        B::FilePipe => Full(files::pipe),
        B::FileIdentity => Full(|call| files::measure(call, File::identity)),
        B::FileLock => Full(files::lock),
        B::FileReadAt => Full(transfers::read_at),
        B::FileWriteAt => Full(transfers::write_at),

        B::ProcessStart => Full(children::start),
        B::ProcessWait => Full(children::wait),
        B::ProcessStop => Full(children::stop),
        B::ThreadCpuTime => Full(|_| give(os::thread_cpu_nanos())),

        B::BytesLoad => Leaf(memory::load),
        B::BytesStore => Leaf(memory::store),
        B::MemoryCopy => Leaf(memory::copy),
        B::MemoryFill => Leaf(memory::fill),
        B::MemoryMismatch => Leaf(memory::mismatch),
        B::Crc32c => Leaf(|call| scans::checksum(call, crc32c::crc32c_append)),
        B::Adler32 => Leaf(|call| scans::checksum(call, scans::adler32)),
        B::DigitsMultiply => Leaf(digits::multiply),
        B::DigitsMontgomery => Leaf(digits::montgomery),
        B::ReverseBytes => Leaf(|call| give(call.long(0).swap_bytes())),
        B::MultiplyHigh => {
            Leaf(|call| give(((i128::from(call.long(0)) * i128::from(call.long(1))) >> 64) as i64))
        }
        B::FmaFloat => Leaf(|call| give(call.float(0).mul_add(call.float(1), call.float(2)))),

        B::ZlibOpenInflater => Full(zlib::open_inflater),
        B::ZlibOpenDeflater => Full(zlib::open_deflater),
        B::ZlibRun => Full(zlib::run),
        B::ZlibDictionary => Full(zlib::dictionary),
        B::ZlibAdler => Full(zlib::adler),
        B::ZlibMessage => Full(zlib::message),
        B::ZlibReset => Full(zlib::reset),
        B::ZlibClose => Full(zlib::close),

        B::FileReadSome => Full(transfers::read_some),
        B::FileWriteSome => Full(transfers::write_some),
        B::FileAwait => Full(files::wait),
        B::FileEndWaits => Full(|call| {
            files::change(call, |file| {
                file.end_waits();
                Ok(())
            })
        }),
        B::SocketOpen => on_linux!(network::open),
        B::SocketBind => on_linux!(|call| network::with_address(call, Socket::bind)),
        B::SocketConnect => on_linux!(|call| network::with_address(call, Socket::connect)),
        B::SocketListen => on_linux!(|call| network::with_number(call, Socket::listen)),
        B::SocketAccept => on_linux!(network::accept),
        B::SocketAddress => on_linux!(network::address),
        B::SocketShutdown => on_linux!(|call| network::with_number(call, Socket::shut_down)),
        B::SocketOption => on_linux!(network::option),
        B::SocketReceive => on_linux!(|call| network::transfer(call, Socket::receive)),
        B::SocketSend => on_linux!(|call| network::transfer(call, Socket::send)),
        B::EventsOpen => on_linux!(|call| network::give_opened(call, events::open_set())),
        B::EventsCounter => on_linux!(|call| network::give_opened(call, events::open_counter())),
        B::EventsWatch => on_linux!(network::watch),
        B::EventsWait => on_linux!(network::wait),
        B::HostAddresses => on_linux!(network::host_addresses),
        B::HostName => on_linux!(network::host_name),
        B::HostInterfaces => on_linux!(|call| network::describe(call, hosts::interfaces)),
        B::AddressAllocate => Full(addresses::allocate),
        B::AddressFree => Full(addresses::free),
        B::AddressSize => Leaf(addresses::size),
        B::AddressLoad => Leaf(addresses::load),
        B::AddressStore => Leaf(addresses::store),
        B::AddressExchange => Leaf(addresses::exchange),
        B::BufferAddress => Leaf(buffers::address),
        B::FileMap => Full(addresses::map),
        B::MappingForce => Full(addresses::force),
        B::MappingLoad => Full(addresses::page_in),
        B::MappingIsLoaded => Full(addresses::is_loaded),
        B::Gauge => Full(gauges::gauge),
        B::BlockedThreads => Full(gauges::blocked_threads),
        B::AccountName => Full(surroundings::account_name),
        B::AccountId => Full(surroundings::account_id),
        B::PathSetOwner => {
            Full(|call| files::change_path(call, (call.int(1), call.int(2), call.boolean(3)), os::set_owner))
        }
        B::FilePath => on_linux!(|call| {
            let file = call.thread.state().files.get(call.int(0));
            call.give_optional_string(
                file.ok().map(|file| format!("/proc/self/fd/{}", file.raw())).as_deref(),
            )
        }),
        B::WatchOpen => on_linux!(|call| network::give_opened(call, events::open_watcher())),
        B::WatchAdd => on_linux!(|call| {
            let (path, mask) = (call.text(1)?.to_string(), call.int(2));
            files::give_int(files::with_file(call, |file| events::add_watch(file, &path, mask))?)
        }),
        B::WatchRemove => on_linux!(|call| {
            let watch = call.int(1);
            files::change(call, |file| events::remove_watch(file, watch))
        }),
        B::NullMessage => Full(|call| {
            let message = exception::null_message(&call.thread.state().program, call.long(0) as u64);
            call.give_optional_string(message.as_deref())
        }),
        B::NoteMessage => Full(|call| {
            call.optional(0).inspect(|&message| call.thread.note_message(message));
            give(())
        }),
        B::NoteSlice => Full(|call| {
            call.thread.note_slice(call.object(0)?, call.optional(1));
            give(())
        }),
    }
}

/// Unlike C, Java leaves 1 and -1 undefined when the exponent is not finite.
fn power(base: f64, exponent: f64) -> f64 {
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { base.powf(exponent) }
}
