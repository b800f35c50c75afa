//! Programs as data: the instruction set, the `.bc` file format, the verifier and the assembly language.
//!
//! The assembler and the Java linker build a [`Module`]. The file format is stable; these types are not.
#![allow(missing_docs)]

pub mod assembly;
pub mod suggest;

mod builtin;
mod core_class;
mod format;
mod hierarchy;
mod ids;
mod instruction;
mod module;
mod null_notes;
mod operand;
mod survey;
mod types;
mod verify;

pub use builtin::Builtin;
pub use core_class::CoreClass;
pub use format::{FORMAT_VERSION, FormatError, PackedCode, UnpackError};
pub use hierarchy::Hierarchy;
pub use ids::{ClassId, FieldId, MethodId};
pub use instruction::{BinaryOp, Condition, Dispatch, FenceKind, Instruction, NanOrder, Opcode};
pub use module::{
    Body, Class, ClassKind, Code, Field, Handler, INITIALIZER, Method, MethodKind, Module, Name, Strength,
};
pub use null_notes::{NullNote, NullOrigin};
pub use operand::{Label, Literal, Operand, OperandMut, Reg, Value};
pub use survey::Survey;
pub use types::{Base, Kind, Signature, Type};
pub use verify::Scratch;
pub use verify::{Place, VerifyError, limits};
