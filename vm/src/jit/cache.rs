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
use crate::runtime::{Ip, State};

const CALL: u8 = 0xe8;
/// As long as a call.
const NO_OPERATION: [u8; 5] = [0x0f, 0x1f, 0x44, 0x00, 0x00];

pub(super) struct MachineCodeCache {
    pub assembler: Assembler,
    pub stubs: Stubs,
    pub start: Ip,
    links: Box<Links>,
    memory: Mutex<ExecutableMemory>,
}

impl MachineCodeCache {
    pub(super) fn new(size: Bytes) -> Result<MachineCodeCache, String> {
        let (assembler, links) = (Assembler::for_this_processor()?, Box::default());
        let mut memory = ExecutableMemory::reserve(size).map_err(|error| error.to_string())?;
        let stubs = Stubs::install(&assembler, &mut memory, &links)?;
        let start = Ip::new(NonNull::new(memory.address(Stubs::ADAPTER)).ok_or("the cache has no address")?);
        Ok(MachineCodeCache { assembler, stubs, start, links, memory: Mutex::new(memory) })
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
        let start = memory.top();
        let mut bytes = code.linked(start, 0);
        let calls = code.calls.iter().map(|&(end, number)| (end, &description.calls[number]));
        for (end, _) in
            calls.clone().filter(|(_, call)| !is_traced && matches!(call.link, Some(Link::Hook(..))))
        {
            bytes[..end as usize].last_chunk_mut().into_iter().for_each(|call| *call = NO_OPERATION);
        }
        memory.append(&bytes)?;
        Tag::CODE.scope(|| {
            let address = |end| self.address(CodeOffset(start.0 + end)).as_ptr().addr();
            self.links
                .0
                .write()
                .extend(calls.clone().filter_map(|(end, call)| Some((address(end), call.link.clone()?))));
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
        entry.install(start.0, bytes.len() as u32);
        Ok(bytes.len())
    }

    /// The world must be stopped. A hook is no safepoint, so no thread is then inside one.
    pub(super) fn set_traced(&self, is_traced: bool) -> io::Result<()> {
        self.memory.lock().rewrite(|code| {
            for (address, _) in self.links.0.read().iter().filter(|(_, link)| matches!(link, Link::Hook(..)))
            {
                let end = address - self.start.as_ptr().addr();
                let [a, b, c, d] = (self.stubs.of(SlowPath::Hook).0 as i32 - end as i32).to_le_bytes();
                code[end - NO_OPERATION.len()..end].copy_from_slice(&if is_traced {
                    [CALL, a, b, c, d]
                } else {
                    NO_OPERATION
                });
            }
        })
    }
}
