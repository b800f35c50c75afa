//! The kinds of operand that instructions are made of.

use super::{Builtin, ClassId, FieldId, Kind, MethodId, Type};

/// A register of the current method: the receiver, the parameters, then the locals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u16);

impl Reg {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// The position of an instruction in its method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

impl Label {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Value {
    Reg(Reg),
    /// Stands for any primitive type, converted as Java converts an `int`.
    Int(i32),
    #[default]
    Null,
}

impl From<Reg> for Value {
    fn from(register: Reg) -> Value {
        Value::Reg(register)
    }
}

/// Floats are held as bits, so that every NaN survives a round trip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
}

impl Default for Literal {
    fn default() -> Literal {
        Literal::Int(0)
    }
}

impl Literal {
    /// Zero-extended.
    pub fn bits(self) -> u64 {
        match self {
            Literal::Int(value) => (value as u32).into(),
            Literal::Long(value) => value as u64,
            Literal::Float(bits) => bits.into(),
            Literal::Double(bits) => bits,
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Literal::Int(_) => Kind::Int,
            Literal::Long(_) => Kind::Long,
            Literal::Float(_) => Kind::Float,
            Literal::Double(_) => Kind::Double,
        }
    }
}

macro_rules! operand_kinds {
    ($($(#[$doc:meta])* $kind:ident: $ty:ty,)*) => {
        /// The Rust type behind each kind, under the name that the instruction table uses.
        pub(super) mod kinds {
            use super::*;
            $(pub type $kind = $ty;)*
        }

        /// One operand of an instruction, for code that treats all instructions alike.
        #[derive(Clone, Copy, Debug)]
        pub enum Operand<'a> {
            $($(#[$doc])* $kind(&'a kinds::$kind),)*
        }

        #[derive(Debug)]
        pub enum OperandMut<'a> {
            $($(#[$doc])* $kind(&'a mut kinds::$kind),)*
        }
    };
}

operand_kinds! {
    /// A register that is written.
    Dst: Reg,
    /// Where a call's result goes, if anywhere.
    MaybeDst: Option<Reg>,
    /// A register that is read, where its type decides what the instruction does.
    Src: Reg,
    Value: super::Value,
    Arguments: Box<[super::Value]>,
    Literal: super::Literal,
    /// UTF-16, where unpaired surrogates are allowed.
    Text: Box<[u16]>,
    Label: super::Label,
    /// In ascending order of key.
    Cases: Box<[(i32, super::Label)]>,
    Type: super::Type,
    Class: ClassId,
    Field: FieldId,
    Method: MethodId,
    Builtin: super::Builtin,
}
