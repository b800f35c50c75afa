//! One of zlib's streams, with its memory from the global allocator.
//!
//! It is zlib itself, as in the JDK, since another implementation compresses the same input to other bytes.

use std::alloc::{self, Layout};
use std::ffi::{CStr, c_int, c_uint, c_void};
use std::ptr::{NonNull, null_mut};

use libz_sys as z;

use crate::runtime::budget::{Held, Leave};

/// Each block starts with its size, which zlib does not give when it frees one.
const HEADER: usize = 16;
const WINDOW_BITS: c_int = 15;
const MEMORY_LEVEL: c_int = 8;

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Inflate,
    Deflate { level: i32, strategy: i32 },
}

impl Direction {
    /// The bytes that zlib takes for a stream. An inflater gets its window only when it needs one.
    pub(super) fn memory(self) -> usize {
        const STATE: usize = 8 << 10;
        match self {
            Direction::Inflate => STATE + (1 << WINDOW_BITS),
            Direction::Deflate { .. } => STATE + (4 << WINDOW_BITS) + (512 << MEMORY_LEVEL),
        }
    }
}

pub(super) enum Step {
    Process { flush: i32 },
    SetParameters { level: i32, strategy: i32 },
}

pub(super) struct Progress {
    pub read: usize,
    pub written: usize,
    pub status: i32,
}

/// `raw` is initialised for its direction and never moves, since zlib's state points back to it. It refers to
/// input and output only during a call.
pub(super) struct Stream {
    raw: NonNull<z::z_stream>,
    deflates: bool,
    _held: Option<Held>,
}

// SAFETY: it owns its state, and zlib keeps nothing for a thread.
unsafe impl Send for Stream {}

/// `leave` is the stream's own, which nothing else uses during a call of zlib.
unsafe extern "C" fn allocate(leave: *mut c_void, items: c_uint, size: c_uint) -> *mut c_void {
    let Ok(layout) = Layout::from_size_align(items as usize * size as usize + HEADER, HEADER) else {
        return null_mut();
    };
    // SAFETY: the layout is not empty, and a block that was granted has room for its header at its aligned start.
    unsafe {
        NonNull::new(nmt::fallible(|| alloc::alloc(layout))).map_or(null_mut(), |block| {
            (*leave.cast::<Leave>()).touch(block.as_ptr(), layout.size());
            block.cast().write(layout.size());
            block.add(HEADER).as_ptr().cast()
        })
    }
}

unsafe extern "C" fn free(_: *mut c_void, address: *mut c_void) {
    // SAFETY: zlib frees, once, only what `allocate` gave, so the block's size lies a header before the address.
    unsafe {
        let block = address.cast::<u8>().sub(HEADER);
        alloc::dealloc(block, Layout::from_size_align_unchecked(block.cast::<usize>().read(), HEADER));
    }
}

impl Stream {
    /// Fails with zlib's status. A raw stream has no header and no checksum.
    pub(super) fn new(
        direction: Direction,
        is_raw: bool,
        leave: Leave,
        _held: Option<Held>,
    ) -> Result<Stream, i32> {
        let raw = NonNull::from(Box::leak(Box::new(z::z_stream {
            next_in: null_mut(),
            avail_in: 0,
            total_in: 0,
            next_out: null_mut(),
            avail_out: 0,
            total_out: 0,
            msg: null_mut(),
            state: null_mut(),
            zalloc: allocate,
            zfree: free,
            opaque: Box::into_raw(Box::new(leave)).cast(),
            data_type: 0,
            adler: 0,
            reserved: 0,
        })));
        let (bits, size) =
            (if is_raw { -WINDOW_BITS } else { WINDOW_BITS }, size_of::<z::z_stream>() as c_int);
        // SAFETY: the stream is fresh and has an allocator, and zlib checks the numbers.
        let status = unsafe {
            match direction {
                Direction::Inflate => z::inflateInit2_(raw.as_ptr(), bits, z::zlibVersion(), size),
                Direction::Deflate { level, strategy } => z::deflateInit2_(
                    raw.as_ptr(),
                    level,
                    z::Z_DEFLATED,
                    bits,
                    MEMORY_LEVEL,
                    strategy,
                    z::zlibVersion(),
                    size,
                ),
            }
        };
        // Ending a stream that did not start does nothing, so it can be dropped either way.
        let stream = Stream { raw, deflates: matches!(direction, Direction::Deflate { .. }), _held };
        if status == z::Z_OK { Ok(stream) } else { Err(status) }
    }

    pub(super) fn run(&mut self, step: Step, input: &[u8], output: &mut [u8]) -> Progress {
        let (raw, offered, room) = (self.raw.as_ptr(), input.len() as c_uint, output.len() as c_uint);
        // SAFETY: the stream is initialised for the function that is called. The lengths are at most those of the
        // slices, which outlive the call, and zlib does not write to its input.
        unsafe {
            ((*raw).next_in, (*raw).avail_in) = (input.as_ptr().cast_mut(), offered);
            ((*raw).next_out, (*raw).avail_out) = (output.as_mut_ptr(), room);
            let status = match (step, self.deflates) {
                (Step::Process { flush }, true) => z::deflate(raw, flush),
                (Step::Process { flush }, false) => z::inflate(raw, flush),
                (Step::SetParameters { level, strategy }, true) => z::deflateParams(raw, level, strategy),
                (Step::SetParameters { .. }, false) => z::Z_STREAM_ERROR,
            };
            let (read, written) = ((offered - (*raw).avail_in) as usize, (room - (*raw).avail_out) as usize);
            ((*raw).next_in, (*raw).avail_in, (*raw).next_out, (*raw).avail_out) =
                (null_mut(), 0, null_mut(), 0);
            Progress { read, written, status }
        }
    }

    pub(super) fn set_dictionary(&mut self, bytes: &[u8]) -> i32 {
        let set = if self.deflates { z::deflateSetDictionary } else { z::inflateSetDictionary };
        // SAFETY: the stream is initialised for this function, which copies at most the slice's bytes.
        unsafe { set(self.raw.as_ptr(), bytes.as_ptr(), bytes.len() as c_uint) }
    }

    pub(super) fn reset(&mut self) {
        let reset = if self.deflates { z::deflateReset } else { z::inflateReset };
        // SAFETY: the stream is initialised for this function.
        unsafe { reset(self.raw.as_ptr()) };
    }

    pub(super) fn adler(&self) -> i32 {
        // SAFETY: the stream is alive, and no call of zlib is under way on a shared one.
        unsafe { self.raw.as_ref().adler as i32 }
    }

    pub(super) fn message(&self) -> Option<String> {
        // SAFETY: the stream is alive, and its message is null or one of zlib's constant C strings.
        unsafe {
            NonNull::new(self.raw.as_ref().msg)
                .map(|text| CStr::from_ptr(text.as_ptr()).to_string_lossy().into())
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let end = if self.deflates { z::deflateEnd } else { z::inflateEnd };
        // SAFETY: `end` is that of the stream's direction, and nothing refers to the two boxes after it.
        unsafe {
            end(self.raw.as_ptr());
            drop(Box::from_raw(Box::from_raw(self.raw.as_ptr()).opaque.cast::<Leave>()));
        }
    }
}
