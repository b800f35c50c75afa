//! What is on the operand stack and in the local variables, and how it gets into registers.

use anyhow::{Context, anyhow};
use bytecode::{BinaryOp, ClassId, FieldId, Instruction, Kind, Literal, Reg, Type, Value};

use super::Lowerer;
use crate::glue::Target;
use crate::table::{ClassTable, Outcome};

/// What a value is known to be at link time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Known<'a> {
    Number(Literal),
    String(&'a [u16]),
    Class(Type),
    /// A `MethodHandles.Lookup`.
    Lookup(ClassId),
    /// A `java.lang.reflect.Field`.
    Field(FieldId),
    /// What `Unsafe` gave as a field's offset.
    Offset(FieldId),
    /// A `VarHandle`.
    Handle(Target<'a>),
}

/// Which operation put a value on the stack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pusher {
    Current,
    At(usize),
    /// It depends on the path.
    Several,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Operand<'a> {
    pub(super) value: Value,
    /// `None` for null.
    pub(super) ty: Option<Type>,
    pub(super) known: Option<Known<'a>>,
    pub(super) pusher: Pusher,
}

/// Where a value came from makes no difference to the code.
impl PartialEq for Operand<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.value, self.ty, self.known) == (other.value, other.ty, other.known)
    }
}

impl<'a> Operand<'a> {
    pub(super) const NULL: Operand<'static> =
        Operand { value: Value::Null, ty: None, known: None, pusher: Pusher::Current };

    pub(super) fn register(register: Reg, ty: Type) -> Operand<'a> {
        let ty = if ty.kind() == Kind::Int { Type::INT } else { ty };
        Operand { value: register.into(), ty: Some(ty), ..Operand::NULL }
    }

    pub(super) fn kind(&self) -> Kind {
        self.ty.map_or(Kind::Reference, Type::kind)
    }

    pub(super) fn integer(&self) -> Option<i64> {
        match self.known? {
            Known::Number(Literal::Int(value)) => Some(value.into()),
            Known::Number(Literal::Long(value)) => Some(value),
            _ => None,
        }
    }
}

/// The `int` that converts to exactly this number, so that it needs no register.
fn immediate(literal: Literal) -> Option<i32> {
    let (value, is_exact): (i32, &dyn Fn(i32) -> bool) = match literal {
        Literal::Int(value) => return Some(value),
        Literal::Long(value) => return value.try_into().ok(),
        Literal::Float(bits) => (f32::from_bits(bits) as i32, &move |value| (value as f32).to_bits() == bits),
        Literal::Double(bits) => {
            (f64::from_bits(bits) as i32, &move |value| f64::from(value).to_bits() == bits)
        }
    };
    is_exact(value).then_some(value)
}

/// A web, or a stack position where paths meet. What is written to it carries over between passes.
pub(super) struct Variable<'a> {
    /// Unset for one that is written in several places, where assuming a constant would only cost passes.
    may_be_known: bool,
    /// All that has been written, joined.
    contents: Option<(Option<Type>, Option<Known<'a>>)>,
    is_read: bool,
    pub(super) register: Option<Reg>,
}

impl<'a> Variable<'a> {
    pub(super) fn new(may_be_known: bool) -> Variable<'a> {
        Variable { may_be_known, contents: None, is_read: false, register: None }
    }

    pub(super) fn start_pass(&mut self) {
        (self.is_read, self.register) = (false, None);
    }

    pub(super) fn record_type(&self, types: &mut [Type]) {
        if let (Some(register), Some((Some(ty), _))) = (self.register, self.contents) {
            types[register.index()] = ty;
        }
    }
}

impl<'a> Lowerer<'_, 'a> {
    pub(super) fn temporary(&mut self, ty: Type) -> Outcome<Reg> {
        let register = u16::try_from(self.pass.types.len()).context("the method is too large to lower")?;
        self.pass.types.push(ty);
        Ok(Reg(register))
    }

    pub(super) fn push(&mut self, operand: Operand<'a>) {
        self.pass.stack.push(operand);
    }

    /// Emits an instruction and pushes its result.
    pub(super) fn produce(&mut self, ty: Type, instruction: impl FnOnce(Reg) -> Instruction) -> Outcome {
        let dst = self.temporary(ty)?;
        self.emit(instruction(dst));
        self.push(Operand::register(dst, ty));
        Ok(())
    }

    /// Says what the result just pushed is. The instruction that made it is dropped if nothing uses it.
    pub(super) fn describe_result(&mut self, known: Option<Known<'a>>) {
        let Some(top) = self.pass.stack.last_mut() else { return };
        top.known = known;
        if let Value::Reg(register) = top.value {
            self.pass.removable.grow_and_insert(register.index());
        }
    }

    pub(super) fn push_number(&mut self, literal: Literal) -> Outcome {
        let ty = match literal {
            Literal::Int(_) => Type::INT,
            Literal::Long(_) => Type::LONG,
            Literal::Float(_) => Type::FLOAT,
            Literal::Double(_) => Type::DOUBLE,
        };
        match immediate(literal) {
            Some(value) => self.push(Operand { value: Value::Int(value), ty: Some(ty), ..Operand::NULL }),
            None => self.produce(ty, |dst| Instruction::Const { dst, literal })?,
        }
        self.describe_result(Some(Known::Number(literal)));
        Ok(())
    }

    pub(super) fn pop(&mut self) -> Outcome<Operand<'a>> {
        Ok(self.pass.stack.pop().context("the operand stack is empty")?)
    }

    /// The top `count` operands, deepest first.
    pub(super) fn peek(&self, count: usize) -> Outcome<&[Operand<'a>]> {
        let start = self.pass.stack.len().checked_sub(count).context("the operand stack is too shallow")?;
        Ok(&self.pass.stack[start..])
    }

    pub(super) fn pop_many(&mut self, count: usize) -> Outcome<Vec<Operand<'a>>> {
        let operands = self.peek(count)?.to_vec();
        self.pass.stack.truncate(self.pass.stack.len() - count);
        Ok(operands)
    }

    pub(super) fn pop_words(&mut self, words: u8) -> Outcome<Vec<Operand<'a>>> {
        let mut operands = Vec::new();
        let mut popped = 0;
        while popped < words {
            operands.insert(0, self.pop()?);
            popped += if matches!(operands[0].kind(), Kind::Long | Kind::Double) { 2 } else { 1 };
        }
        Ok(operands)
    }

    pub(super) fn duplicate(&mut self, words: u8, under: u8) -> Outcome {
        let (top, below) = (self.pop_words(words)?, self.pop_words(under)?);
        self.pass.stack.extend(top.iter().chain(&below).chain(&top));
        Ok(())
    }

    pub(super) fn swap(&mut self) -> Outcome {
        let (top, below) = (self.pop()?, self.pop()?);
        self.pass.stack.extend([top, below]);
        Ok(())
    }

    /// An operand as a value that the verifier accepts for `needed`.
    pub(super) fn value_as(&mut self, operand: Operand<'a>, needed: Type) -> Outcome<Value> {
        if operand.kind() != needed.kind() {
            return Err(anyhow!("an operand has kind {:?}, not {:?}", operand.kind(), needed.kind()).into());
        }
        match (operand.value, operand.ty) {
            (Value::Reg(object), Some(ty)) if !self.table.is_assignable(ty, needed) => {
                let dst = self.temporary(needed)?;
                self.emit(Instruction::Cast { dst, object, ty: needed });
                Ok(dst.into())
            }
            (value, _) => Ok(value),
        }
    }

    pub(super) fn register_as(&mut self, operand: Operand<'a>, needed: Type) -> Outcome<Reg> {
        match self.value_as(operand, needed)? {
            Value::Reg(register) => Ok(register),
            value => {
                let dst = self.temporary(needed)?;
                self.emit(Instruction::Move { dst, value });
                Ok(dst)
            }
        }
    }

    pub(super) fn in_register(&mut self, operand: Operand<'a>) -> Outcome<Reg> {
        self.register_as(operand, operand.ty.unwrap_or(Type::class(ClassTable::OBJECT)))
    }

    pub(super) fn pop_value(&mut self, needed: Type) -> Outcome<Value> {
        self.pop().and_then(|operand| self.value_as(operand, needed))
    }

    pub(super) fn pop_register(&mut self, needed: Type) -> Outcome<Reg> {
        self.pop().and_then(|operand| self.register_as(operand, needed))
    }

    pub(super) fn pop_object(&mut self) -> Outcome<Reg> {
        self.pop_register(Type::class(ClassTable::OBJECT))
    }

    pub(super) fn register_of(&mut self, variable: usize) -> Outcome<Reg> {
        let register = match self.variables[variable].register {
            Some(register) => register,
            None => self.temporary(Type::class(ClassTable::OBJECT))?,
        };
        Ok(*self.variables[variable].register.insert(register))
    }

    pub(super) fn type_of(&self, register: Reg) -> Option<Type> {
        match self.variables.iter().find(|variable| variable.register == Some(register)) {
            Some(variable) => variable.contents?.0,
            None => Some(self.pass.types[register.index()]),
        }
    }

    pub(super) fn read(&mut self, variable: usize) -> Outcome<Operand<'a>> {
        let (ty, known) =
            self.variables[variable].contents.context("a variable is read before it is written")?;
        self.variables[variable].is_read = true;
        let constant = match known {
            Some(Known::Number(literal)) => immediate(literal).map(Value::Int),
            _ => ty.is_none().then_some(Value::Null),
        };
        let value = constant.map_or_else(|| self.register_of(variable).map(Value::Reg), Ok)?;
        Ok(Operand { value, ty, known, pusher: Pusher::Current })
    }

    /// Makes a variable wide enough for an operand.
    pub(super) fn widen(&mut self, variable: usize, operand: Operand<'a>) -> Outcome {
        let variable = &mut self.variables[variable];
        let known = operand.known.filter(|_| variable.may_be_known);
        let (earlier_type, earlier_known) = variable.contents.unwrap_or((operand.ty, known));
        if earlier_type.map_or(Kind::Reference, Type::kind) != operand.kind() {
            return Err(anyhow!("a variable holds values of two kinds").into());
        }
        let ty = earlier_type.into_iter().chain(operand.ty).reduce(|one, other| self.table.join(one, other));
        let contents = Some((ty, known.filter(|_| known == earlier_known)));
        self.pass.is_stale |= variable.is_read && variable.contents != contents;
        variable.contents = contents;
        Ok(())
    }

    pub(super) fn assign(&mut self, variable: usize, operand: Operand<'a>) -> Outcome {
        self.widen(variable, operand)?;
        let dst = self.register_of(variable)?;
        if operand.value != dst.into() {
            self.emit(Instruction::Move { dst, value: operand.value });
        }
        Ok(())
    }

    /// The stack refers to a variable's register in place, so it needs a copy before that is overwritten.
    pub(super) fn detach(&mut self, variable: usize) -> Outcome {
        let value = Value::Reg(self.register_of(variable)?);
        let Some(ty) =
            self.pass.stack.iter().find(|operand| operand.value == value).and_then(|operand| operand.ty)
        else {
            return Ok(());
        };
        let dst = self.temporary(ty)?;
        self.emit(Instruction::Move { dst, value });
        let copies = self.pass.stack.iter_mut().filter(|operand| operand.value == value);
        copies.for_each(|operand| operand.value = dst.into());
        Ok(())
    }

    pub(super) fn load_local(&mut self) -> Outcome {
        self.read(self.flow.web_of[self.pass.op]).map(|operand| self.push(operand))
    }

    pub(super) fn store_local(&mut self) -> Outcome {
        let (web, operand) = (self.flow.web_of[self.pass.op], self.pop()?);
        self.detach(web)?;
        self.assign(web, operand)?;
        // After `dup`, the copies go on as the variable, so that the result can be written straight to it.
        if matches!(operand.value, Value::Reg(_)) && self.pass.stack.last() == Some(&operand) {
            let stored = self.read(web)?;
            if stored.ty == operand.ty {
                self.pop()?;
                self.push(Operand { known: operand.known, pusher: operand.pusher, ..stored });
            }
        }
        Ok(())
    }

    pub(super) fn increment_local(&mut self, amount: i32) -> Outcome {
        let web = self.flow.web_of[self.pass.op];
        self.detach(web)?;
        let dst = self.read(web).and_then(|operand| self.register_as(operand, Type::INT))?;
        self.emit(Instruction::Binary {
            op: BinaryOp::Add,
            dst,
            left: dst.into(),
            right: Value::Int(amount),
        });
        Ok(())
    }
}
