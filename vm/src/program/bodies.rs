//! Methods' code stays packed. It is unpacked once to be verified, and again whenever it is translated,
//! so code that never runs takes only its size in the file.

use nmt::{Arena, Tag};
use rustc_hash::FxHashSet;

use super::{Program, Refusal};
use bytecode::{
    Base, ClassId, Code, FieldId, Hierarchy, INITIALIZER, Instruction, MethodId, Module, Operand, PackedCode,
    Scratch,
};

/// What the loader needs to know about all the code.
pub(super) struct Survey {
    /// The sum of [`Code::weight`].
    pub weight: usize,
    /// By [`Base::index`], one dimension more than any instruction mentions, so that a library can
    /// make an array of whatever it is handed.
    pub deepest_arrays: Vec<u8>,
    /// The static fields that something other than their own class's initialiser writes.
    pub changing_statics: FxHashSet<FieldId>,
}

/// `file` is only read again to say where any damage is.
pub(super) fn verify(
    module: &mut Module,
    declared: usize,
    hierarchy: &Hierarchy,
    packed: &PackedCode,
    file: &[u8],
) -> Result<Survey, Refusal> {
    let mut survey = Survey {
        weight: 0,
        deepest_arrays: vec![1; Base::PRIMITIVES.len() + module.classes.len()],
        changing_statics: FxHashSet::default(),
    };
    let arena = Arena::new(Tag::CLASS);
    let mut scratch = Scratch::new(&arena);
    let with_code = module.methods().enumerate().filter(|(_, (_, method))| method.code.is_some());
    for (number, id) in with_code.map(|(number, (id, _))| (number, id)).collect::<Vec<_>>() {
        let damage = || Refusal::Format(Module::decode(file).expect_err("the code is in the file"));
        *code_place(module, id) = Some(packed.decode(number).ok_or_else(damage)?);
        module.verify_code(declared, hierarchy, id, &mut scratch).map_err(Refusal::Verify)?;
        let initialized = (&*module.method(id).name == INITIALIZER).then_some(id.class);
        code_place(module, id).replace(Code::default()).inspect(|code| survey.add(code, initialized));
    }
    Ok(survey)
}

fn code_place(module: &mut Module, id: MethodId) -> &mut Option<Code> {
    &mut module.classes[id.class.index()].methods[usize::from(id.index)].code
}

impl Survey {
    /// `initialized` is the class whose initialiser this is, if any.
    fn add(&mut self, code: &Code, initialized: Option<ClassId>) {
        self.weight += code.weight();
        for instruction in &code.instructions {
            if let Instruction::PutStatic { field, .. } | Instruction::CasStatic { field, .. } = *instruction
                && initialized != Some(field.class)
            {
                self.changing_statics.insert(field);
            }
            let extra = 1 + u8::from(matches!(instruction, Instruction::NewArray { .. }));
            for operand in instruction.operands() {
                if let Operand::Type(ty) = operand {
                    let known = &mut self.deepest_arrays[ty.base.index()];
                    *known = ty.dimensions.saturating_add(extra).max(*known);
                }
            }
        }
    }
}

impl Program {
    /// Unpacks a method's code; `None` if it is abstract.
    pub(crate) fn code(&self, method: MethodId) -> Option<Code> {
        self.module
            .method(method)
            .code
            .as_ref()
            .and_then(|_| self.packed.decode(self.number_of(method).index()))
    }

    /// The bytes that the code of a method that has some takes in the file.
    pub(crate) fn packed_size(&self, method: MethodId) -> usize {
        self.packed.bytes_of(self.number_of(method).index()).len()
    }
}
