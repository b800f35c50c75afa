//! A verified module with all that running it needs: type ids, object layouts and method selection.

mod authors;
mod bodies;
mod layout;
mod selection;
mod slices;
mod types;

use std::fs::File;
use std::sync::OnceLock;

use nmt::Tag;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub(crate) use authors::Author;
use bodies::Bodies;
use bytecode::{
    Base, ClassId, CoreClass, FieldId, FormatError, Hierarchy, INITIALIZER, MethodId, Module, PackedCode,
    Survey, VerifyError,
};
pub(crate) use layout::{BUFFER_ADDRESS, BUFFER_SIZE, BUFFER_START, Layout, Offset, Storage, width_of};
pub(crate) use selection::{Selection, SelectionError};
pub(crate) use types::{TypeId, Types};

/// Why a program was refused.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct LoadError(Refusal);

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error(transparent)]
    Format(FormatError),
    #[error(transparent)]
    Verify(VerifyError),
    #[error("{0}")]
    TooLarge(String),
}

/// A method's position among all methods. Backtraces and traces hold these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MethodNumber(pub u32);

impl MethodNumber {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A program that has been verified and can be run.
pub struct Program {
    /// Its methods have empty stand-ins for their code: see [`Program::code`].
    pub(crate) module: Module,
    bodies: Bodies,
    pub(crate) hierarchy: Hierarchy,
    pub(crate) types: Types,
    pub(crate) layout: Layout,
    pub(crate) selection: Selection,
    /// By class, the number of its first method.
    first_method: Vec<u32>,
    methods: Vec<MethodId>,
    /// Of the classes that have been searched for one.
    slice_fields: Mutex<FxHashMap<ClassId, Option<FieldId>>>,
    has_slices: OnceLock<bool>,
}

impl Program {
    /// Reads and verifies the contents of a `.bc` file. In a large one, each method is verified at its first use.
    pub fn load(bytes: &[u8]) -> Result<Program, LoadError> {
        let loaded = Tag::CLASS.scope(|| {
            let (module, packed, survey) = Module::decode_declarations(bytes).map_err(Refusal::Format)?;
            Program::link(module, (packed, survey), bytes)
        });
        loaded.map_err(LoadError)
    }

    /// Loads a large `.bc` file and keeps it open, to read each method at its first use. `None` for a small file or
    /// one that is refused, which are for [`Program::load`].
    #[doc(hidden)]
    pub fn stream(file: File) -> Option<Program> {
        Tag::CLASS.scope(|| {
            let (module, packed, survey) = Module::stream_declarations(file)?;
            Program::link(module, (packed, Some(survey)), &[]).ok()
        })
    }

    fn link(
        mut module: Module,
        code: (PackedCode, Option<Survey>),
        bytes: &[u8],
    ) -> Result<Program, Refusal> {
        let declared = module.classes.len();
        let hierarchy = module.verify_declarations().map_err(Refusal::Verify)?;
        let bodies = Bodies::new(&module, declared, &hierarchy, code, bytes)?;
        let bases = 0..Base::PRIMITIVES.len() + module.classes.len();
        let deepest_arrays =
            bases.map(|base| bodies.survey.deepest_arrays.get(&base).map_or(1, |&it| it.max(1))).collect();
        let types = Types::new(&module, &hierarchy, deepest_arrays).map_err(Refusal::TooLarge)?;
        let layout = Layout::new(&module, &hierarchy, &types).map_err(Refusal::TooLarge)?;
        let selection = Selection::new(&module);
        let mut first_method = Vec::with_capacity(module.classes.len());
        let mut methods = Vec::with_capacity(module.classes.iter().map(|class| class.methods.len()).sum());
        for class in module.class_ids() {
            first_method.push(methods.len() as u32);
            methods.extend(module.methods_of(class).map(|(id, _)| id));
        }
        Ok(Program {
            module,
            bodies,
            hierarchy,
            types,
            layout,
            selection,
            first_method,
            methods,
            slice_fields: Mutex::default(),
            has_slices: OnceLock::new(),
        })
    }

    /// Whether a static field keeps, for good, the value that its class's initialiser leaves in it.
    pub(crate) fn is_set_once(&self, field: FieldId) -> bool {
        !self.bodies.survey.changing_statics.contains(&field)
    }

    /// The size of all code, in ordinary instructions.
    pub(crate) fn weight(&self) -> usize {
        self.bodies.survey.weight
    }

    pub(crate) fn method_count(&self) -> usize {
        self.methods.len()
    }

    pub(crate) fn number_of(&self, method: MethodId) -> MethodNumber {
        MethodNumber(self.first_method[method.class.index()] + u32::from(method.index))
    }

    pub(crate) fn method_numbered(&self, number: MethodNumber) -> Option<MethodId> {
        self.methods.get(number.index()).copied()
    }

    pub(crate) fn core_type(&self, class: CoreClass) -> TypeId {
        self.types.of_class(self.hierarchy.core(class))
    }

    /// As Java's `Class.getName`.
    pub(crate) fn type_name(&self, id: TypeId) -> String {
        let ty = self.types.get(id);
        if ty.dimensions == 0 {
            self.module.type_name(ty)
        } else {
            self.module.descriptor(ty).replace('/', ".")
        }
    }

    /// Where an instance holds references, weak ones included.
    pub(crate) fn reference_offsets(&self, class: ClassId) -> impl Iterator<Item = Offset> {
        let fields = self.module.ancestors(class).flat_map(|class| self.module.fields_of(class));
        let fields = fields.filter(|(_, field)| field.ty.is_reference() && !field.is_static);
        let find = || nmt::Tag::CLASS.scope(|| fields.map(|(id, _)| self.layout.offset(id)).collect());
        self.layout.references[class.index()].get_or_init(find).iter().copied()
    }

    pub(crate) fn initializer_of(&self, class: ClassId) -> Option<MethodId> {
        self.module.methods_of(class).find(|(_, method)| &*method.name == INITIALIZER).map(|(id, _)| id)
    }

    /// A line of a stack trace without its `at`: `Tree.build(trees.vasm:12)`.
    pub(crate) fn describe_location(&self, method: MethodId, line: u32) -> String {
        let name = self.module.method_name(method);
        match (&*self.module.class(method.class).source, line) {
            ("", _) => format!("{name}(Unknown Source)"),
            (source, 0) => format!("{name}({source})"),
            (source, line) => format!("{name}({source}:{line})"),
        }
    }
}
