//! The built-ins that `native` calls, as one table. Files refer to them by name, so order is free,
//! but a released name keeps its signature and meaning.

use super::core_class::{Portable, portable};
use super::{Base, CoreClass};

macro_rules! builtins {
    ($(
        $variant:ident $name:ident($($parameter:ident: $ty:tt),*) $(-> $result:tt)? = $meaning:literal;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Builtin {
            $($variant,)*
        }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Builtin::$variant => stringify!($name),)* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Builtin::$variant => $meaning,)* }
            }

            pub fn parameter_names(self) -> &'static [&'static str] {
                match self { $(Builtin::$variant => &[$(stringify!($parameter)),*],)* }
            }

            pub(super) fn types(self) -> (&'static [Portable], &'static [Portable]) {
                match self { $(Builtin::$variant => (&[$(portable!($ty)),*], &[$(portable!($result))?]),)* }
            }
        }
    };
}

builtins! {
    Print print(text: String) = "Writes to standard output, as UTF-8.";
    Println println(text: String) = "The same, with a newline.";
    LongToString long_to_string(value: long) -> String = "Decimal digits.";
    DoubleToString double_to_string(value: double) -> String = "The shortest decimal that reads back as the same value.";
    ParseLong parse_long(text: String) -> long = "Reads decimal digits, or throws `IllegalArgumentException`.";
    StringConcat string_concat(left: String, right: String) -> String = "A new string of both.";
    StringIntern string_intern(text: String) -> String = "The one string with this content. The table holds it weakly.";
    StringHash string_hash(text: String) -> int = "Java's `String.hashCode`.";
    StringEquals string_equals(left: String, right: String) -> boolean = "Whether both hold the same UTF-16 units.";
    StringCompare string_compare(left: String, right: String) -> int = "The difference of the first units that differ, or else of the lengths.";
    StringFind string_find(text: String, part: String, from: int) -> int = "Where a part first occurs, at or after an index; -1 if nowhere.";
    StringFindChar string_find_char(text: String, unit: int, from: int) -> int = "The same for one UTF-16 unit.";
    CountAscii count_ascii(bytes: [byte], start: int, count: int) -> int = "How many bytes of a range come before the first negative one.";
    Crc32 crc32(sum: int, bytes: [byte], start: int, count: int) -> int = "Continues zlib's CRC-32, which starts at 0, over a range.";
    Widen widen(bytes: [byte], from: int, chars: [char], to: int, count: int) = "Copies Latin-1 bytes to characters.";
    Narrow narrow(chars: [char], from: int, bytes: [byte], to: int, count: int, limit: int) -> int = "Copies characters to bytes, stopping at one above the limit. Gives how many were copied.";

    IdentityHash identity_hash(object: Object) -> int = "A number that stays with the object; 0 for null.";
    Clone clone(object: Object) -> Object = "A shallow copy of an object or array. A `Buffer` cannot be cloned.";
    ArrayCopy array_copy(source: Object, from: int, target: Object, to: int, count: int) = "Java's `System.arraycopy`.";
    ArrayNew array_new(element: int, length: int) -> Object = "An array whose element type is given by id. That array type must have an id: see `type_array`.";
    ArrayLength array_length(array: Object) -> int = "The length of any array; -1 for another object.";
    ArrayMismatch array_mismatch(left: Object, left_start: int, right: Object, right_start: int, count: int) -> int = "How far into ranges of two primitive arrays of one type the bits first differ; -1 if they do not.";

    TypeCount type_count() -> int = "Type ids run from 0 to below this.";
    TypeName type_name(id: int) -> String = "As Java's `Class.getName`: `int`, `a.B`, `[La.B;`.";
    TypeSuper type_super(id: int) -> int = "The superclass; -1 for `Object`, an interface or a primitive.";
    TypeElement type_element(id: int) -> int = "An array's element type; otherwise -1.";
    TypeArray type_array(id: int) -> int = "The array of this type, or -1. It exists for every class and primitive, and for every array that the program mentions.";
    TypeIsSubtype type_is_subtype(id: int, of: int) -> boolean = "Whether a value of the first type is also one of the second.";
    TypeAttributes type_attributes(id: int) -> int = "The number that the class was declared with; 0 for other types.";

    Backtrace backtrace() -> [int] = "Pairs of method number and line, innermost first, for at most 1,024 frames that are not hidden. In the backtrace of an exception, a method number of -1 ends the list early.";
    MethodClass method_class(method: int) -> int = "The type id of the class that declares a method.";
    MethodName method_name(method: int) -> String = "Its name.";
    MethodSource method_source(method: int) -> String = "Its source file; null if unknown.";

    ThreadStart thread_start(task: Runnable, name: String, daemon: boolean, stack_size: long) -> long = "Runs the task on a new thread and gives its id. A stack size of 0 means `-Xss`. The program ends when only daemons are left.";
    ThreadId thread_id() -> long = "This thread's id. The main thread is 1, and ids are never reused.";
    ThreadJoin thread_join(id: long) = "Waits until a thread has ended.";
    ThreadRename thread_rename(id: long, name: String) = "Changes the name that diagnostics show.";
    ThreadState thread_state(id: long) -> int = "1 running, 2 blocked on a monitor, 3 waiting, 4 waiting with a time limit, 5 ended.";
    ThreadLocalGet thread_local_get() -> Object = "The one reference that each thread can keep for itself; null at first.";
    ThreadLocalSet thread_local_set(value: Object) = "Sets it.";
    Yield thread_yield() = "Offers the processor to another thread.";
    Sleep sleep(nanos: long) = "Sleeps. Ends early while this thread's interrupt flag is set.";
    Park park(nanos: long) = "Waits for this thread's permit and takes it; without a time limit if `nanos` is negative. Ends early as `sleep` does.";
    Unpark unpark(id: long) = "Gives a thread its permit.";
    Interrupt interrupt(id: long) = "Sets a thread's interrupt flag.";
    IsInterrupted is_interrupted(id: long) -> boolean = "Reads it; false once the thread has ended.";
    ClearInterrupt clear_interrupt() -> boolean = "Clears this thread's flag and gives what it was.";
    Wait wait(object: Object, nanos: long) -> boolean = "Leaves a held monitor until notified, then enters it again; without a time limit if `nanos` is negative. Ends early as `sleep` does. Gives whether it was notified.";
    Notify notify(object: Object) = "Wakes one thread that waits on a held monitor.";
    NotifyAll notify_all(object: Object) = "Wakes them all.";
    HoldsLock holds_lock(object: Object) -> boolean = "Whether this thread holds the monitor.";

    Collect collect() = "Runs a full collection.";
    NextCleared next_cleared(block: boolean) -> Object = "A live object whose weak or soft field the collector has cleared, each once. If there is none, waits for one or gives null.";
    HeapUsed heap_used() -> long = "Bytes of heap in use.";
    HeapCommitted heap_committed() -> long = "Bytes of heap committed.";
    HeapMax heap_max() -> long = "The most that the heap can grow to.";
    AllocatedBytes allocated_bytes() -> long = "Bytes of heap that this thread has ever allocated.";

    BufferAllocate buffer_allocate(size: long) -> Buffer = "Zeroed native memory under the tag Other, released by `buffer_free` or when the buffer is collected.";
    BufferFree buffer_free(buffer: Buffer) = "Frees it now. Its size is 0 from then on.";
    BufferSize buffer_size(buffer: Buffer) -> long = "Its size in bytes.";
    BufferLoad buffer_load(buffer: Buffer, offset: long, width: int) -> long = "Reads 1 to 8 bytes, little-endian and zero-extended.";
    BufferStore buffer_store(buffer: Buffer, offset: long, width: int, value: long) = "Writes the low 1 to 8 bytes of a value.";
    BufferRead buffer_read(buffer: Buffer, offset: long, bytes: [byte], start: int, count: int) = "Copies from a buffer to an array.";
    BufferWrite buffer_write(buffer: Buffer, offset: long, bytes: [byte], start: int, count: int) = "Copies from an array to a buffer.";

    BitCount bit_count(value: long) -> int = "The number of one bits.";
    LeadingZeros leading_zeros(value: long) -> int = "The number of zero bits above the highest one bit.";
    TrailingZeros trailing_zeros(value: long) -> int = "The number of zero bits below the lowest one bit.";
    Sqrt sqrt(value: double) -> double = "The square root.";
    Fma fma(a: double, b: double, c: double) -> double = "a × b + c, rounded once.";
    Floor floor(value: double) -> double = "Rounds down to a whole number.";
    Ceil ceil(value: double) -> double = "Rounds up to a whole number.";
    Rint rint(value: double) -> double = "Rounds to the nearest whole number, and a tie to the even one.";
    Sin sin(value: double) -> double = "The sine. This and those below are within one unit in the last place.";
    Cos cos(value: double) -> double = "The cosine.";
    Tan tan(value: double) -> double = "The tangent.";
    Asin asin(value: double) -> double = "The arc sine.";
    Acos acos(value: double) -> double = "The arc cosine.";
    Atan atan(value: double) -> double = "The arc tangent.";
    Atan2 atan2(y: double, x: double) -> double = "The angle of the point (x, y).";
    Exp exp(value: double) -> double = "e to this power.";
    Expm1 expm1(value: double) -> double = "The same less one, precise near zero.";
    Log log(value: double) -> double = "The natural logarithm.";
    Log1p log1p(value: double) -> double = "The natural logarithm of one more than this, precise near zero.";
    Log10 log10(value: double) -> double = "The logarithm to base 10.";
    Pow pow(base: double, exponent: double) -> double = "Java's `Math.pow`.";
    Remainder remainder(dividend: double, divisor: double) -> double = "The remainder that IEEE 754 defines.";

    FileOpen file_open(path: String, flags: int) -> int = "Opens a file that is no directory and gives its number. Flags: 1 read, 2 write, 4 append, 8 truncate, 16 create, 32 create or fail, 64 for its owner only. Numbers 0 to 2 are the standard streams. Every `file_` and `path_` built-in that gives a number fails by giving a negated `errno`.";
    FileClose file_close(file: int) -> int = "Closes it. Its number may be given out again.";
    FileRead file_read(file: int, bytes: [byte], start: int, count: int) -> int = "Reads up to `count` bytes and gives how many; 0 at the end.";
    FileWrite file_write(file: int, bytes: [byte], start: int, count: int) -> int = "Writes a whole range.";
    FilePrint file_print(file: int, text: String, newline: boolean) -> int = "Writes text as UTF-8, with `?` for half a surrogate pair.";
    FileSeek file_seek(file: int, offset: long, origin: int) -> long = "Moves from the start (origin 0) or the position (1), and gives the new position.";
    FileSize file_size(file: int) -> long = "Its size in bytes.";
    FileAvailable file_available(file: int) -> long = "How many bytes can be read without waiting.";
    FileResize file_resize(file: int, size: long) -> int = "Cuts it short or extends it with zeros.";
    FileSync file_sync(file: int) -> int = "Waits until it is on its device.";
    PathStatus path_status(path: String, follow: boolean, status: [long]) -> int = "Fills six elements: Unix mode, size, times of last change and last access in nanoseconds, device and inode. An array of ten also gets the links, user, group and time of the last change of status.";
    PathAccess path_access(path: String, mode: int) -> int = "0 if the path may be read (4), written (2) and run (1), as asked.";
    PathList path_list(path: String) -> String = "The names in a directory, each followed by `/`; null on failure.";
    PathResolve path_resolve(path: String) -> String = "The absolute path without links; null on failure.";
    PathCreateDirectory path_create_directory(path: String, mode: int) -> int = "Creates one directory.";
    PathRemove path_remove(path: String) -> int = "Removes a file or an empty directory.";
    PathRename path_rename(from: String, to: String) -> int = "Renames, in place of any file at the target.";
    PathSetMode path_set_mode(path: String, mode: int) -> int = "Sets its permissions.";
    PathSetModified path_set_modified(path: String, nanos: long) -> int = "Sets its time of last change.";
    ErrorText error_text(code: int) -> String = "The system's words for a negated `errno`.";

    Exit exit(status: int) = "Ends the program at once.";
    ExitRequest exit_request(id: long) -> int = "Makes a signal that would end the program unpark this thread instead. Gives the status that such a signal has asked for, or 0.";
    NanoTime nano_time() -> long = "A clock that never goes back.";
    Diagnostic diagnostic(command: String) -> String = "The reply to a `jcmd` command, such as `VM.native_memory summary`.";
    Property property(name: String) -> String = "The value of a `-Dname=value` option, or null.";
    PropertyNames property_names() -> String = "The names of those options, each followed by U+0000.";
    HostProperty host_property(name: String) -> String = "`os.name`, `os.arch`, `os.version`, `user.dir`, `user.home`, `user.name`, `host.name` or `java.vm.version`, as Java spells them; otherwise null.";
    Environment environment() -> String = "The environment variables as `NAME=value`, each followed by U+0000.";
    ProcessId process_id() -> long = "The number that `jcmd` knows this process by.";
    WallTime wall_time() -> long = "Nanoseconds since 1970 began in UTC.";
    ProcessorCount processor_count() -> int = "How many processors the program may use.";

    PathLink path_link(link: String, target: String, symbolic: boolean) -> int = "Creates a hard or a symbolic link.";
    PathReadLink path_read_link(path: String) -> String = "The target of a symbolic link; null on failure.";
    PathSpace path_space(path: String, kind: int) -> long = "Bytes of its file system: in all (kind 0), free (1), or free for this user (2).";
    FileOpenDirectory file_open_directory(path: String) -> int = "Opens a directory, so that `file_sync` can be called on it.";
    FileDuplicate file_duplicate(file: int) -> int = "A second number for an open file, which stays open until both are closed.";
    FilePipe file_pipe() -> long = "A new pipe: the number of its end for reading, and 32 bits up that of its end for writing.";
    FileIdentity file_identity(file: int) -> long = "A hash of its device and inode.";
    FileLock file_lock(file: int, start: long, size: long, mode: int) -> int = "Unlocks a range (mode 0), or locks it for this process, shared (1) or alone (2). A size of 0 has no end. Gives 1, or 0 if another process is in the way.";
    FileReadAt file_read_at(file: int, bytes: [byte], start: int, count: int, position: long) -> int = "Reads a whole range from a position, and leaves the file's own as it is.";
    FileWriteAt file_write_at(file: int, bytes: [byte], start: int, count: int, position: long) -> int = "The same for writing.";

    ProcessStart process_start(command: String, environment: String, directory: String, input: int, output: int, error: int) -> long = "Starts a program with three files as its standard streams, and gives its id or a negated `errno`. U+0000 separates the words of the command, and ends each `NAME=value`.";
    ProcessWait process_wait(id: long) -> int = "Waits, once, for the end of such a process. Gives its status, or 128 plus the signal that ended it.";
    ProcessStop process_stop(id: long, force: boolean) = "Sends it SIGTERM, or SIGKILL.";
    ThreadCpuTime thread_cpu_time() -> long = "Nanoseconds of processor time that this thread has used.";

    BytesLoad bytes_load(bytes: [byte], index: int, width: int) -> long = "Reads 1 to 8 bytes, little-endian and zero-extended.";
    BytesStore bytes_store(bytes: [byte], index: int, width: int, value: long) = "Writes the low 1 to 8 bytes of a value.";
    MemoryCopy memory_copy(source: Object, from: long, target: Object, to: long, size: long, width: int) = "Copies between ranges that may overlap, reversing each group of `width` bytes: 1, 2, 4 or 8. Every `memory_` built-in takes buffers or arrays of any primitive, and counts in bytes; after a null, the offset is an address.";
    MemoryFill memory_fill(target: Object, to: long, size: long, width: int, value: long) = "Repeats the low 1, 2, 4 or 8 bytes of a value over a range.";
    MemoryMismatch memory_mismatch(left: Object, left_start: long, right: Object, right_start: long, size: long) -> long = "How far into two ranges the bytes first differ; -1 if they do not.";
    Crc32c crc32c(sum: int, bytes: [byte], start: int, count: int) -> int = "Continues Castagnoli's CRC-32, which starts at 0, over a range.";
    Adler32 adler32(sum: int, bytes: [byte], start: int, count: int) -> int = "Continues an Adler-32, which starts at 1, over a range.";
    DigitsMultiply digits_multiply(left: [int], left_count: int, right: [int], right_count: int, product: [int]) = "Multiplies two numbers whose unsigned digits begin their arrays, the highest first. The product has as many digits as both, and the shorter factor at most 1,024.";
    DigitsMontgomery digits_montgomery(left: [int], right: [int], modulus: [int], count: int, inverse: long, product: [int]) = "Montgomery's product of two such numbers, of an even count of digits. `inverse` times the modulus is -1 in 64 bits.";
    ReverseBytes reverse_bytes(value: long) -> long = "Its eight bytes in the opposite order.";
    MultiplyHigh multiply_high(left: long, right: long) -> long = "The upper half of the signed 128-bit product.";
    FmaFloat fma_float(a: float, b: float, c: float) -> float = "a × b + c, rounded once.";

    ZlibOpenInflater zlib_open_inflater(raw: boolean) -> int = "The number of a new zlib stream, whose memory is under the tag Zlib; or zlib's negative status. A raw stream has no header and no checksum.";
    ZlibOpenDeflater zlib_open_deflater(level: int, strategy: int, raw: boolean) -> int = "The same for compressing.";
    ZlibRun zlib_run(stream: int, input: [byte], start: int, count: int, output: [byte], to: int, room: int, flush: int, parameters: int) -> long = "One call of `inflate` or `deflate` on at most 64 KiB each way; or of `deflateParams`, if `parameters` is 256 × (level + 1) + strategy and not -1. Gives the bytes read, 24 bits up those written, and 48 bits up zlib's status as a byte.";
    ZlibDictionary zlib_dictionary(stream: int, bytes: [byte], start: int, count: int) -> int = "Sets its dictionary, and gives zlib's status.";
    ZlibAdler zlib_adler(stream: int) -> int = "The checksum of its uncompressed bytes so far.";
    ZlibMessage zlib_message(stream: int) -> String = "zlib's words for its last error, or null.";
    ZlibReset zlib_reset(stream: int) = "Starts it afresh.";
    ZlibClose zlib_close(stream: int) = "Releases it. Its number may be given out again.";

    ThreadStartVirtual thread_start_virtual(task: Runnable, name: String) -> long = "As `thread_start`, for a daemon that runs on a carrier and gives it up whenever it waits for a time, a permit or a monitor.";
    ThreadBacktrace thread_backtrace(id: long) -> [int] = "As `backtrace`, for any thread; null once it has ended. It stops the world.";

    FileReadSome file_read_some(file: int, target: Object, to: long, count: int) -> int = "Reads into a buffer or an array of primitives, but gives `-EAGAIN` rather than wait for another process or thread.";
    FileWriteSome file_write_some(file: int, source: Object, from: long, count: int) -> int = "The same for writing, which gives how many bytes were taken. It does wait for a standard stream or a device.";
    FileAwait file_await(file: int, events: int, millis: int) -> int = "Waits until it can be read (1) or written (4), and gives the events as `poll` does. A negative time has no limit. Closing the file ends the wait with `-EBADF`, as it does any other.";
    FileEndWaits file_end_waits(file: int) -> int = "Ends present and later waits on it as closing would, but keeps its number taken.";
    SocketOpen socket_open(family: int, stream: boolean) -> int = "A socket, as a file that never waits: Unix (family 1), IPv4 (2) or IPv6 (10). This and those below need Linux, use its numbers and structures, and fail by giving a negated `errno`.";
    SocketBind socket_bind(file: int, address: [byte]) -> int = "Binds it to a `sockaddr`.";
    SocketConnect socket_connect(file: int, address: [byte]) -> int = "Connects it, or starts to.";
    SocketListen socket_listen(file: int, backlog: int) -> int = "Lets connections queue up.";
    SocketAccept socket_accept(file: int, peer: [byte]) -> int = "Gives the number of the next connection, and fills in its address.";
    SocketAddress socket_address(file: int, peer: boolean, address: [byte]) -> int = "Fills in its own address or its peer's.";
    SocketShutdown socket_shutdown(file: int, how: int) -> int = "Ends reading (0), writing (1) or both (2).";
    SocketOption socket_option(file: int, level: int, name: int, sets: boolean, value: [byte]) -> int = "Sets or gets one of the options that Java has.";
    SocketReceive socket_receive(file: int, target: Object, to: long, count: int, urgent: boolean, sender: [byte]) -> int = "Receives straight into a buffer or an array of primitives, at most 256 KiB. `sender` may be null.";
    SocketSend socket_send(file: int, source: Object, from: long, count: int, urgent: boolean, receiver: [byte]) -> int = "The same for sending.";
    EventsOpen events_open() -> int = "A new set of watched files, as `epoll_create`.";
    EventsCounter events_counter() -> int = "A new counter, as `eventfd`.";
    EventsWatch events_watch(set: int, change: int, file: int, events: int) -> int = "Adds (1), removes (2) or changes (3) a file in a set.";
    EventsWait events_wait(set: int, target: Object, to: long, most: int, millis: int) -> int = "Waits for files of a set, and gives how many are ready. For each it writes two little-endian `int`s: the events and the file's number.";
    HostAddresses host_addresses(name: String) -> String = "The addresses of a host in hexadecimal, each followed by a newline; or else the resolver's words, with none.";
    HostName host_name(address: [byte]) -> String = "The name of the host in a `sockaddr`; null if it has none.";
    HostInterfaces host_interfaces() -> String = "A line for each address of this host: its interface's name, index and flags, and then the address, mask and broadcast address in hexadecimal or as `-`. Null on failure.";

    AddressAllocate address_allocate(size: long) -> long = "The address of zeroed native memory under the tag Other, which stays until `address_free`. Addresses are not the host's: an access that is not within one live block throws `IndexOutOfBoundsException`.";
    AddressFree address_free(address: long) = "Frees such a block, or throws `IllegalArgumentException` if none starts there.";
    AddressSize address_size(address: long) -> long = "The size of the block that starts there.";
    AddressLoad address_load(address: long, width: int) -> long = "Reads 1 to 8 bytes, little-endian and zero-extended.";
    AddressStore address_store(address: long, width: int, value: long) = "Writes the low 1 to 8 bytes of a value.";
    AddressExchange address_exchange(address: long, width: int, expected: long, value: long) -> long = "Atomically replaces an aligned word of 1, 2, 4 or 8 bytes if it holds what is expected, and gives what it held.";
    BufferAddress buffer_address(buffer: Buffer) -> long = "The address of its first byte, which is good until it is freed or collected.";
    FileMap file_map(file: int, position: long, size: long, mode: int) -> Buffer = "Maps part of a file for reading (mode 0), writing (1) or private writing (2), under the tag Mapped Files. The buffer has size 0, and its address leads to the bytes; touching one that the file has lost throws `InternalError`. Fails with `OutOfMemoryError`, or `IllegalArgumentException` in the system's words.";
    MappingForce mapping_force(address: long, size: long) -> int = "Waits until a range of a mapped file is on its device. Gives 0 or a negated `errno`.";
    MappingLoad mapping_load(address: long, size: long) = "Brings such a range into memory.";
    MappingIsLoaded mapping_is_loaded(address: long, size: long) -> boolean = "Whether all of it is there.";

    NoteSlice note_slice(slice: Object, memory: Object) = "Tells `GC.retention` that an object now stands for a slice of a pool's buffer or array; with null, that it has given its slice back.";
    NullMessage null_message(site: long) -> String = "What was null, from the front end's notes; null if they do not say. The VM leaves the site in the field `site: long` of a `NullPointerException`, if that class has one.";
    NoteMessage note_message(message: Object) = "Tells it that the caller has been handed an object, and must give back the slices in it.";

    Gauge gauge(name: String) -> long = "A figure, or -1: `.used` or `.committed` bytes of `eden`, `survivor`, `old` or `code`; `.count` or `.millis` of `young` or `full` collections; `.count` or `.used` of `direct` or `mapped` buffers; or `budget`.";
    BlockedThreads blocked_threads() -> [long] = "The id of each thread that waits to enter a monitor, followed by that of its owner. It stops the world.";
    AccountName account_name(id: int, group: boolean) -> String = "The name of a user or a group; null if it has none.";
    AccountId account_id(name: String, group: boolean) -> long = "The number of a user or a group; -1 if there is none.";
    PathSetOwner path_set_owner(path: String, user: int, group: int, follow: boolean) -> int = "Sets its user and group; -1 leaves one as it is.";
    FilePath file_path(file: int) -> String = "A path that leads to an open file, wherever that is moved; null if it is not open.";
    WatchOpen watch_open() -> int = "A file from which changes to directories are read, as `inotify_init`.";
    WatchAdd watch_add(file: int, path: String, mask: int) -> int = "As `inotify_add_watch`.";
    WatchRemove watch_remove(file: int, watch: int) -> int = "As `inotify_rm_watch`.";
}

#[expect(clippy::derivable_impls, reason = "the enum comes from the table")]
impl Default for Builtin {
    fn default() -> Builtin {
        Builtin::Print
    }
}

impl Builtin {
    pub fn from_name(name: &str) -> Option<Builtin> {
        Builtin::ALL.iter().copied().find(|builtin| builtin.name() == name)
    }

    /// One bit for each parameter that is a reference.
    pub fn reference_parameters(self) -> u32 {
        let is_reference = |ty: &Portable| !matches!(ty, Portable::Primitive(_, 0));
        self.types().0.iter().rev().fold(0, |bits, ty| bits << 1 | u32::from(is_reference(ty)))
    }
}
