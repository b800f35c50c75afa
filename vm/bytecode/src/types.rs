//! The types of registers, fields and array elements.

use super::ClassId;

/// A type without its array dimensions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Base {
    Boolean,
    Byte,
    Char,
    Short,
    #[default]
    Int,
    Long,
    Float,
    Double,
    Class(ClassId),
}

impl Base {
    /// The primitives with their names. A position here is the primitive's number in a `.bc` file.
    pub const PRIMITIVES: [(Base, &'static str); 8] = [
        (Base::Boolean, "boolean"),
        (Base::Byte, "byte"),
        (Base::Char, "char"),
        (Base::Short, "short"),
        (Base::Int, "int"),
        (Base::Long, "long"),
        (Base::Float, "float"),
        (Base::Double, "double"),
    ];

    /// A dense number: the primitives, then the classes.
    pub fn index(self) -> usize {
        match self {
            Base::Boolean => 0,
            Base::Byte => 1,
            Base::Char => 2,
            Base::Short => 3,
            Base::Int => 4,
            Base::Long => 5,
            Base::Float => 6,
            Base::Double => 7,
            Base::Class(class) => Self::PRIMITIVES.len() + class.index(),
        }
    }

    pub fn from_index(index: usize) -> Option<Base> {
        match index.checked_sub(Self::PRIMITIVES.len()) {
            None => Some(Self::PRIMITIVES[index].0),
            Some(class) => Some(Base::Class(ClassId(class.try_into().ok()?))),
        }
    }
}

/// What a register physically holds. Types narrower than `int` are `int` once loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type {
    pub base: Base,
    pub dimensions: u8,
}

impl Type {
    pub const BOOLEAN: Type = Type::of(Base::Boolean);
    pub const BYTE: Type = Type::of(Base::Byte);
    pub const CHAR: Type = Type::of(Base::Char);
    pub const SHORT: Type = Type::of(Base::Short);
    pub const INT: Type = Type::of(Base::Int);
    pub const LONG: Type = Type::of(Base::Long);
    pub const FLOAT: Type = Type::of(Base::Float);
    pub const DOUBLE: Type = Type::of(Base::Double);

    pub const fn of(base: Base) -> Type {
        Type { base, dimensions: 0 }
    }

    pub const fn class(class: ClassId) -> Type {
        Type::of(Base::Class(class))
    }

    /// The array of this type, or `None` past 255 dimensions.
    pub fn array(self) -> Option<Type> {
        Some(Type { dimensions: self.dimensions.checked_add(1)?, ..self })
    }

    /// The element type, if this is an array.
    pub fn element(self) -> Option<Type> {
        Some(Type { dimensions: self.dimensions.checked_sub(1)?, ..self })
    }

    /// The class, if this is neither a primitive nor an array.
    pub fn as_class(self) -> Option<ClassId> {
        match self {
            Type { base: Base::Class(class), dimensions: 0 } => Some(class),
            _ => None,
        }
    }

    pub fn kind(self) -> Kind {
        match self.base {
            _ if self.dimensions > 0 => Kind::Reference,
            Base::Class(_) => Kind::Reference,
            Base::Long => Kind::Long,
            Base::Float => Kind::Float,
            Base::Double => Kind::Double,
            Base::Boolean | Base::Byte | Base::Char | Base::Short | Base::Int => Kind::Int,
        }
    }

    pub fn is_reference(self) -> bool {
        self.kind() == Kind::Reference
    }
}

/// The receiver is not among the parameters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Option<Type>,
}
