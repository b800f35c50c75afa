//! What an operation can be. Each fact about one is stated here, in [`Op::effects`].

use bytecode::{
    Base, BinaryOp, Builtin, ClassId, Condition, FenceKind, FieldId, Kind, Label, MethodId, NanOrder, Reg,
    Type,
};

use crate::program::{Program, TypeId};

/// The results of a comparison, as bits, so that a set of them describes a condition.
pub(crate) mod outcome {
    pub(crate) const LESS: u8 = 1;
    pub(crate) const EQUAL: u8 = 2;
    pub(crate) const GREATER: u8 = 4;
    pub(crate) const UNORDERED: u8 = 8;

    pub(crate) const NOT_EQUAL: u8 = LESS | GREATER;
    pub(crate) const AT_MOST: u8 = LESS | EQUAL;
    pub(crate) const AT_LEAST: u8 = GREATER | EQUAL;
    pub(crate) const ORDERED: u8 = LESS | EQUAL | GREATER;
}
use outcome::{EQUAL, GREATER, LESS, NOT_EQUAL, ORDERED, UNORDERED};

/// The results of a comparison for which a branch is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Outcomes(pub u8);

impl Outcomes {
    pub(crate) fn of(condition: Condition) -> Outcomes {
        Outcomes(match condition {
            Condition::Eq => EQUAL,
            Condition::Ne => NOT_EQUAL | UNORDERED,
            Condition::Lt => LESS,
            Condition::Le => LESS | EQUAL,
            Condition::Gt => GREATER,
            Condition::Ge => GREATER | EQUAL,
        })
    }

    pub(crate) fn inverted(self) -> Outcomes {
        Outcomes(self.0 ^ (ORDERED | UNORDERED))
    }

    /// For the same test with its operands exchanged.
    pub(crate) fn mirrored(self) -> Outcomes {
        let moved = |from, to| if self.0 & from == 0 { 0 } else { to };
        Outcomes(self.0 & (EQUAL | UNORDERED) | moved(LESS, GREATER) | moved(GREATER, LESS))
    }

    /// A test of a three-way comparison against zero, as a test of that comparison's own operands.
    pub(crate) fn through(self, nan: NanOrder) -> Outcomes {
        let nan = if nan == NanOrder::Less { LESS } else { GREATER };
        Outcomes(self.0 & ORDERED | if self.0 & nan == 0 { 0 } else { UNORDERED })
    }
}

/// A piece of a method that is translated, counted and compiled by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Unit {
    pub method: MethodId,
    pub span: Span,
}

/// A unit that starts inside its method takes the registers that are live there as its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Span {
    Whole,
    /// From an instruction to the method's end.
    Rest(Label),
    /// The loop that starts at an instruction. It ends by naming the `Rest` that comes next.
    Loop(Label),
}

impl Unit {
    pub(crate) const STACK_ALLOWANCE: usize = 64 << 10;

    pub(crate) fn whole(method: MethodId) -> Unit {
        Unit { method, span: Span::Whole }
    }

    /// Bytes that it may take beyond the limit of a stack. The call of a rest is none that the program
    /// makes, so it must not be the one that overflows: that would skip the rest's `finally`.
    pub(crate) fn stack_allowance(self) -> usize {
        if matches!(self.span, Span::Whole) { 0 } else { Unit::STACK_ALLOWANCE }
    }

    /// `Class.method`, and for a part of one the instruction that it starts at.
    pub(crate) fn name(self, program: &Program) -> String {
        let name = program.module.method_name(self.method);
        match self.span {
            Span::Whole => name,
            Span::Rest(start) => format!("{name}@{}", start.0),
            Span::Loop(start) => format!("{name}@loop{}", start.0),
        }
    }
}

/// Somewhere that holds a value. The operands that pick one come before an operation's others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// Of an object.
    Field(FieldId),
    Static(FieldId),
    /// Of an array, at an index. All references count as `Object` here, since their arrays may alias.
    Element(Type),
    /// A register of a method that is too large for single-assignment form.
    Local(Reg),
}

impl Place {
    pub(crate) fn operand_count(self) -> usize {
        match self {
            Place::Static(_) | Place::Local(_) => 0,
            Place::Field(_) => 1,
            Place::Element(_) => 2,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Callee {
    Exact(Unit),
    /// `receivers` is a position in [`Graph::receivers`](super::Graph::receivers).
    Virtual {
        method: MethodId,
        receivers: Option<u16>,
    },
}

/// An operation trusts its operands: the checks that it needs come before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Binary(BinaryOp),
    Negate,
    Convert(Kind),
    Narrow(Base),
    Bitcast,
    Compare(NanOrder),
    /// A position in [`Graph::texts`](super::Graph::texts).
    String(u32),
    TypeOf,
    Length,
    InstanceOf {
        ty: TypeId,
        nullable: bool,
    },

    CheckNull,
    CheckDivisor,
    /// Takes an index and its limit: a length, or for the interpreter the array itself.
    CheckIndex,
    CheckCast {
        ty: TypeId,
        nullable: bool,
    },
    /// Stands in for the dispatch of an interface call that has only one target.
    CheckInterface(TypeId),
    /// Takes an array and the reference that is about to be stored in it.
    CheckStore,

    New(ClassId),
    /// Holds the type of the array.
    NewArray(TypeId),
    Initialize(ClassId),
    Load(Place),
    Store(Place),
    /// Takes the expected value and the new one, and gives what the place held.
    Exchange(Place),
    Fence(FenceKind),
    Lock,
    Unlock,
    Call(Callee),
    Native(Builtin),
    Throw,
    /// Opens a landing block, and gives the exception.
    Caught,

    /// The method of this operation's scope begins or ends. Only a method trace takes notice.
    Enter,
    Leave,
    /// Adds one to a word of this scope's profile.
    Count(u32),
    /// Notes its operand's type at a position in this scope's profile.
    CountReceiver(u32),
    /// Counts toward compiling a unit, and once that is done runs it in place of what follows.
    /// It takes that unit's arguments.
    HandOver(Unit),
}

/// The places that an operation may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Writes {
    Nothing,
    One(Place),
    Elements,
    /// Also for an operation that lets other threads' writes be seen.
    Anything,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Effects {
    /// It may throw, and may reach a safepoint, so its frame must be described there.
    pub throws: bool,
    pub writes: Writes,
    /// Doing it again with the same operands gives the same result, and does nothing more.
    pub is_repeatable: bool,
    /// It can be dropped if nothing uses its result.
    pub is_optional: bool,
}

impl Effects {
    const MARKER: Effects =
        Effects { throws: false, writes: Writes::Nothing, is_repeatable: false, is_optional: false };
    const PURE: Effects = Effects { is_repeatable: true, is_optional: true, ..Effects::MARKER };
    const READS: Effects = Effects { is_optional: true, ..Effects::MARKER };
    const THROWS: Effects = Effects { throws: true, ..Effects::MARKER };
    const CHECK: Effects = Effects { is_repeatable: true, ..Effects::THROWS };
    const ORDERS: Effects = Effects { writes: Writes::Anything, ..Effects::MARKER };
    const ANY: Effects = Effects { throws: true, ..Effects::ORDERS };

    fn of_builtin(builtin: Builtin) -> Effects {
        use Builtin as B;
        match builtin {
            B::BitCount | B::LeadingZeros | B::TrailingZeros | B::Sqrt | B::Fma | B::Floor | B::Ceil => {
                Effects::PURE
            }
            B::Rint | B::Sin | B::Cos | B::Tan | B::Exp | B::Log | B::Log10 | B::Pow => Effects::PURE,
            B::ThreadLocalGet => Effects::READS,
            B::TypeSuper | B::TypeElement | B::TypeArray | B::TypeIsSubtype | B::TypeAttributes => {
                Effects::CHECK
            }
            B::ArrayLength | B::IdentityHash => Effects::CHECK,
            B::StringHash | B::StringEquals | B::StringCompare | B::StringFind | B::StringFindChar => {
                Effects::THROWS
            }
            B::CountAscii | B::ArrayMismatch | B::ArrayNew | B::Clone | B::BufferLoad | B::BufferStore => {
                Effects::THROWS
            }
            B::AddressLoad | B::AddressStore | B::AddressSize | B::BufferAddress => Effects::THROWS,
            B::ArrayCopy | B::Widen | B::Narrow => Effects { writes: Writes::Elements, ..Effects::THROWS },
            B::NoteSlice | B::NoteMessage => Effects::THROWS,
            B::ReverseBytes | B::MultiplyHigh | B::FmaFloat => Effects::PURE,
            B::BytesLoad | B::MemoryMismatch | B::Crc32 | B::Crc32c | B::Adler32 => Effects::THROWS,
            B::BytesStore | B::MemoryCopy | B::MemoryFill | B::DigitsMultiply | B::DigitsMontgomery => {
                Effects { writes: Writes::Elements, ..Effects::THROWS }
            }
            _ => Effects::ANY,
        }
    }
}

impl Op {
    #[inline]
    pub(crate) fn effects(self) -> Effects {
        match self {
            Op::Binary(_) | Op::Negate | Op::Convert(_) | Op::Narrow(_) | Op::Bitcast | Op::Compare(_) => {
                Effects::PURE
            }
            Op::TypeOf | Op::Length | Op::InstanceOf { .. } => Effects::PURE,
            Op::String(_) => Effects { is_optional: true, ..Effects::THROWS },
            Op::CheckNull | Op::CheckDivisor | Op::CheckIndex | Op::CheckCast { .. } => Effects::CHECK,
            Op::CheckInterface(_) | Op::CheckStore => Effects::CHECK,
            Op::New(_) | Op::NewArray(_) | Op::Throw => Effects::THROWS,
            Op::Initialize(_) => Effects { is_repeatable: true, ..Effects::ANY },
            Op::Load(_) => Effects::READS,
            Op::Store(place) => Effects { writes: Writes::One(place), ..Effects::MARKER },
            Op::Exchange(_) | Op::Fence(_) => Effects::ORDERS,
            Op::Lock | Op::Unlock | Op::Call(_) | Op::Caught => Effects::ANY,
            Op::Native(builtin) => Effects::of_builtin(builtin),
            Op::Enter | Op::Leave | Op::Count(_) | Op::CountReceiver(_) => Effects::MARKER,
            Op::HandOver(_) => Effects::MARKER,
        }
    }

    /// Whether it is there only for method traces and profiles.
    pub(crate) fn is_marker(self) -> bool {
        matches!(self, Op::Enter | Op::Leave | Op::Count(_) | Op::CountReceiver(_))
    }
}

/// What happens to an `int` that is stored in a field or element of this type, if anything does.
pub(super) fn narrowing(ty: Type) -> Option<Op> {
    match ty {
        Type::BOOLEAN | Type::BYTE => Some(Op::Narrow(Base::Byte)),
        Type::CHAR | Type::SHORT => Some(Op::Narrow(ty.base)),
        _ => None,
    }
}
