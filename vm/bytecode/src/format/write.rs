//! Module to bytes.

use rustc_hash::FxHashMap;

use super::{CLASS_KINDS, FORMAT_VERSION, MAGIC, METHOD_KINDS, PLAIN_VERSION, STRENGTHS, SURVEYED_SIZE};
use crate::{Builtin, Class, Code, Literal, Method, Module, Operand, Survey, Type, Value};

impl Module {
    pub fn encode(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        writer.list(&self.classes, Writer::class);
        writer.member(self.entry.class.0, self.entry.index);
        let version = if writer.bytes.len() < SURVEYED_SIZE { PLAIN_VERSION } else { FORMAT_VERSION };
        if version != PLAIN_VERSION {
            writer.survey(self);
        }
        let classes = std::mem::take(&mut writer.bytes);
        writer.number(writer.builtins.len() as u64);
        std::mem::take(&mut writer.builtins).into_iter().for_each(|builtin| writer.text(builtin.name()));
        let body = [writer.bytes, classes].concat();
        let length = body.len() as u32;
        let checksum = crc32fast::hash(&body);
        [&MAGIC[..], &version.to_le_bytes(), &length.to_le_bytes(), &checksum.to_le_bytes(), &body].concat()
    }
}

#[derive(Default)]
struct Writer<'m> {
    bytes: Vec<u8>,
    names: FxHashMap<&'m str, u64>,
    /// In order of first use.
    builtins: Vec<Builtin>,
}

fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

impl<'m> Writer<'m> {
    fn number(&mut self, value: impl Into<u64>) {
        leb128::write::unsigned(&mut self.bytes, value.into()).expect("a Vec accepts every write");
    }

    fn optional(&mut self, value: Option<impl Into<u64>>) {
        self.number(value.map_or(0, |value| value.into() + 1));
    }

    fn choice<T: PartialEq>(&mut self, choices: &[T], value: T) {
        self.number(choices.iter().take_while(|&choice| *choice != value).count() as u64);
    }

    fn list<T>(&mut self, items: &'m [T], mut write: impl FnMut(&mut Self, &'m T)) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }

    fn member(&mut self, class: u16, index: u16) {
        self.number(class);
        self.number(index);
    }

    /// Spelled out the first time, and from then on referred to by its number.
    fn name(&mut self, name: &'m str) {
        let known = self.names.get(name).copied();
        self.optional(known);
        if known.is_none() {
            self.names.insert(name, self.names.len() as u64);
            self.text(name);
        }
    }

    fn text(&mut self, text: &str) {
        self.number(text.len() as u64);
        self.bytes.extend_from_slice(text.as_bytes());
    }

    fn ty(&mut self, ty: &Type) {
        self.number((ty.base.index() as u64) << 1 | u64::from(ty.dimensions > 0));
        if ty.dimensions > 0 {
            self.number(ty.dimensions);
        }
    }

    fn survey(&mut self, module: &Module) {
        let mut survey = Survey::default();
        module.bodies().for_each(|(id, code)| survey.add(module, id, code));
        self.number(survey.weight as u64);
        self.number(survey.deepest_arrays.len() as u64);
        for (base, depth) in survey.deepest_arrays {
            self.number(base as u64);
            self.number(depth);
        }
        self.number(survey.changing_statics.len() as u64);
        survey.changing_statics.into_iter().for_each(|field| self.member(field.class.0, field.index));
    }

    fn class(&mut self, class: &'m Class) {
        self.name(&class.name);
        self.choice(&CLASS_KINDS, class.kind);
        self.optional(class.superclass.map(|id| id.0));
        self.list(&class.interfaces, |writer, id| writer.number(id.0));
        self.name(&class.source);
        self.number(class.library);
        self.number(class.attributes);
        self.list(&class.fields, |writer, field| {
            writer.name(&field.name);
            writer.ty(&field.ty);
            writer.number(field.is_static);
            writer.number(field.volatile);
            writer.choice(&STRENGTHS, field.strength);
        });
        self.list(&class.methods, Writer::method);
    }

    fn method(&mut self, method: &'m Method) {
        self.name(&method.name);
        self.choice(&METHOD_KINDS, method.kind);
        self.number(method.hidden);
        self.list(&method.signature.parameters, Writer::ty);
        self.list(method.signature.result.as_slice(), Writer::ty);
        self.number(method.code.is_some());
        if let Some(code) = &method.code {
            let before = std::mem::take(&mut self.bytes);
            self.code(code);
            let code = std::mem::replace(&mut self.bytes, before);
            self.number(code.len() as u64);
            self.bytes.extend(code);
        }
    }

    fn code(&mut self, code: &'m Code) {
        self.list(&code.locals, Writer::ty);
        let mut lines = code.lines.iter().map(|&line| i64::from(line));
        let mut previous_line = 0;
        self.list(&code.instructions, |writer, instruction| {
            let line = lines.next().unwrap_or(0);
            let starts_line = line != previous_line;
            writer.bytes.push(instruction.opcode().number | u8::from(starts_line) << 7);
            if starts_line {
                writer.number(zigzag(line - std::mem::replace(&mut previous_line, line)));
            }
            instruction.operands().into_iter().for_each(|operand| writer.operand(operand));
        });
        self.list(&code.handlers, |writer, handler| {
            [handler.start, handler.end, handler.target].into_iter().for_each(|label| writer.number(label.0));
            writer.number(handler.class.0);
            writer.number(handler.dst.0);
        });
    }

    fn value(&mut self, value: &Value) {
        self.number(match *value {
            Value::Null => 0,
            Value::Reg(register) => (u64::from(register.0) + 1) << 1,
            Value::Int(value) => zigzag(value.into()) << 1 | 1,
        });
    }

    fn operand(&mut self, operand: Operand<'m>) {
        match operand {
            Operand::Dst(register) | Operand::Src(register) => self.number(register.0),
            Operand::MaybeDst(register) => self.optional(register.map(|register| register.0)),
            Operand::Value(value) => self.value(value),
            Operand::Arguments(values) => self.list(values, Writer::value),
            Operand::Literal(&literal) => {
                let (tag, payload) = match literal {
                    Literal::Int(value) => (0u8, zigzag(value.into())),
                    Literal::Long(value) => (1, zigzag(value)),
                    // Round values end in zero bits, which then cost nothing.
                    Literal::Float(bits) => (2, bits.reverse_bits().into()),
                    Literal::Double(bits) => (3, bits.reverse_bits()),
                };
                self.number(tag);
                self.number(payload);
            }
            Operand::Text(units) => self.list(units, |writer, &unit| writer.number(unit)),
            Operand::Label(label) => self.number(label.0),
            Operand::Cases(cases) => self.list(cases, |writer, &(key, target)| {
                writer.number(zigzag(key.into()));
                writer.number(target.0);
            }),
            Operand::Type(ty) => self.ty(ty),
            Operand::Class(class) => self.number(class.0),
            Operand::Field(field) => self.member(field.class.0, field.index),
            Operand::Method(method) => self.member(method.class.0, method.index),
            Operand::Builtin(builtin) => {
                if !self.builtins.contains(builtin) {
                    self.builtins.push(*builtin);
                }
                self.number(self.builtins.iter().take_while(|&earlier| earlier != builtin).count() as u64);
            }
        }
    }
}
