//! Takes requests for compilations, and serves them on a thread that lives only while there are some.

use std::io::{self, Write};
use std::num::NonZeroU32;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use gc::Heap;
use gc::raw::World;
use nmt::{Tag, ThreadStack};
use parking_lot::{Condvar, Mutex, MutexGuard};
use rustc_hash::FxHashMap;

use super::abi::{CodeOffset, Outcome, Status};
use super::cache::MachineCodeCache;
use super::codegen::{Surroundings, generate};
use super::memory::ExecutableMemory;
use super::waiting::Waiting;
use crate::ir::{self, Callee, Op, Span, Unit};
use crate::runtime::code::Entry;
use crate::runtime::{self, AsOf, Compiler, CompilerStatistics, Ending, State, Thread, Throw, budget};

const STACK_SIZE: usize = 4 << 20;
/// The thread ends after this long without work, and gives its memory back.
const IDLE_TIME: Duration = Duration::from_millis(200);
/// Machine code is never freed, so a unit is not compiled again and again.
const RECOMPILATION_LIMIT: u8 = 3;
/// Bytes. A frame must fit in the part of the native stack that is left free below its limit.
const FRAME_LIMIT: u32 = 32 << 10;
/// The scratch memory that making machine code takes for each operation, at most.
const SCRATCH_PER_OPERATION: usize = 2 << 10;
/// When memory is short, this much is taken from the reserve.
const SMALL_SCRATCH: usize = 2 << 20;

/// Nothing is started until the first request, nor reserved unless threads could use up the address space first.
pub(crate) fn start(state: &Arc<State>, heap: &Heap) -> Option<Arc<dyn Compiler>> {
    let broker = || Broker {
        state: state.clone(),
        heap: heap.clone(),
        cache: match state.address_space {
            Some(_) => {
                Tag::COMPILER.scope(|| MachineCodeCache::new(state.options.compiler.code_cache_size)).into()
            }
            None => OnceLock::new(),
        },
        is_traced: Mutex::new(false),
        queue: Mutex::default(),
        changed: Condvar::new(),
    };
    state.options.compiler.enabled.then(|| Arc::new(broker()) as _)
}

struct Broker {
    state: Arc<State>,
    heap: Heap,
    cache: OnceLock<Result<MachineCodeCache, String>>,
    /// Held while code is installed.
    is_traced: Mutex<bool>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    units: Waiting,
    worker: Option<JoinHandle<()>>,
    is_shut: bool,
    statistics: CompilerStatistics,
    /// By the rest of a method, the compiled units that call it because they took it to be cold.
    misled_by: FxHashMap<Unit, Vec<Unit>>,
    recompilations: FxHashMap<Unit, u8>,
}

impl Queue {
    /// A unit has become hot, so whatever was compiled without it is due again. Gives whether any is. Its graph says
    /// what it leaves out in turn.
    fn note_compiling(&mut self, unit: Unit, graph: &ir::Graph) -> bool {
        let misled = self.misled_by.remove(&unit).unwrap_or_default();
        for &caller in &misled {
            let count = self.recompilations.entry(caller).or_default();
            if *count < RECOMPILATION_LIMIT && !self.units.contains(caller) {
                *count += 1;
                self.units.add(caller, true);
            }
        }
        for operation in graph.blocks.iter().flat_map(|block| &block.operations) {
            if let Op::Call(Callee::Exact(rest @ Unit { span: Span::Rest(_), .. })) = operation.op {
                self.misled_by.entry(rest).or_default().push(unit);
            }
        }
        !misled.is_empty()
    }
}

enum Refusal {
    NoRoom,
    Other(String),
}

impl Broker {
    fn cache(&self) -> Option<&MachineCodeCache> {
        self.cache.get()?.as_ref().ok()
    }

    fn work(&self) {
        ThreadStack::register_current();
        let mut queue = self.queue.lock();
        while !queue.is_shut {
            let Some(unit) = queue.units.choose(&self.state.code) else {
                if self.changed.wait_for(&mut queue, IDLE_TIME).timed_out() && queue.units.is_empty() {
                    break;
                }
                continue;
            };
            let started = Instant::now();
            let outcome = MutexGuard::unlocked(&mut queue, || self.compile_guarded(unit));
            let statistics = &mut queue.statistics;
            statistics.compiled += usize::from(outcome.is_ok());
            statistics.refused += usize::from(outcome.is_err());
            statistics.did_not_fit += usize::from(matches!(outcome, Err(Refusal::NoRoom)));
            let number = statistics.compiled + statistics.refused;
            if self.state.options.compiler.print {
                MutexGuard::unlocked(&mut queue, || self.print(number, unit, started, &outcome));
            }
            queue.units.finish();
            self.changed.notify_all();
        }
        queue.worker = None;
        drop(queue);
        nmt::budget::return_free_pages();
    }

    /// A fault in the compiler need not end the program, but must end a test.
    fn compile_guarded(&self, unit: Unit) -> Result<usize, Refusal> {
        let compile = || Tag::COMPILER.unlimited_scope(|| self.compile(unit));
        panic::catch_unwind(AssertUnwindSafe(compile)).unwrap_or_else(|_| {
            if cfg!(debug_assertions) {
                std::process::abort();
            }
            Err(Refusal::Other("a fault in the compiler".into()))
        })
    }

    fn compile(&self, unit: Unit) -> Result<usize, Refusal> {
        let (state, options) = (&*self.state, &self.state.options.compiler);
        let cache = self.cache.get_or_init(|| MachineCodeCache::new(options.code_cache_size));
        let cache = cache.as_ref().map_err(|_| Refusal::NoRoom)?;
        let too_large = || Refusal::Other("the method is too large".into());
        let knowledge = AsOf(state, state.initialization.epoch());
        let graph = ir::for_compiler(&knowledge, unit, options.escape_analysis).ok_or_else(too_large)?;
        let entry = state.code.find(unit).expect("its entry asked for it");
        let scratch = graph.weight() * SCRATCH_PER_OPERATION;
        let leave = match scratch > SMALL_SCRATCH {
            true => budget::ask_without_collecting(state, &self.heap, scratch),
            false => budget::try_ask(state, scratch),
        };
        if leave.is_none() && scratch > SMALL_SCRATCH {
            entry.postpone();
            return Err(Refusal::Other("there is no memory to compile it in for now".into()));
        }
        if self.queue.lock().note_compiling(unit, &graph) {
            state.profiles.note_misleading(unit.method);
        }
        let surroundings = Surroundings { state, heap: &self.heap, stubs: &cache.stubs };
        let (function, description) = generate(surroundings, &graph).map_err(|_| Refusal::NoRoom)?;
        let code = cache.assembler.assemble(function).map_err(Refusal::Other)?;
        if code.frame_size > FRAME_LIMIT {
            return Err(too_large());
        }
        cache
            .install(state, entry, &graph, (code, description), *self.is_traced.lock())
            .map_err(|_| Refusal::NoRoom)
    }

    /// In HotSpot's columns: the time, a number, and `%` for a loop.
    fn print(
        &self,
        number: usize,
        Unit { method, span }: Unit,
        started: Instant,
        outcome: &Result<usize, Refusal>,
    ) {
        let module = &self.state.program.module;
        let (flag, place) = match span {
            Span::Whole => (' ', String::new()),
            Span::Rest(start) => (' ', format!(" @ {}", start.0)),
            Span::Loop(start) => ('%', format!(" @ {}", start.0)),
        };
        let result = match outcome {
            Ok(size) => format!("({size} bytes of code, {:.1} ms)", started.elapsed().as_secs_f64() * 1e3),
            Err(Refusal::NoRoom) => "  COMPILE SKIPPED: the code cache is full".into(),
            Err(Refusal::Other(reason)) => format!("  COMPILE SKIPPED: {reason}"),
        };
        let (class, name) = (&module.class(method.class).name, &module.method(method).name);
        let time = self.state.started.elapsed().as_millis();
        // A closed output is no reason to stop compiling.
        _ = writeln!(io::stdout(), "{time:>7} {number:>4} {flag}         {class}::{name}{place} {result}");
    }
}

impl Compiler for Broker {
    fn request(self: Arc<Self>, thread: &mut Thread, entry: &Entry) -> Result<(), Throw> {
        let mut queue = self.queue.lock();
        Tag::COMPILER.unlimited_scope(|| {
            if queue.worker.is_none() && !queue.is_shut {
                let (broker, builder) = (self.clone(), Builder::new().name("compiler".into()));
                queue.worker = builder.stack_size(STACK_SIZE).spawn(move || broker.work()).ok();
            }
            if queue.worker.is_some() {
                queue.units.add(entry.unit, !self.state.options.compiler.in_background);
            }
        });
        drop(queue);
        self.changed.notify_all();
        if self.state.options.compiler.in_background {
            return Ok(());
        }
        // The wait covers the units that this one makes due again, so that a run does not depend on timing.
        let is_pending = |queue: &mut Queue| !queue.units.is_empty() && !queue.is_shut;
        thread.block(runtime::Status::Running, || self.changed.wait_while(&mut self.queue.lock(), is_pending))
    }

    unsafe fn run<'s>(&self, thread: &mut Thread<'s>, code: NonZeroU32) -> Result<Ending<'s>, Throw> {
        let cache = self.cache().expect("it holds the code");
        let [entry, code] =
            [cache.stubs.entry, CodeOffset(code.get())].map(|offset| cache.address(offset).as_ptr());
        // SAFETY: the entry stub has this signature, and the caller has put the code's arguments in the thread.
        let Outcome { bits, status } = unsafe {
            std::mem::transmute::<*mut u8, unsafe extern "C" fn(&mut Thread, *mut u8) -> Outcome>(entry)(
                thread, code,
            )
        };
        match status {
            Status::Returned => Ok(Ending::Returned(bits)),
            Status::Failed if self.state.threads.is_halted() => Err(Throw::Halt),
            Status::Failed => Err(Throw::Pending),
            Status::Left | Status::LeftBySurprise => {
                // SAFETY: with this status the result is the address of an entry in the thread's code cache.
                let rest = unsafe { &*(bits as *const Entry) };
                Ok(Ending::Left { rest, is_surprise: status != Status::Left })
            }
        }
    }

    fn set_traced(&self, _stopped: &mut World<'_>, is_traced: bool) -> io::Result<()> {
        let mut current = self.is_traced.lock();
        self.cache().map_or(Ok(()), |cache| cache.set_traced(is_traced)).map(|()| *current = is_traced)
    }

    fn statistics(&self) -> CompilerStatistics {
        let (start, used) = self.cache().map_or((0, 0), |cache| (cache.start.as_ptr().addr(), cache.used()));
        let capacity = ExecutableMemory::capacity_for(self.state.options.compiler.code_cache_size);
        CompilerStatistics { bounds: [start, start + used, start + capacity], ..self.queue.lock().statistics }
    }

    fn shut_down(&self) {
        let mut queue = self.queue.lock();
        queue.is_shut = true;
        // The end of a program does not wait for code that nobody will run.
        let worker = queue.worker.take().filter(|_| queue.units.is_empty());
        drop(queue);
        self.changed.notify_all();
        worker.map(JoinHandle::join);
    }
}
