//! Recognising the objects that a pool uses again and again to hand out slices of its blocks.
//!
//! Where such an object was allocated says nothing of who has it now. Its class copies a block's reference into a
//! field when a slice is taken, and clears that field when it is given back, so those stores are what is sampled.

use bytecode::{Base, ClassId, FieldId, Instruction, MethodId, MethodKind, Type, Value};

use super::{Author, Program, TypeId};

const BYTE_BUFFER: &str = "java.nio.ByteBuffer";

impl Program {
    pub(crate) fn is_slice_field(&self, field: FieldId) -> bool {
        self.may_hold_block(self.module.field(field).ty) && self.slice_field(field.class) == Some(field)
    }

    /// Whether a library may call this method of the user's with a message, after some context, that is a slice or
    /// has some. The library has then taken them with no line of the user's on the stack.
    pub(crate) fn may_receive_slices(&self, id: MethodId) -> bool {
        let (module, method) = (&self.module, self.module.method(id));
        let is_librarys = |class| self.author(class) == Author::Library;
        let is_message =
            |ty: Type| ty == self.types.get(TypeId::OBJECT) || ty.as_class().is_some_and(is_librarys);
        let mut supertypes = module
            .ancestors(id.class)
            .flat_map(|class| module.class(class).interfaces.iter().copied().chain([class]));
        self.author(id.class) == Author::User
            && method.kind == MethodKind::Virtual
            && !method.hidden
            && matches!(method.signature.parameters[..], [_, .., last] if is_message(last))
            && supertypes.any(is_librarys)
            && *self.has_slices.get_or_init(|| module.class_ids().any(|it| self.slice_field(it).is_some()))
    }

    /// The field that this class fills from another object's, and clears again, outside its constructors.
    pub(crate) fn slice_field(&self, class: ClassId) -> Option<FieldId> {
        // Most classes have nothing to do with buffers, and their code need not be unpacked.
        let has_buffer = || self.module.class(class).fields.iter().any(|field| self.is_byte_buffer(field.ty));
        if self.author(class) == Author::Platform || !has_buffer() {
            return None;
        }
        *self.slice_fields.lock().entry(class).or_insert_with(|| self.search_for_slice_field(class))
    }

    fn search_for_slice_field(&self, class: ClassId) -> Option<FieldId> {
        let (mut filled, mut cleared) = (Vec::new(), Vec::new());
        let methods = self.module.methods_of(class).filter(|(_, method)| &*method.name != "<init>");
        for code in methods.filter_map(|(id, _)| self.code(id)) {
            let mut loaded = None;
            for instruction in &code.instructions {
                match *instruction {
                    Instruction::Put { field, value: Value::Null, .. } => cleared.push(field),
                    Instruction::Put { field, value, .. } if Some(value) == loaded => filled.push(field),
                    _ => {}
                }
                loaded = if let Instruction::Get { dst, .. } = *instruction {
                    Some(Value::Reg(dst))
                } else {
                    None
                };
            }
        }
        let is_own =
            |field: &FieldId| field.class == class && self.may_hold_block(self.module.field(*field).ty);
        filled.into_iter().filter(is_own).find(|field| cleared.contains(field))
    }

    fn may_hold_block(&self, ty: Type) -> bool {
        ty == self.types.get(TypeId::OBJECT)
            || ty == Type { dimensions: 1, ..Type::BYTE }
            || self.is_byte_buffer(ty)
    }

    fn is_byte_buffer(&self, ty: Type) -> bool {
        matches!(ty.base, Base::Class(class) if ty.dimensions == 0 && &*self.module.class(class).name == BYTE_BUFFER)
    }
}
