//! The instruction set, as one table. Encoding, decoding, assembly syntax and the manual follow from it.
//!
//! Registers have declared types, so one opcode serves every type: the loader picks the operation.

use smallvec::{SmallVec, smallvec};

use super::operand::kinds;
use super::{Label, Operand, OperandMut, Reg, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Ushr,
}

impl BinaryOp {
    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// Where a three-way comparison puts NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NanOrder {
    Less,
    Greater,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dispatch {
    Exact,
    Virtual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FenceKind {
    Acquire,
    Release,
    Full,
}

/// A row of the instruction table.
#[derive(Clone, Copy, Debug)]
pub struct Opcode {
    pub number: u8,
    pub mnemonic: &'static str,
    pub meaning: &'static str,
}

/// Each entry is a variant, its operands in file and assembly order, and the opcodes that encode it.
/// Where there are several, a field in brackets tells them apart.
macro_rules! instruction_set {
    ($(
        $variant:ident $([$mode:ident: $mode_type:ty])? { $($field:ident: $kind:ident),* }
        $($number:literal $mnemonic:literal $([$selector:ident: $selected:path])? $meaning:literal)+;
    )*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Instruction {
            $($variant { $($mode: $mode_type,)? $($field: kinds::$kind),* },)*
        }

        impl Opcode {
            pub const ALL: &[Opcode] =
                &[$($(Opcode { number: $number, mnemonic: $mnemonic, meaning: $meaning },)+)*];
        }

        impl Instruction {
            /// The instruction with this opcode, for a reader to fill in through [`Self::operands_mut`].
            pub fn blank(number: u8) -> Option<Instruction> {
                match number {
                    $(_ if [$($number),+].contains(&number) => {
                        let _mode = match number {
                            $($number => ($($selected,)?),)+
                            _ => return None,
                        };
                        Some(Instruction::$variant { $($mode: _mode.0,)? $($field: Default::default()),* })
                    })*
                    _ => None,
                }
            }

            pub fn opcode(&self) -> Opcode {
                match self {
                    $($(Instruction::$variant { $($selector: $selected,)? .. } => {
                        Opcode { number: $number, mnemonic: $mnemonic, meaning: $meaning }
                    })+)*
                }
            }

            pub fn operand_names(&self) -> &'static [&'static str] {
                match self {
                    $(Instruction::$variant { .. } => &[$(stringify!($field)),*],)*
                }
            }

            pub fn operands(&self) -> SmallVec<[Operand<'_>; 5]> {
                match self {
                    $(Instruction::$variant { $($field,)* .. } => smallvec![$(Operand::$kind($field)),*],)*
                }
            }

            /// The same without a list. Inlined, it comes down to the operands that `visit` cares for.
            #[inline(always)]
            pub fn for_each_operand<'a>(&'a self, mut visit: impl FnMut(Operand<'a>)) {
                match self {
                    $(Instruction::$variant { $($field,)* .. } => { $(visit(Operand::$kind($field));)* })*
                }
            }

            pub fn operands_mut(&mut self) -> SmallVec<[OperandMut<'_>; 5]> {
                match self {
                    $(Instruction::$variant { $($field,)* .. } => smallvec![$(OperandMut::$kind($field)),*],)*
                }
            }
        }
    };
}

instruction_set! {
    Move { dst: Dst, value: Value }
        0x01 "move" "Copies a register, a small integer or `null`.";
    Const { dst: Dst, literal: Literal }
        0x02 "const" "Loads `7`, `7L`, `7.0f` or `7.0`, which must have the register's type.";
    String { dst: Dst, text: Text }
        0x03 "string" "Loads an interned string.";
    TypeId { dst: Dst, ty: Type }
        0x04 "typeid" "Loads the `int` that stands for a type in this run.";
    TypeOf { dst: Dst, object: Src }
        0x05 "typeof" "Loads the type id of an object.";

    Binary [op: BinaryOp] { dst: Dst, left: Value, right: Value }
        0x10 "add" [op: BinaryOp::Add] "Adds, in the type of `dst`. Integers wrap."
        0x11 "sub" [op: BinaryOp::Sub] "Subtracts."
        0x12 "mul" [op: BinaryOp::Mul] "Multiplies."
        0x13 "div" [op: BinaryOp::Div] "Divides. Integers round toward zero and throw on a zero divisor."
        0x14 "rem" [op: BinaryOp::Rem] "The remainder, with the sign of `left`."
        0x15 "and" [op: BinaryOp::And] "Bitwise and."
        0x16 "or" [op: BinaryOp::Or] "Bitwise or."
        0x17 "xor" [op: BinaryOp::Xor] "Bitwise exclusive or."
        0x18 "shl" [op: BinaryOp::Shl] "Shifts left by an `int`, taken modulo the width."
        0x19 "shr" [op: BinaryOp::Shr] "Shifts right, keeping the sign."
        0x1a "ushr" [op: BinaryOp::Ushr] "Shifts right, filling with zeros.";
    Negate { dst: Dst, source: Src }
        0x1b "neg" "Negates.";
    Convert { dst: Dst, source: Src }
        0x1c "convert" "Converts between `int`, `long`, `float` and `double` as a Java cast does.";
    Narrow { dst: Dst, source: Src, ty: Type }
        0x1d "narrow" "Cuts an `int` to a `byte`, `char` or `short`.";
    Bitcast { dst: Dst, source: Src }
        0x1e "bitcast" "Keeps the bits between `int` and `float`, or `long` and `double`.";
    Compare [nan: NanOrder] { dst: Dst, left: Src, right: Value }
        0x1f "cmp" [nan: NanOrder::Less] "Gives -1, 0 or 1; -1 if either side is NaN."
        0x20 "cmpg" [nan: NanOrder::Greater] "As `cmp`, but 1 if either side is NaN.";

    Jump { target: Label }
        0x30 "jump" "Goes to a label.";
    If [condition: Condition] { left: Src, right: Value, target: Label }
        0x31 "if.eq" [condition: Condition::Eq] "Jumps if equal. References compare by identity."
        0x32 "if.ne" [condition: Condition::Ne] "Jumps if not equal. The only test that NaN passes."
        0x33 "if.lt" [condition: Condition::Lt] "Jumps if less."
        0x34 "if.le" [condition: Condition::Le] "Jumps if less or equal."
        0x35 "if.gt" [condition: Condition::Gt] "Jumps if greater."
        0x36 "if.ge" [condition: Condition::Ge] "Jumps if greater or equal.";
    Switch { key: Src, cases: Cases }
        0x37 "switch" "Jumps to the case for an `int`, or goes on if there is none.";
    Call [dispatch: Dispatch] { dst: MaybeDst, method: Method, arguments: Arguments }
        0x38 "call" [dispatch: Dispatch::Exact] "Calls exactly this method. A receiver comes first and may not be null."
        0x39 "call.virtual" [dispatch: Dispatch::Virtual] "Calls the receiver's override of a class or interface method.";
    Native { dst: MaybeDst, builtin: Builtin, arguments: Arguments }
        0x3a "native" "Calls a built-in.";
    Return {}
        0x3b "ret" "Returns from a method without a result.";
    ReturnValue { value: Value }
        0x3c "return" "Returns a result.";
    Throw { exception: Src }
        0x3d "throw" "Throws, recording the stack trace if the exception has none.";

    New { dst: Dst, class: Class }
        0x40 "new" "Allocates an object with all fields zero, after initialising its class.";
    Get { dst: Dst, object: Src, field: Field }
        0x41 "get" "Reads a field.";
    Put { object: Src, field: Field, value: Value }
        0x42 "put" "Writes a field.";
    GetStatic { dst: Dst, field: Field }
        0x43 "getstatic" "Reads a static field, after initialising its class.";
    PutStatic { field: Field, value: Value }
        0x44 "putstatic" "Writes a static field, after initialising its class.";
    Init { class: Class }
        0x45 "init" "Initialises a class, superclass first. Calling a static method does so too.";
    InstanceOf { dst: Dst, object: Src, ty: Type }
        0x46 "instanceof" "Gives 1 if the object has this type; 0 if not, or if it is null.";
    Cast { dst: Dst, object: Src, ty: Type }
        0x47 "cast" "Copies a reference, and throws unless it is null or has this type.";
    NullCheck { object: Src }
        0x48 "nullcheck" "Throws if the reference is null.";

    NewArray { dst: Dst, element: Type, length: Value }
        0x50 "newarray" "Allocates an array of zeros.";
    Length { dst: Dst, array: Src }
        0x51 "length" "Reads an array's length.";
    Load { dst: Dst, array: Src, index: Value }
        0x52 "aload" "Reads an element.";
    Store { array: Src, index: Value, value: Value }
        0x53 "astore" "Writes an element. A reference is checked against the array's own type.";

    Lock { object: Src }
        0x60 "lock" "Enters the object's monitor, which is re-entrant.";
    Unlock { object: Src }
        0x61 "unlock" "Leaves it, and throws if this thread does not hold it.";
    Cas { dst: Dst, object: Src, field: Field, expected: Value, value: Value }
        0x62 "cas" "Atomically writes a field if it holds the bits of `expected`; gives what it held.";
    CasStatic { dst: Dst, field: Field, expected: Value, value: Value }
        0x63 "casstatic" "The same for a static field.";
    CasElement { dst: Dst, array: Src, index: Value, expected: Value, value: Value }
        0x64 "acas" "The same for an element.";
    Fence [kind: FenceKind] {}
        0x65 "fence.acquire" [kind: FenceKind::Acquire] "Earlier reads come before all later accesses."
        0x66 "fence.release" [kind: FenceKind::Release] "All earlier accesses come before later writes."
        0x67 "fence" [kind: FenceKind::Full] "All earlier accesses come before all later ones.";
}

impl Instruction {
    /// The register that this instruction writes. One that throws writes nothing.
    pub fn written(&self) -> Option<Reg> {
        let mut written = None;
        self.for_each_operand(|operand| match operand {
            Operand::Dst(&dst) => written = Some(dst),
            Operand::MaybeDst(&dst) => written = dst,
            _ => {}
        });
        written
    }

    pub fn for_each_read(&self, mut visit: impl FnMut(Reg)) {
        self.for_each_operand(
            #[inline(always)]
            |operand| {
                let values = match operand {
                    Operand::Src(&register) => &[Value::Reg(register)],
                    Operand::Value(value) => std::slice::from_ref(value),
                    Operand::Arguments(values) => values,
                    _ => return,
                };
                for value in values {
                    if let Value::Reg(register) = value {
                        visit(*register);
                    }
                }
            },
        );
    }

    pub fn for_each_target(&self, mut visit: impl FnMut(Label)) {
        match self {
            Instruction::Jump { target } | Instruction::If { target, .. } => visit(*target),
            Instruction::Switch { cases, .. } => cases.iter().for_each(|&(_, target)| visit(target)),
            _ => {}
        }
    }

    pub fn for_each_target_mut(&mut self, mut visit: impl FnMut(&mut Label)) {
        match self {
            Instruction::Jump { target } | Instruction::If { target, .. } => visit(target),
            Instruction::Switch { cases, .. } => cases.iter_mut().for_each(|(_, target)| visit(target)),
            _ => {}
        }
    }

    /// Its size in ordinary instructions, which is 1 unless it has a long list or text.
    pub fn weight(&self) -> usize {
        1 + match self {
            Instruction::Switch { cases, .. } => cases.len() / 4,
            Instruction::Call { arguments, .. } => arguments.len() / 8,
            Instruction::String { text, .. } => text.len() / 128,
            _ => 0,
        }
    }

    /// Whether it may throw, be that only for want of memory or because an initialiser fails.
    pub fn can_throw(&self) -> bool {
        use Instruction as I;
        match self {
            I::Binary { op: BinaryOp::Div | BinaryOp::Rem, right, .. } => !matches!(right, Value::Int(1..)),
            I::Move { .. } | I::Const { .. } | I::TypeId { .. } | I::InstanceOf { .. } | I::Fence { .. } => {
                false
            }
            I::Binary { .. } | I::Negate { .. } | I::Compare { .. } => false,
            I::Convert { .. } | I::Narrow { .. } | I::Bitcast { .. } => false,
            I::Jump { .. } | I::If { .. } | I::Switch { .. } | I::Return {} | I::ReturnValue { .. } => false,
            _ => true,
        }
    }

    /// Whether control can go on to the next instruction.
    pub fn falls_through(&self) -> bool {
        use Instruction::{Jump, Return, ReturnValue, Throw};
        !matches!(self, Jump { .. } | Return {} | ReturnValue { .. } | Throw { .. })
    }
}
