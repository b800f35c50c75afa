//! Methods' code stays packed, and that of a large file stays in the file, so code that never runs costs little.
//!
//! A file without a survey has all its code verified as it is loaded, which also makes the survey. With one, each
//! method is verified, and checked against the survey, when it is first unpacked.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytecode::{
    Code, CoreClass, Hierarchy, Instruction, MethodId, Module, PackedCode, Reg, Scratch, Survey, Type,
};
use nmt::{Arena, Tag};

use super::{Program, Refusal};

pub(super) struct Bodies {
    packed: PackedCode,
    pub survey: Survey,
    /// How many classes the file declares.
    declared: usize,
    /// By method. Empty if all have been verified.
    is_unverified: Box<[AtomicBool]>,
}

impl Bodies {
    /// `file` is only read again to say where any damage is.
    pub(super) fn new(
        module: &Module,
        declared: usize,
        hierarchy: &Hierarchy,
        (packed, claimed): (PackedCode, Option<Survey>),
        file: &[u8],
    ) -> Result<Bodies, Refusal> {
        if let Some(mut survey) = claimed {
            survey.weight = survey.weight.min(packed.size());
            let is_unverified = module.methods().map(|_| AtomicBool::new(true)).collect();
            return Ok(Bodies { packed, survey, declared, is_unverified });
        }
        let (mut survey, arena) = (Survey::default(), Arena::new(Tag::CLASS));
        let mut scratch = Scratch::new(&arena);
        for (number, (id, _)) in module.methods().enumerate().filter(|(_, (_, it))| it.code.is_some()) {
            let damage = || Refusal::Format(Module::decode(file).expect_err("the code is in the file"));
            let code = packed.decode(number).map_err(|_| damage())?;
            module.verify_code(declared, hierarchy, id, &code, &mut scratch).map_err(Refusal::Verify)?;
            survey.add(module, id, &code);
        }
        Ok(Bodies { packed, survey, declared, is_unverified: Box::default() })
    }
}

impl Program {
    /// Unpacks a method's code; `None` if it is abstract. In place of code that is not valid, this gives some that
    /// throws.
    pub(crate) fn code(&self, method: MethodId) -> Option<Code> {
        self.module.method(method).code.as_ref()?;
        Some(self.verified_code(method).unwrap_or_else(|problem| self.throwing(method, &problem)))
    }

    fn verified_code(&self, method: MethodId) -> Result<Code, String> {
        let (Program { module, hierarchy, bodies, .. }, number) = (self, self.number_of(method).index());
        let blame = |problem: &str| format!("{}: {problem}", module.method_name(method));
        let code = bodies.packed.decode(number).map_err(|error| blame(&error.to_string()))?;
        if let Some(is_unverified) = bodies.is_unverified.get(number).filter(|it| it.load(Relaxed)) {
            let (mut own, arena) = (Survey::default(), Arena::new(Tag::CLASS));
            module
                .verify_code(bodies.declared, hierarchy, method, &code, &mut Scratch::new(&arena))
                .map_err(|error| error.to_string())?;
            own.add(module, method, &code);
            if !bodies.survey.includes(&own) {
                return Err(blame("it does what the file's survey leaves out"));
            }
            is_unverified.store(false, Relaxed);
        }
        Ok(code)
    }

    fn throwing(&self, method: MethodId, problem: &str) -> Code {
        let [string, throwable, class] = [CoreClass::String, CoreClass::Throwable, CoreClass::LinkageError]
            .map(|it| self.hierarchy.core(it));
        let message = self.module.fields_of(throwable).find(|(_, field)| &*field.name == "detailMessage");
        let (field, _) = message.expect("the verifier requires this field");
        let first = self.module.argument_types(method).count() as u16;
        let (text, error) = (Reg(first), Reg(first + 1));
        let instructions = vec![
            Instruction::String {
                dst: text,
                text: format!("invalid code in {problem}").encode_utf16().collect(),
            },
            Instruction::New { dst: error, class },
            Instruction::Put { object: error, field, value: text.into() },
            Instruction::Throw { exception: error },
        ];
        let locals = vec![Type::class(string), Type::class(class)];
        Code { locals, lines: vec![0; instructions.len()], instructions, handlers: Vec::new() }
    }

    /// The bytes that the code of a method that has some takes in the file.
    pub(crate) fn packed_size(&self, method: MethodId) -> usize {
        self.bodies.packed.size_of(self.number_of(method).index())
    }

    /// About how many instructions it has. This is far quicker than unpacking them.
    pub(crate) fn length_of(&self, method: MethodId) -> usize {
        self.bodies.packed.length_of(self.number_of(method).index()).unwrap_or(usize::MAX)
    }
}
