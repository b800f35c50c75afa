//! Stack code: the JVM's instructions with their spelling variants merged and their operands named.
//!
//! The linker's own glue is written in it too, which is what the few operations that the JVM lacks are for.

use bytecode::{BinaryOp, Condition, FenceKind, Literal, NanOrder, Type};
use noak::reader::cpool::MethodKind as HandleKind;

/// A reference to a field or a method. Class names have slashes, as in class files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Member<'a> {
    pub class: &'a str,
    pub name: &'a str,
    pub descriptor: &'a str,
}

impl<'a> Member<'a> {
    pub const fn new(class: &'a str, name: &'a str, descriptor: &'a str) -> Member<'a> {
        Member { class, name, descriptor }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Constant<'a> {
    Null,
    Number(Literal),
    String(&'a [u16]),
    /// By descriptor.
    Class(&'a str),
    MethodType(&'a str),
    Handle(HandleKind, Member<'a>),
    Dynamic(&'a Dynamic<'a>),
}

/// An `invokedynamic` call site or a dynamic constant.
#[derive(Debug)]
pub struct Dynamic<'a> {
    /// The class file that holds it and its place in the constant pool, which identify it.
    pub site: (&'a str, u16),
    pub name: &'a str,
    pub descriptor: &'a str,
    pub bootstrap: Member<'a>,
    pub arguments: &'a [Constant<'a>],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invoke {
    Static,
    Special,
    /// Through a class or an interface.
    Virtual,
}

/// A local variable's number. A `long` or a `double` takes two numbers and goes by the first.
pub type Local = u16;

/// Targets are positions in [`Body::ops`]. Types are descriptors unless a variant says "class".
#[derive(Clone, Copy, Debug)]
pub enum Op<'a> {
    Nop,
    Push(Constant<'a>),
    Load(Local),
    Store(Local),
    Increment(Local, i32),
    /// Counts are in words: a `long` or a `double` is two.
    Pop(u8),
    Duplicate {
        words: u8,
        under: u8,
    },
    Swap,

    Binary(BinaryOp),
    Negate,
    Convert(Type),
    Narrow(Type),
    Bitcast,
    Compare(NanOrder),

    If(Condition, usize),
    /// Compares with zero or null.
    IfZero(Condition, usize),
    Jump(usize),
    Switch(&'a [(i32, usize)], usize),
    Subroutine(usize),
    ReturnFromSubroutine(Local),
    Return,
    ReturnValue,
    Throw,
    Invoke(Invoke, Member<'a>),
    InvokeDynamic(&'a Dynamic<'a>),

    /// Of a class.
    New(&'a str),
    /// Of a class.
    Init(&'a str),
    Get(Member<'a>),
    Put(Member<'a>),
    GetStatic(Member<'a>),
    PutStatic(Member<'a>),
    /// Compare and exchange, of an instance's or a static field.
    Exchange(Member<'a>),
    Cast(&'a str),
    InstanceOf(&'a str),
    TypeId(&'a str),

    /// The array's type, and how many lengths are given.
    NewArray(&'a str, u8),
    Length,
    /// With the type of array that the opcode implies.
    LoadElement(&'a str),
    StoreElement(&'a str),
    ExchangeElement(&'a str),

    Lock,
    Unlock,
    Fence(FenceKind),
    /// Stands for something that cannot be linked, and describes it.
    Missing(&'a str),
}

impl<'a> Op<'a> {
    pub fn int(value: i32) -> Op<'a> {
        Op::Push(Constant::Number(Literal::Int(value)))
    }

    pub fn for_each_target(&self, mut visit: impl FnMut(usize)) {
        match *self {
            Op::If(_, target) | Op::IfZero(_, target) | Op::Jump(target) => visit(target),
            Op::Switch(cases, default) => {
                cases.iter().for_each(|&(_, target)| visit(target));
                visit(default);
            }
            _ => {}
        }
    }

    pub fn with_targets(self, arena: &'a bumpalo::Bump, map: impl Fn(usize) -> usize) -> Op<'a> {
        match self {
            Op::If(condition, target) => Op::If(condition, map(target)),
            Op::IfZero(condition, target) => Op::IfZero(condition, map(target)),
            Op::Jump(target) => Op::Jump(map(target)),
            Op::Subroutine(target) => Op::Subroutine(map(target)),
            Op::Switch(cases, default) => {
                let cases = cases.iter().map(|&(key, target)| (key, map(target)));
                Op::Switch(arena.alloc_slice_fill_iter(cases), map(default))
            }
            other => other,
        }
    }

    pub fn falls_through(&self) -> bool {
        use Op::{Jump, Missing, Return, ReturnFromSubroutine, ReturnValue, Switch, Throw};
        !matches!(
            self,
            Jump(_) | Switch(..) | Return | ReturnValue | Throw | Missing(_) | ReturnFromSubroutine(_)
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Catch<'a> {
    pub start: usize,
    pub end: usize,
    pub target: usize,
    pub class: &'a str,
}

/// What the source calls a local variable between two operations.
#[derive(Clone, Copy, Debug)]
pub struct LocalName<'a> {
    pub start: usize,
    pub end: usize,
    pub local: Local,
    pub name: &'a str,
}

#[derive(Clone, Debug, Default)]
pub struct Body<'a> {
    pub ops: Vec<Op<'a>>,
    /// The source line of each operation; 0 if unknown.
    pub lines: Vec<u32>,
    pub catches: Vec<Catch<'a>>,
    /// Empty unless the class was compiled with `-g`.
    pub names: Vec<LocalName<'a>>,
}

impl<'a> Body<'a> {
    pub fn of(ops: impl IntoIterator<Item = Op<'a>>) -> Body<'a> {
        let mut body = Body::default();
        body.extend(ops, 0);
        body
    }

    pub fn extend(&mut self, ops: impl IntoIterator<Item = Op<'a>>, line: u32) {
        self.ops.extend(ops);
        self.lines.resize(self.ops.len(), line);
    }

    /// Adds a copy of another body, whose jumps and handlers move with it.
    pub fn append(&mut self, arena: &'a bumpalo::Bump, other: &Body<'a>) {
        let base = self.ops.len();
        self.ops.extend(other.ops.iter().map(|op| op.with_targets(arena, |target| target + base)));
        self.lines.extend(&other.lines);
        self.names.extend(other.names.iter().map(|it| LocalName {
            start: it.start + base,
            end: it.end + base,
            ..*it
        }));
        self.catches.extend(other.catches.iter().map(|&Catch { start, end, target, class }| Catch {
            start: start + base,
            end: end + base,
            target: target + base,
            class,
        }));
    }

    /// Makes every return a jump to whatever is added next.
    pub fn continue_after_returns(&mut self) {
        let end = self.ops.len();
        for op in self.ops.iter_mut().filter(|op| matches!(op, Op::Return | Op::ReturnValue)) {
            *op = Op::Jump(end);
        }
    }

    /// One more than the highest local that the code uses.
    pub fn local_count(&self) -> usize {
        let locals = self.ops.iter().filter_map(|op| match *op {
            Op::Load(local) | Op::Store(local) | Op::Increment(local, _) => Some(usize::from(local) + 1),
            _ => None,
        });
        locals.max().unwrap_or(0)
    }
}
