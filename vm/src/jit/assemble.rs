//! Has Cranelift select instructions and allocate registers, and fills in the addresses that it leaves open.

use std::ops::Range;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{
    ExtFuncData, ExternalName, FuncRef, Function, Signature, StackSlot, TrapCode, UserExternalName,
};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedRelocTarget};

use super::abi::CodeOffset;

/// Something that code calls.
#[derive(Clone, Copy)]
pub(super) enum Symbol {
    Code(CodeOffset),
    Itself,
    /// The Rust function that is named when the code is linked.
    Host,
}

pub(super) fn import(
    function: &mut Function,
    symbol: Symbol,
    signature: Signature,
    patchable: bool,
) -> FuncRef {
    let name = match symbol {
        Symbol::Code(offset) => UserExternalName::new(0, offset.0),
        Symbol::Itself => UserExternalName::new(1, 0),
        Symbol::Host => UserExternalName::new(2, 0),
    };
    let name = ExternalName::user(function.declare_imported_user_function(name));
    let (signature, colocated) = (function.import_signature(signature), !matches!(symbol, Symbol::Host));
    function.import_function(ExtFuncData { name, signature, colocated, patchable })
}

pub(super) struct Assembler(OwnedTargetIsa);

pub(super) struct Assembled {
    bytes: Vec<u8>,
    /// The place, what it refers to, and what to add.
    relocations: Vec<(usize, Symbol, i64)>,
    /// The return address of each call that was given a source location, with that. In ascending order.
    pub calls: Vec<(u32, usize)>,
    /// The instructions that may fault.
    pub accesses: Vec<Range<usize>>,
    pub frame_size: u32,
    /// Of the function's one stack slot, from the frame pointer.
    pub slots_offset: i32,
}

impl Assembler {
    pub(super) fn for_this_processor() -> Result<Assembler, String> {
        let mut flags = settings::builder();
        // Our own optimiser has done all that Cranelift's would, and knows what a fence forbids.
        let chosen = [
            ("opt_level", "none"),
            ("enable_pinned_reg", "true"),
            ("preserve_frame_pointers", "true"),
            ("unwind_info", "false"),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ];
        chosen
            .into_iter()
            .try_for_each(|(name, value)| flags.set(name, value))
            .map_err(|error| error.to_string())?;
        let isa = cranelift_native::builder()?.finish(settings::Flags::new(flags));
        isa.map(Assembler).map_err(|error| error.to_string())
    }

    pub(super) fn assemble(&self, function: Function) -> Result<Assembled, String> {
        let mut context = Context::for_function(function);
        context
            .compile(&*self.0, &mut ControlPlane::default())
            .map_err(|error| format!("{:?}", error.inner))?;
        let buffer = &context.compiled_code().ok_or("there is no code")?.buffer;
        let relocations = buffer.relocs().iter().map(|relocation| {
            let FinalizedRelocTarget::ExternalName(ExternalName::User(name)) = relocation.target else {
                return None;
            };
            let symbol = match (&context.func.params.user_named_funcs()[name], relocation.kind) {
                (&UserExternalName { namespace: 0, index }, Reloc::X86CallPCRel4 | Reloc::X86PCRel4) => {
                    Symbol::Code(CodeOffset(index))
                }
                (UserExternalName { namespace: 1, .. }, Reloc::X86CallPCRel4) => Symbol::Itself,
                (UserExternalName { namespace: 2, .. }, Reloc::Abs8) => Symbol::Host,
                _ => return None,
            };
            Some((relocation.offset as usize, symbol, relocation.addend))
        });
        let locations = buffer.get_srclocs_sorted();
        let calls = buffer.call_sites().filter_map(|call| {
            let location = locations.get(locations.partition_point(|it| it.end < call.ret_addr))?;
            (location.start < call.ret_addr && !location.loc.is_default())
                .then(|| (call.ret_addr, location.loc.bits() as usize))
        });
        let traps = buffer.traps().iter().filter(|trap| trap.code == TrapCode::HEAP_OUT_OF_BOUNDS);
        let accesses = traps.map(|trap| {
            let start = trap.offset as usize;
            Some(start..start + length_of_move(&buffer.data()[start..])?)
        });
        let layout = buffer.frame_layout().ok_or("there is no frame")?;
        Ok(Assembled {
            bytes: buffer.data().to_vec(),
            relocations: relocations.collect::<Option<_>>().ok_or("the processor lacks an instruction")?,
            calls: calls.collect(),
            accesses: accesses.collect::<Option<_>>().ok_or("an access that may fault is no plain move")?,
            frame_size: layout.frame_to_fp_offset,
            slots_offset: layout.stackslots[StackSlot::from_u32(0)].offset as i32
                - layout.frame_to_fp_offset as i32,
        })
    }
}

/// Of the instruction that `code` begins with, if it moves an integer to or from memory.
fn length_of_move(code: &[u8]) -> Option<usize> {
    let is_short = *code.first()? == 0x66;
    let prefixes = usize::from(is_short) + usize::from(code.get(usize::from(is_short))? & 0xf0 == 0x40);
    let (opcode, immediate) = match code.get(prefixes..)? {
        [0x88..=0x8b, ..] => (1, 0),
        [0x0f, 0xb6 | 0xb7, ..] => (2, 0),
        [0xc6, ..] => (1, 1),
        [0xc7, ..] => (1, if is_short { 2 } else { 4 }),
        _ => return None,
    };
    let operand = code.get(prefixes + opcode..)?;
    let (mode, has_index) = (operand.first()? >> 6, operand[0] & 7 == 4);
    let displacement = match (mode, operand.get(usize::from(has_index))? & 7) {
        (0, 5) | (2, _) => 4,
        (0, _) => 0,
        (1, _) => 1,
        _ => return None,
    };
    Some(prefixes + opcode + 1 + usize::from(has_index) + displacement + immediate)
}

impl Assembled {
    /// The bytes as they must be at `start`, given where [`Symbol::Itself`] and [`Symbol::Host`] are.
    pub(super) fn linked(&self, start: CodeOffset, itself: CodeOffset, host: usize) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for &(place, symbol, addend) in &self.relocations {
            let distance = |target: CodeOffset| {
                (i64::from(target.0) - i64::from(start.0) - place as i64 + addend) as i32
            };
            match symbol {
                Symbol::Code(target) => bytes[place..][..4].copy_from_slice(&distance(target).to_le_bytes()),
                Symbol::Itself => bytes[place..][..4].copy_from_slice(&distance(itself).to_le_bytes()),
                Symbol::Host => bytes[place..][..8].copy_from_slice(&(host as i64 + addend).to_le_bytes()),
            }
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::length_of_move;

    #[test]
    fn measures_each_form_of_move() {
        let moves: [&[u8]; 8] = [
            &[0x8b, 0x07],                                     // mov eax, [rdi]
            &[0x4b, 0x8b, 0x04, 0x08],                         // mov rax, [r8 + r9]
            &[0x49, 0x0f, 0xb6, 0x45, 0x00],                   // movzx rax, byte [r13]
            &[0x66, 0x41, 0x89, 0x4c, 0x05, 0x00],             // mov [r13 + rax], cx
            &[0x40, 0x88, 0xb7, 0, 1, 0, 0],                   // mov [rdi + 256], sil
            &[0xc6, 0x04, 0x24, 7],                            // mov byte [rsp], 7
            &[0x66, 0xc7, 0x00, 7, 0],                         // mov word [rax], 7
            &[0x48, 0xc7, 0x04, 0x05, 1, 0, 0, 0, 7, 0, 0, 0], // mov qword [rax * 1 + 1], 7
        ];
        for code in moves {
            assert_eq!(length_of_move(&[code, &[0x90; 8]].concat()), Some(code.len()), "{code:x?}");
        }
        assert_eq!(length_of_move(&[0x48, 0x03, 0x07]), None, "add rax, [rdi]");
    }
}
