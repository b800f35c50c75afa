//! Installs machine code with all that describes it, and switches its trace hooks.

use std::io;
use std::ptr::NonNull;

use gc::Bytes;
use nmt::Tag;
use parking_lot::Mutex;

use super::abi::CodeOffset;
use super::assemble::{Assembled, Assembler};
use super::codegen::Description;
use super::links::{Link, Links};
use super::memory::ExecutableMemory;
use super::slow_paths::SlowPath;
use super::stubs::Stubs;
use crate::ir::Graph;
use crate::runtime::code::{Entry, Form, Site, Translation};
use crate::runtime::faults::FaultingAccesses;
use crate::runtime::{Ip, State};

const CALL: u8 = 0xe8;
const JUMP: u8 = 0xe9;
/// Bytes ahead of a unit's code, which keep it aligned. The last five are where calls arrive: a
/// no-operation, which becomes a jump if the unit is compiled again.
const PREAMBLE: usize = 16;
/// As long as a call.
const NO_OPERATION: [u8; 5] = [0x0f, 0x1f, 0x44, 0x00, 0x00];

pub(super) struct MachineCodeCache {
    pub assembler: Assembler,
    pub stubs: Stubs,
    pub start: Ip,
    links: Box<Links>,
    accesses: Mutex<FaultingAccesses>,
    memory: Mutex<ExecutableMemory>,
}

impl MachineCodeCache {
    pub(super) fn new(size: Bytes) -> Result<MachineCodeCache, String> {
        let (assembler, links) = (Assembler::for_this_processor()?, Box::default());
        let mut memory = ExecutableMemory::reserve(size).map_err(|error| error.to_string())?;
        let stubs = Stubs::install(&assembler, &mut memory, &links)?;
        let start = Ip::new(NonNull::new(memory.address(Stubs::ADAPTER)).ok_or("the cache has no address")?);
        Ok(MachineCodeCache {
            assembler,
            stubs,
            start,
            links,
            accesses: Mutex::default(),
            memory: Mutex::new(memory),
        })
    }

    pub(super) fn address(&self, offset: CodeOffset) -> Ip {
        self.start.offset(offset.0 as i32)
    }

    pub(super) fn used(&self) -> usize {
        self.memory.lock().top().0 as usize
    }

    /// Gives the code's size. Calls of this and of [`Self::set_traced`] must take turns.
    pub(super) fn install(
        &self,
        state: &State,
        entry: &Entry,
        graph: &Graph,
        (code, description): (Assembled, Description),
        is_traced: bool,
    ) -> io::Result<usize> {
        let mut memory = self.memory.lock();
        let start = CodeOffset(memory.top().0 + PREAMBLE as u32);
        let door = CodeOffset(start.0 - NO_OPERATION.len() as u32);
        let mut bytes = code.linked(start, door, 0);
        let calls = code.calls.iter().map(|&(end, number)| (end, &description.calls[number]));
        for (end, _) in
            calls.clone().filter(|(_, call)| !is_traced && matches!(call.link, Some(Link::Hook(..))))
        {
            bytes[..end as usize].last_chunk_mut().into_iter().for_each(|call| *call = NO_OPERATION);
        }
        memory.append(&[&[0; PREAMBLE - NO_OPERATION.len()][..], &NO_OPERATION, &bytes].concat())?;
        Tag::CODE.scope(|| {
            let address = |end| self.address(CodeOffset(start.0 + end)).as_ptr().addr();
            self.links
                .0
                .write()
                .extend(calls.clone().filter_map(|(end, call)| Some((address(end), call.link.clone()?))));
            for access in &code.accesses {
                // SAFETY: only an access to an address may fault, and the code generator tests the flag after each.
                unsafe { self.accesses.lock().add(address(access.start as u32)..address(access.end as u32)) };
            }
            let sites = calls.filter_map(|(end, call)| {
                call.site.map(|(source, map)| Site {
                    offset: end - 1,
                    source,
                    before: map,
                    across: map,
                    landing: 0,
                })
            });
            state.code.add(Translation {
                unit: graph.unit,
                form: Form::MachineCode { slots_offset: code.slots_offset },
                start: self.address(start),
                size: bytes.len() as u32,
                frame_slots: 0,
                scopes: graph.scopes.as_slice().into(),
                sites: sites.collect(),
                maps: description.maps.compacted(),
            });
        });
        if let Some(earlier) = entry.compiled().map(|code| CodeOffset(code.get())) {
            // If this fails, those who call the earlier code go on using it, which is only slower.
            _ = memory.patch(earlier, &relative(JUMP, earlier.0 as usize + NO_OPERATION.len(), door));
        }
        entry.install(door.0, bytes.len() as u32);
        Ok(bytes.len())
    }

    /// The world must be stopped. A hook is no safepoint, so no thread is then inside one.
    pub(super) fn set_traced(&self, is_traced: bool) -> io::Result<()> {
        self.memory.lock().rewrite(|code| {
            for (address, _) in self.links.0.read().iter().filter(|(_, link)| matches!(link, Link::Hook(..)))
            {
                let end = address - self.start.as_ptr().addr();
                let call = relative(CALL, end, self.stubs.of(SlowPath::Hook));
                code[end - NO_OPERATION.len()..end].copy_from_slice(&if is_traced {
                    call
                } else {
                    NO_OPERATION
                });
            }
        })
    }
}

/// A call or jump that ends at the offset `end`.
fn relative(opcode: u8, end: usize, target: CodeOffset) -> [u8; 5] {
    let [a, b, c, d] = (target.0 as i32 - end as i32).to_le_bytes();
    [opcode, a, b, c, d]
}
