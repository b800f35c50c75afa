//! Has Cranelift select instructions and allocate registers, and fills in the addresses that it leaves open.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{
    ExtFuncData, ExternalName, FuncRef, Function, Signature, StackSlot, UserExternalName,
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
        let layout = buffer.frame_layout().ok_or("there is no frame")?;
        Ok(Assembled {
            bytes: buffer.data().to_vec(),
            relocations: relocations.collect::<Option<_>>().ok_or("the processor lacks an instruction")?,
            calls: calls.collect(),
            frame_size: layout.frame_to_fp_offset,
            slots_offset: layout.stackslots[StackSlot::from_u32(0)].offset as i32
                - layout.frame_to_fp_offset as i32,
        })
    }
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
