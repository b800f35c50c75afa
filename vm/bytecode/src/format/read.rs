//! Bytes to module. This checks syntax only; whether the module makes sense is the verifier's job.

use std::borrow::Cow;
use std::fmt::Display;
use std::hash::BuildHasher;

use nmt::Tag;
use rustc_hash::FxBuildHasher;

use super::{CLASS_KINDS, FormatError, HEADER_SIZE, Header, MAGIC, METHOD_KINDS, PLAIN_VERSION, STRENGTHS};
use crate::{
    Base, Body, Builtin, Class, ClassId, Code, Field, FieldId, Handler, Instruction, Label, Literal, Method,
    MethodId, Module, Name, OperandMut, Reg, Signature, Survey, Type, Value,
};

impl Module {
    /// Whether these bytes claim to be a `.bc` file.
    pub fn has_magic(bytes: &[u8]) -> bool {
        bytes.starts_with(&MAGIC)
    }

    pub fn decode(bytes: &[u8]) -> Result<Module, FormatError> {
        Module::read(bytes, &mut Reader::default())
    }

    pub(super) fn read<'b>(bytes: &'b [u8], reader: &mut Reader<'b>) -> Result<Module, FormatError> {
        let Header { version, file_size: expected, checksum } = Header::parse(bytes)?;
        let body = &bytes[HEADER_SIZE..];

        // Reading comes before the length and checksum tests because it can say where the damage is.
        reader.rest = body;
        let module = Tag::CLASS.scope(|| reader.module(version));
        match module {
            _ if bytes.len() < expected => {
                Err(FormatError::Truncated { actual: bytes.len(), expected, place: Some(reader.place()) })
            }
            Err(problem) => Err(FormatError::Damaged {
                offset: bytes.len() - reader.rest.len(),
                place: reader.place(),
                problem,
            }),
            Ok(_) if bytes.len() > expected || crc32fast::hash(body) != checksum => {
                Err(FormatError::Checksum)
            }
            Ok(module) => Ok(module),
        }
    }
}

pub(super) type Read<T> = Result<T, String>;

/// Where a method's code lies in the file.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub start: u32,
    pub size: u32,
    pub hash: u32,
}

impl Piece {
    pub fn hash(bytes: &[u8]) -> u32 {
        FxBuildHasher.hash_one(bytes) as u32
    }
}

#[derive(Default)]
pub(super) struct Reader<'b> {
    pub rest: &'b [u8],
    /// The position in the file at which `rest` ends.
    end: usize,
    pub names: Vec<Name>,
    pub builtins: Cow<'b, [Builtin]>,
    /// If present, each method's code is noted here and not read.
    pub skipped: Option<Vec<Piece>>,
    pub survey: Option<Survey>,
    class: Option<Name>,
    method: Option<Name>,
    instruction: Option<usize>,
}

#[inline(always)]
fn fit<T: TryFrom<N>, N: Copy + Display>(value: N) -> Read<T> {
    #[cold]
    fn misfit(value: impl Display) -> String {
        format!("the number {value} is out of range")
    }
    T::try_from(value).map_err(|_| misfit(value))
}

fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

impl<'b> Reader<'b> {
    pub fn skipping(end: usize) -> Reader<'b> {
        Reader { end, skipped: Some(Vec::new()), ..Reader::default() }
    }

    fn place(&self) -> String {
        match (&self.class, &self.method, self.instruction) {
            (Some(class), Some(method), Some(index)) => format!("{class}.{method}, instruction {index}"),
            (Some(class), Some(method), None) => format!("{class}.{method}"),
            (Some(class), None, _) => format!("class {class}"),
            (None, ..) => "the class list".to_owned(),
        }
    }

    #[inline(always)]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Read<T> {
        match *self.rest {
            [byte @ ..0x80, ref rest @ ..] => {
                self.rest = rest;
                fit(u64::from(byte))
            }
            [low, high @ ..0x80, ref rest @ ..] => {
                self.rest = rest;
                fit(u64::from(low & 0x7f) | u64::from(high) << 7)
            }
            _ => self.long_number().and_then(fit),
        }
    }

    fn long_number(&mut self) -> Read<u64> {
        Ok(leb128::read::unsigned(&mut self.rest).map_err(|_| "a number is cut off or too long")?)
    }

    fn signed<T: TryFrom<i64>>(&mut self) -> Read<T> {
        fit(unzigzag(self.number()?))
    }

    fn optional<T: TryFrom<u64>>(&mut self) -> Read<Option<T>> {
        self.number::<u64>()?.checked_sub(1).map(fit).transpose()
    }

    fn choice<T: Copy>(&mut self, choices: &[T]) -> Read<T> {
        let index: usize = self.number()?;
        choices.get(index).copied().ok_or_else(|| format!("{index} is not a known kind or flag"))
    }

    fn flag(&mut self) -> Read<bool> {
        self.choice(&[false, true])
    }

    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        /// Longer lists grow as their items arrive, so a false count reserves little.
        const TRUSTED_COUNT: usize = 4096;
        let count: usize = self.number()?;
        let mut items = Vec::with_capacity(count.min(TRUSTED_COUNT));
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }

    fn maybe<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<Option<T>> {
        self.flag()?.then(|| read(self)).transpose()
    }

    fn name(&mut self) -> Read<Name> {
        if let Some(known) = self.optional::<usize>()? {
            return self.names.get(known).cloned().ok_or_else(|| format!("name {known} is not defined"));
        }
        let text = self.text()?;
        let name = Tag::SYMBOL.scope(|| Name::from(text));
        self.names.push(name.clone());
        Ok(name)
    }

    fn text(&mut self) -> Read<&'b str> {
        let length = self.number()?;
        let bytes = self.rest.split_off(..length).ok_or("a name is cut off")?;
        Ok(str::from_utf8(bytes).map_err(|_| "a name is not UTF-8")?)
    }

    pub fn builtin(&mut self) -> Read<Builtin> {
        let name = self.text()?;
        Builtin::from_name(name).ok_or_else(|| format!("this VM has no built-in `{name}`; a newer one may"))
    }

    pub fn ty(&mut self) -> Read<Type> {
        let packed: usize = self.number()?;
        let base = Base::from_index(packed >> 1).ok_or("a type's class is out of range")?;
        Ok(Type { base, dimensions: if packed & 1 == 1 { self.number()? } else { 0 } })
    }

    fn class_id(&mut self) -> Read<ClassId> {
        self.number().map(ClassId)
    }

    fn label(&mut self) -> Read<Label> {
        self.number().map(Label)
    }

    fn module(&mut self, version: u16) -> Read<Module> {
        self.builtins = self.list(Reader::builtin)?.into();
        let classes = self.list(Reader::class)?;
        let entry = self.method_id()?;
        self.survey = (version != PLAIN_VERSION).then(|| self.survey()).transpose()?;
        if !self.rest.is_empty() {
            return Err(format!("{} bytes follow the end", self.rest.len()));
        }
        Ok(Module { classes, entry })
    }

    pub fn survey(&mut self) -> Read<Survey> {
        Ok(Survey {
            weight: self.number::<u32>()? as usize,
            deepest_arrays: self
                .list(|reader| Ok((reader.number()?, reader.number()?)))?
                .into_iter()
                .collect(),
            changing_statics: self.list(Reader::field_id)?.into_iter().collect(),
        })
    }

    fn field_id(&mut self) -> Read<FieldId> {
        Ok(FieldId { class: self.class_id()?, index: self.number()? })
    }

    pub fn method_id(&mut self) -> Read<MethodId> {
        Ok(MethodId { class: self.class_id()?, index: self.number()? })
    }

    fn class(&mut self) -> Read<Class> {
        let mut class = self.class_without_methods()?;
        class.methods = self.list(Reader::method)?;
        self.class = None;
        Ok(class)
    }

    pub fn class_without_methods(&mut self) -> Read<Class> {
        let name = self.name()?;
        self.class = Some(name.clone());
        Ok(Class {
            name,
            kind: self.choice(&CLASS_KINDS)?,
            superclass: self.optional()?.map(ClassId),
            interfaces: self.list(Reader::class_id)?,
            source: self.name()?,
            library: self.flag()?,
            attributes: self.number()?,
            fields: self.list(Reader::field)?,
            methods: Vec::new(),
        })
    }

    fn field(&mut self) -> Read<Field> {
        Ok(Field {
            name: self.name()?,
            ty: self.ty()?,
            is_static: self.flag()?,
            volatile: self.flag()?,
            strength: self.choice(&STRENGTHS)?,
        })
    }

    pub fn method(&mut self) -> Read<Method> {
        let name = self.name()?;
        self.method = Some(name.clone());
        let method = Method {
            name,
            kind: self.choice(&METHOD_KINDS)?,
            hidden: self.flag()?,
            signature: Signature { parameters: self.list(Reader::ty)?, result: self.maybe(Reader::ty)? },
            code: self.sized_code()?,
        };
        self.method = None;
        Ok(method)
    }

    fn sized_code(&mut self) -> Read<Option<Body>> {
        let size: Option<usize> = self.maybe(Reader::number)?;
        if let Some(skipped) = &mut self.skipped {
            let start = fit(self.end - self.rest.len())?;
            let code = self.rest.split_off(..size.unwrap_or(0)).ok_or("the code is cut off")?;
            skipped.push(Piece { start, size: fit(code.len())?, hash: Piece::hash(code) });
            return Ok(size.map(|_| Body::default()));
        }
        let Some(size) = size else { return Ok(None) };
        let available = self.rest.len();
        let code = self.code()?;
        let is_exact = available - self.rest.len() == size;
        is_exact
            .then_some(Some(code.into()))
            .ok_or_else(|| format!("the code is not {size} bytes long, as it claims"))
    }

    pub fn code(&mut self) -> Read<Code> {
        let locals = self.list(Reader::ty)?;
        let mut lines: Vec<u32> = Vec::with_capacity((self.rest.len() / 4).min(256));
        let instructions = self.list(|reader| {
            reader.instruction = Some(lines.len());
            let byte = *reader.rest.split_off_first().ok_or("an instruction is cut off")?;
            let step = if byte & 0x80 == 0 { 0 } else { reader.signed()? };
            lines.push(fit(i64::from(lines.last().copied().unwrap_or(0)).saturating_add(step))?);
            reader.instruction(byte & 0x7f)
        })?;
        self.instruction = None;
        let handlers = self.list(|reader| {
            Ok(Handler {
                start: reader.label()?,
                end: reader.label()?,
                target: reader.label()?,
                class: reader.class_id()?,
                dst: Reg(reader.number()?),
            })
        })?;
        Ok(Code { locals, instructions, lines, handlers })
    }

    fn instruction(&mut self, opcode: u8) -> Read<Instruction> {
        let mut instruction =
            Instruction::blank(opcode).ok_or_else(|| format!("unknown opcode {opcode:#04x}"))?;
        instruction.operands_mut().into_iter().try_for_each(|operand| self.operand(operand))?;
        Ok(instruction)
    }

    fn value(&mut self) -> Read<Value> {
        Ok(match self.number::<u64>()? {
            0 => Value::Null,
            packed if packed & 1 == 0 => Value::Reg(Reg(fit((packed >> 1) - 1)?)),
            packed => Value::Int(fit(unzigzag(packed >> 1))?),
        })
    }

    fn literal(&mut self) -> Read<Literal> {
        Ok(match self.number::<u8>()? {
            0 => Literal::Int(self.signed()?),
            1 => Literal::Long(self.signed()?),
            2 => Literal::Float(self.number::<u32>()?.reverse_bits()),
            3 => Literal::Double(self.number::<u64>()?.reverse_bits()),
            tag => return Err(format!("{tag} is not a kind of literal")),
        })
    }

    fn operand(&mut self, operand: OperandMut<'_>) -> Read<()> {
        match operand {
            OperandMut::Dst(register) | OperandMut::Src(register) => *register = Reg(self.number()?),
            OperandMut::MaybeDst(register) => *register = self.optional()?.map(Reg),
            OperandMut::Value(value) => *value = self.value()?,
            OperandMut::Arguments(values) => *values = self.list(Reader::value)?.into(),
            OperandMut::Literal(literal) => *literal = self.literal()?,
            OperandMut::Text(units) => *units = self.list(Reader::number)?.into(),
            OperandMut::Label(label) => *label = self.label()?,
            OperandMut::Cases(cases) => {
                *cases = self.list(|reader| Ok((reader.signed()?, reader.label()?)))?.into()
            }
            OperandMut::Type(ty) => *ty = self.ty()?,
            OperandMut::Class(class) => *class = self.class_id()?,
            OperandMut::Field(field) => *field = self.field_id()?,
            OperandMut::Method(method) => *method = self.method_id()?,
            OperandMut::Builtin(builtin) => {
                let index: usize = self.number()?;
                *builtin =
                    *self.builtins.get(index).ok_or_else(|| format!("built-in {index} is not defined"))?;
            }
        }
        Ok(())
    }
}
