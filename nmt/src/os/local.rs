//! Thread-locals that an allocator can use.
//!
//! They start as zeroes and have no destructor, so they work while other thread-locals are being
//! destroyed. In a shared library, Rust finds a thread-local by asking the loader, which may call
//! `malloc`. The interposer would recurse, so with it they lie at a fixed offset from the thread's
//! descriptor (the "initial exec" model), which stable Rust offers only through assembly.

/// Declares `static NAME`, with a method `with` like that of `thread_local!`. All zero bytes must be a
/// valid value of the type. The compiler may not reuse the address that `with_afresh` finds. The text tells the variable's symbol from the others.
#[cfg(all(feature = "malloc", target_os = "linux", target_arch = "x86_64"))]
macro_rules! zeroed_thread_local {
    (unsafe static $name:ident: $type:ty = $label:literal;) => {
        $crate::os::zeroed_thread_local!(
            $name, $type, concat!("nmt_", env!("CARGO_PKG_VERSION_MAJOR"), "_", env!("CARGO_PKG_VERSION_MINOR"), "_", $label)
        );
    };
    ($name:ident, $type:ty, $symbol:expr) => {
        std::arch::global_asm!(
            ".pushsection .tbss,\"awT\",@nobits",
            ".balign {align}",
            concat!(".globl ", $symbol),
            concat!(".hidden ", $symbol),
            concat!(".type ", $symbol, ",@object"),
            concat!($symbol, ": .zero {size}"),
            ".popsection",
            align = const align_of::<$type>(),
            size = const size_of::<$type>(),
        );

        struct Key;
        static $name: Key = Key;

        impl Key {
            $crate::os::zeroed_thread_local!(fn with, $type, $symbol, pure, nomem);
            $crate::os::zeroed_thread_local!(fn with_afresh, $type, $symbol, nomem);
        }
    };
    (fn $method:ident, $type:ty, $symbol:expr, $($option:ident),*) => {
        #[inline(always)]
        #[allow(dead_code, reason = "a variable need not be used in both ways")]
        fn $method<R>(&self, read: impl FnOnce(&$type) -> R) -> R {
            let place: *const $type;
            // SAFETY: the thread pointer plus the symbol's offset is this thread's copy of the bytes
            // reserved above. They fit the type, start as zeroes, and last as long as the thread.
            read(unsafe {
                std::arch::asm!(
                    "mov {place}, qword ptr fs:[0]",
                    concat!("add {place}, qword ptr [rip + ", $symbol, "@GOTTPOFF]"),
                    place = out(reg) place,
                    options($($option,)* nostack),
                );
                &*place
            })
        }
    };
}

#[cfg(not(all(feature = "malloc", target_os = "linux", target_arch = "x86_64")))]
macro_rules! zeroed_thread_local {
    (unsafe static $name:ident: $type:ty = $label:literal;) => {
        struct Key;
        static $name: Key = Key;

        impl Key {
            #[inline(always)]
            fn with<R>(&self, read: impl FnOnce(&$type) -> R) -> R {
                thread_local! {
                    // SAFETY: by writing `unsafe`, the macro's user promises that zeroes are a valid value.
                    static VALUE: $type = const { unsafe { std::mem::zeroed() } };
                }
                VALUE.with(read)
            }

            #[inline(never)]
            #[allow(dead_code, reason = "a variable need not be used in both ways")]
            fn with_afresh<R>(&self, read: impl FnOnce(&$type) -> R) -> R {
                self.with(read)
            }
        }
    };
}

pub(crate) use zeroed_thread_local;
