//! The signal handler, for x86-64 Linux.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::OnceLock;

use libc::{REG_R15, REG_RAX, REG_RIP, REG_RSP, siginfo_t, ucontext_t};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use parking_lot::RwLock;

use crate::runtime::thread::Thread;

const SIGNALS: [Signal; 2] = [Signal::SIGBUS, Signal::SIGSEGV];

/// For each of the signals.
static EARLIER: OnceLock<[Option<SigAction>; 2]> = OnceLock::new();
/// By its address, the length of each compiled instruction that may fault.
static ACCESSES: RwLock<BTreeMap<usize, u8>> = RwLock::new(BTreeMap::new());

thread_local! {
    /// During an attempt, the stack pointer to go back to. The word there is where to go on.
    static RECOVERY: Cell<*const i64> = const { Cell::new(std::ptr::null()) };
}

/// Must come before any file is mapped.
pub(crate) fn start_handling() {
    // Rust's own handler, which reports a stack overflow, needs the other stack.
    let ours = SigAction::new(SigHandler::SigAction(handle), SaFlags::SA_ONSTACK, SigSet::empty());
    // SAFETY: the handler changes only a thread that is in `attempt` or at a registered instruction.
    EARLIER.get_or_init(|| SIGNALS.map(|signal| unsafe { sigaction(signal, &ours) }.ok()));
}

#[inline(always)]
pub(super) unsafe fn attempt<F: FnOnce() -> R, R>(work: F) -> Option<R> {
    extern "C" fn run<F: FnOnce() -> R, R>((work, result): &mut (Option<F>, Option<R>)) {
        *result = work.take().map(|work| work());
    }
    let mut call = (Some(work), None);
    let has_faulted: u64;
    // SAFETY: both ways to the label have the same stack pointer. Of the registers that a callee must keep, two are
    // restored from the stack and the others are declared lost. Four pushes keep the stack aligned.
    unsafe {
        std::arch::asm!(
            "push rbx",
            "push rbp",
            "push rsi",
            "lea rcx, [rip + 2f]",
            "push rcx",
            "mov [rsi], rsp",
            "call rdx",
            "xor eax, eax",
            "2:",
            "pop rcx",
            "pop rsi",
            "mov qword ptr [rsi], 0",
            "pop rbp",
            "pop rbx",
            in("rdi") &raw mut call,
            in("rsi") RECOVERY.with(Cell::as_ptr),
            in("rdx") run::<F, R> as extern "C" fn(&mut _),
            lateout("rax") has_faulted,
            lateout("r12") _,
            lateout("r13") _,
            lateout("r14") _,
            lateout("r15") _,
            clobber_abi("C"),
        );
    }
    call.1.filter(|_| has_faulted == 0)
}

extern "C" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes these two, and nothing else uses them until the handler returns.
    let (is_fault, registers) =
        unsafe { ((*info).si_code > 0, &mut (*context.cast::<ucontext_t>()).uc_mcontext.gregs) };
    let [ip, stack, result, pinned] = [REG_RIP, REG_RSP, REG_RAX, REG_R15].map(|it| it as usize);
    // A thread that faults at a registered instruction holds no lock, but one that faults elsewhere might.
    let length =
        || ACCESSES.try_read_for(std::time::Duration::from_secs(10))?.get(&(registers[ip] as usize)).copied();
    if is_fault && !RECOVERY.get().is_null() {
        // SAFETY: the attempt is under way, so the word that it pushed is there.
        (registers[ip], registers[stack], registers[result]) =
            (unsafe { *RECOVERY.get() }, RECOVERY.get() as i64, 1);
    } else if let Some(length) = is_fault.then(length).flatten() {
        registers[ip] += i64::from(length);
        // SAFETY: compiled code keeps its thread in this register, and no Rust code is using it meanwhile.
        unsafe { (*(registers[pinned] as *mut Thread)).has_faulted = true };
    } else {
        pass_on(signal, info, context);
    }
}

fn pass_on(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let position = usize::from(signal == SIGNALS[1] as c_int);
    match EARLIER.get().and_then(|earlier| earlier[position]).map(|action| action.handler()) {
        Some(SigHandler::SigAction(earlier)) => earlier(signal, info, context),
        Some(SigHandler::Handler(earlier)) => earlier(signal),
        // SAFETY: both may be called in a handler. The signal arrives again once this one has returned.
        _ => unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        },
    }
}

/// The instructions of some machine code that may fault. It must be dropped before that code's memory is.
#[derive(Default)]
#[cfg_attr(not(jit), expect(dead_code))]
pub(crate) struct FaultingAccesses(Vec<usize>);

#[cfg_attr(not(jit), expect(dead_code))]
impl FaultingAccesses {
    /// # Safety
    /// These are the addresses of an instruction of compiled code, which tests [`Thread::has_faulted`] after it.
    pub(crate) unsafe fn add(&mut self, instruction: Range<usize>) {
        ACCESSES.write().insert(instruction.start, instruction.len() as u8);
        self.0.push(instruction.start);
    }
}

impl Drop for FaultingAccesses {
    fn drop(&mut self) {
        self.0.iter().for_each(|address| _ = ACCESSES.write().remove(address));
    }
}
