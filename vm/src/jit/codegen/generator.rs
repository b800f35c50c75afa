//! The function that is being written, and where each value of the graph is in it.
//!
//! A collection moves objects, and can find a reference only in a slot of the frame. So a reference is
//! saved to its slot before the first safepoint that it lives through, and after a safepoint it is loaded
//! again when it is next needed. Cranelift sees only numbers. A reference is 64 bits wide there, which
//! lets it go straight into an address.

use bytecode::Kind;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, SourceLoc};
use gc::Heap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{BlockId, Graph, Liveness, Slot, Slots, Source, Value};
use crate::jit::abi::{self, CodeOffset};
use crate::jit::assemble::{Symbol, import};
use crate::jit::links::{Announcement, Link};
use crate::jit::stubs::Stubs;
use crate::program::Program;
use crate::runtime::State;
use crate::runtime::code::{Map, Maps};

/// Memory that is always there.
pub(super) const TRUSTED: MemFlagsData = MemFlagsData::new().with_notrap();

#[derive(Clone, Copy)]
pub(in crate::jit) struct Surroundings<'s> {
    pub state: &'s State,
    pub heap: &'s Heap,
    pub stubs: &'s Stubs,
}

/// What the runtime must know about a function's calls. Each has its position here as its source location.
#[derive(Default)]
pub(in crate::jit) struct Description {
    pub calls: Vec<CallDescription>,
    pub maps: Maps,
}

pub(in crate::jit) struct CallDescription {
    pub site: Option<(Source, Map)>,
    pub link: Option<Link>,
}

/// A live reference. It is in a register, in its slot, or in both.
#[derive(Clone, Copy)]
pub(super) struct Held {
    pub value: Value,
    pub register: Option<clif::Value>,
    pub is_saved: bool,
}

/// What differs from one path through the function to another.
#[derive(Clone, Default)]
pub(super) struct Path {
    pub references: SmallVec<[Held; 8]>,
    /// Entries and exits that no hook has announced yet.
    pub unannounced: SmallVec<[Announcement; 4]>,
    pub is_cold: bool,
}

pub(super) struct Generator<'g> {
    pub state: &'g State,
    pub heap: &'g Heap,
    pub stubs: &'g Stubs,
    pub program: &'g Program,
    pub graph: &'g Graph,
    pub liveness: &'g Liveness,
    pub slots: &'g Slots,
    pub cursor: FuncCursor<'g>,
    pub description: Description,
    /// By value, for those that are no references.
    pub numbers: Vec<Option<clif::Value>>,
    pub base: clif::Value,
    /// Holds the slots of references, and then those of a built-in's arguments.
    pub frame: clif::StackSlot,
    pub imported: FxHashMap<u32, clif::FuncRef>,
    /// Where a failure goes, by its landing.
    pub landings: FxHashMap<Option<BlockId>, clif::Block>,

    pub path: Path,
    pub source: Source,
    pub landing: Option<BlockId>,
}

pub(super) fn type_of(kind: Kind) -> clif::Type {
    match kind {
        Kind::Int => I32,
        Kind::Long | Kind::Reference => I64,
        Kind::Float => F32,
        Kind::Double => F64,
    }
}

pub(super) fn slot_offset(Slot(slot): Slot) -> i32 {
    i32::from(slot) * size_of::<u64>() as i32
}

impl<'g> Generator<'g> {
    pub(super) fn ins(&mut self) -> clif::InsertBuilder<'_, &mut FuncCursor<'g>> {
        self.cursor.ins()
    }

    pub(super) fn new_block(&mut self, is_cold: bool) -> clif::Block {
        let block = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.append_block(block);
        if is_cold || self.path.is_cold {
            self.cursor.func.layout.set_cold(block);
        }
        block
    }

    pub(super) fn add_parameter(&mut self, block: clif::Block, ty: clif::Type) -> clif::Value {
        self.cursor.func.dfg.append_block_param(block, ty)
    }

    pub(super) fn go_to(&mut self, block: clif::Block) {
        self.cursor.goto_bottom(block);
    }

    pub(super) fn jump(&mut self, block: clif::Block, arguments: &[clif::Value]) {
        let arguments: SmallVec<[clif::BlockArg; 8]> = arguments.iter().map(|&it| it.into()).collect();
        self.ins().jump(block, &arguments);
    }

    /// Goes on in a new block if the condition is `expected`, and otherwise leaves for `other`.
    pub(super) fn continue_if(&mut self, condition: clif::Value, expected: bool, other: clif::Block) {
        let next = self.new_block(false);
        let [then, otherwise] = if expected { [next, other] } else { [other, next] };
        self.ins().brif(condition, then, &[], otherwise, &[]);
        self.go_to(next);
    }

    /// Writes a block of its own, and comes back to where it was.
    pub(super) fn aside(&mut self, block: clif::Block, is_cold: bool, write: impl FnOnce(&mut Self)) {
        let (position, path) = (self.cursor.position(), self.path.clone());
        self.path.is_cold |= is_cold;
        self.go_to(block);
        write(self);
        self.cursor.set_position(position);
        self.path = path;
    }

    pub(super) fn word(&mut self, bits: u64) -> clif::Value {
        self.ins().iconst(I64, bits as i64)
    }

    /// Of something that lives as long as the code does.
    pub(super) fn address_of<T>(&mut self, pointer: *const T) -> clif::Value {
        self.word(pointer.expose_provenance() as u64)
    }

    pub(super) fn thread(&mut self) -> clif::Value {
        self.ins().get_pinned_reg(I64)
    }

    pub(super) fn load_from_thread(&mut self, offset: i32) -> clif::Value {
        let thread = self.thread();
        self.ins().load(I64, TRUSTED, thread, offset)
    }

    pub(super) fn put_arguments(&mut self, first: usize, words: &[clif::Value]) {
        let Some(thread) = words.first().map(|_| self.thread()) else { return };
        (first..)
            .zip(words)
            .for_each(|(at, &word)| _ = self.ins().store(TRUSTED, word, thread, abi::argument(at)));
    }

    pub(super) fn encode(&mut self, value: clif::Value) -> clif::Value {
        match self.cursor.func.dfg.value_type(value) {
            I64 => value,
            F64 => self.ins().bitcast(I64, MemFlagsData::new(), value),
            F32 => {
                let bits = self.ins().bitcast(I32, MemFlagsData::new(), value);
                self.ins().uextend(I64, bits)
            }
            _ => self.ins().uextend(I64, value),
        }
    }

    pub(super) fn decode(&mut self, word: clif::Value, kind: Kind) -> clif::Value {
        match kind {
            Kind::Long | Kind::Reference => word,
            Kind::Int => self.ins().ireduce(I32, word),
            Kind::Double => self.ins().bitcast(F64, MemFlagsData::new(), word),
            Kind::Float => {
                let bits = self.ins().ireduce(I32, word);
                self.ins().bitcast(F32, MemFlagsData::new(), bits)
            }
        }
    }

    /// A reference that this gives is good until the next safepoint.
    pub(super) fn get(&mut self, value: Value) -> clif::Value {
        match (self.graph[value].constant, self.graph.kind(value)) {
            (Some(bits), Kind::Float) => {
                self.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32))
            }
            (Some(bits), Kind::Double) => self.ins().f64const(clif::immediates::Ieee64::with_bits(bits)),
            (Some(bits), kind) => self.ins().iconst(type_of(kind), bits as i64),
            (None, Kind::Reference) => {
                let at =
                    self.path.references.iter().position(|held| held.value == value).expect("it is live");
                let (frame, offset) = (self.frame, slot_offset(self.slots.of(value)));
                let held = self.path.references[at].register;
                let register = held.unwrap_or_else(|| self.ins().stack_load(I64, I64, frame, offset));
                *self.path.references[at].register.insert(register)
            }
            (None, _) => self.numbers[value.index()].expect("its definition comes first"),
        }
    }

    pub(super) fn get_word(&mut self, value: Value) -> clif::Value {
        match self.graph[value].constant {
            Some(bits) => self.word(bits),
            None => {
                let value = self.get(value);
                self.encode(value)
            }
        }
    }

    pub(super) fn set(&mut self, value: Value, register: clif::Value) {
        match self.graph.kind(value) {
            Kind::Reference => {
                self.path.references.push(Held { value, register: Some(register), is_saved: false })
            }
            _ => self.numbers[value.index()] = Some(register),
        }
    }

    /// Puts the references that are wanted there in their slots.
    pub(super) fn save(&mut self, is_wanted: impl Fn(Value) -> bool) {
        for held in self.path.references.iter_mut().filter(|held| !held.is_saved && is_wanted(held.value)) {
            let register = held.register.expect("what is not saved is in a register");
            self.cursor.ins().stack_store(I64, register, self.frame, slot_offset(self.slots.of(held.value)));
            held.is_saved = true;
        }
    }

    pub(super) fn import_stub(&mut self, offset: CodeOffset, is_hook: bool) -> clif::FuncRef {
        let import = || import(self.cursor.func, Symbol::Code(offset), abi::stub_signature(), is_hook);
        *self.imported.entry(offset.0).or_insert_with(import)
    }

    /// `call` writes the call instruction, and nothing else.
    pub(super) fn describe(
        &mut self,
        description: CallDescription,
        call: impl FnOnce(&mut Self) -> clif::Inst,
    ) -> clif::Inst {
        self.cursor.set_srcloc(SourceLoc::new(self.description.calls.len() as u32));
        self.description.calls.push(description);
        let call = call(self);
        self.cursor.set_srcloc(SourceLoc::default());
        call
    }

    pub(super) fn results(&self, call: clif::Inst) -> [clif::Value; 2] {
        let results = self.cursor.func.dfg.inst_results(call);
        [results[0], results[1]]
    }
}
