//! The few pieces of machine code between compiled code and Rust. They come first in the code cache.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Function, InstBuilder, MemFlagsData, Signature, UserFuncName, Value};

use super::abi::{self, CodeOffset, REGISTER_ARGUMENTS};
use super::assemble::{Assembled, Assembler, Symbol, import};
use super::links::Links;
use super::memory::ExecutableMemory;
use super::slow_paths::{HostFunction, SlowPath, call_uncompiled};

pub(super) struct Stubs {
    /// Takes the thread and the address of a unit's code, and calls that with the thread's arguments.
    pub entry: CodeOffset,
    /// [`SlowPath::Native`] as an ordinary function of its operands. A built-in that has no fast path is called
    /// through this, which saves no registers, so a virtual thread that waits in one keeps less.
    pub builtin: CodeOffset,
    slow_paths: Vec<CodeOffset>,
}

impl Stubs {
    /// It is at offset 0, so an entry or a table that has no code yet leads there without a test.
    pub(super) const ADAPTER: CodeOffset = CodeOffset(0);

    /// `links` must stay where it is for as long as the code can run.
    pub(super) fn install(
        assembler: &Assembler,
        memory: &mut ExecutableMemory,
        links: &Links,
    ) -> Result<Stubs, String> {
        let mut add = |code: &Assembled, host: Option<HostFunction>| {
            let start = memory.top();
            let linked = code.linked(start, start, host.map_or(0, |host| host as usize));
            memory.append(&linked).map(|()| start).map_err(|error| error.to_string())
        };
        add(&assembler.assemble(to_host(abi::signature(REGISTER_ARGUMENTS), links))?, Some(call_uncompiled))?;
        let entry = add(&assembler.assemble(entry())?, None)?;
        let builtin = assembler.assemble(to_host(abi::signature(2), links))?;
        let builtin = add(&builtin, Some(SlowPath::Native.function()))?;
        let stub = assembler.assemble(to_host(abi::stub_signature(), links))?;
        let slow_paths = SlowPath::ALL.iter().map(|path| add(&stub, Some(path.function())));
        Ok(Stubs { entry, builtin, slow_paths: slow_paths.collect::<Result<_, _>>()? })
    }

    pub(super) fn of(&self, path: SlowPath) -> CodeOffset {
        self.slow_paths[path as usize]
    }
}

fn function(signature: Signature, body: impl FnOnce(&mut FuncCursor, &[Value])) -> Function {
    let mut function = Function::with_name_signature(UserFuncName::default(), signature);
    let block = function.dfg.make_block();
    function.layout.append_block(block);
    let count = function.signature.params.len();
    let parameters: Vec<_> = (0..count).map(|_| function.dfg.append_block_param(block, I64)).collect();
    body(&mut FuncCursor::new(&mut function).at_bottom(block), &parameters);
    function
}

/// Puts its arguments in the thread, and calls a [`HostFunction`].
fn to_host(signature: Signature, links: &Links) -> Function {
    function(signature, |cursor, arguments| {
        let thread = cursor.ins().get_pinned_reg(I64);
        for (position, &argument) in arguments.iter().enumerate() {
            cursor.ins().store(MemFlagsData::trusted(), argument, thread, abi::argument(position));
        }
        let frame = cursor.ins().get_frame_pointer(I64);
        let links = cursor.ins().iconst(I64, std::ptr::from_ref(links).expose_provenance() as i64);
        let host = import(cursor.func, Symbol::Host, abi::signature(3), false);
        let call = cursor.ins().call(host, &[thread, frame, links]);
        let results = cursor.func.dfg.inst_results(call)[..cursor.func.signature.returns.len()].to_vec();
        cursor.ins().return_(&results);
    })
}

fn entry() -> Function {
    function(abi::signature(2), |cursor, parameters| {
        let (thread, code) = (parameters[0], parameters[1]);
        // Rust expects the pinned register to be kept.
        let kept = cursor.ins().get_pinned_reg(I64);
        cursor.ins().set_pinned_reg(thread);
        let load =
            |position| cursor.ins().load(I64, MemFlagsData::trusted(), thread, abi::argument(position));
        let arguments: Vec<_> = (0..REGISTER_ARGUMENTS).map(load).collect();
        let signature = cursor.func.import_signature(abi::signature(REGISTER_ARGUMENTS));
        let call = cursor.ins().call_indirect(signature, code, &arguments);
        cursor.ins().set_pinned_reg(kept);
        let results = cursor.func.dfg.inst_results(call).to_vec();
        cursor.ins().return_(&results);
    })
}
