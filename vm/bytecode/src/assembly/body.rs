//! Assembles one method: its variables, labels, instructions and handlers.

use crate::{
    Builtin, ClassId, Code, Handler, Instruction, Label, MethodId, MethodKind, Opcode, OperandMut, Reg, Type,
    Value, limits,
};
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::cursor::Parse;
use super::names::Names;
use super::quoting::{RECEIVER, is_plain};
use crate::suggest::hint;

/// `name: type`.
pub(super) struct Variable<'s> {
    at: Cursor<'s>,
    name: &'s str,
    pub ty: Type,
}

impl<'s> Variable<'s> {
    pub(super) fn parse(names: &mut Names, line: &mut Cursor<'s>) -> Parse<'s, Variable<'s>> {
        let at = *line;
        let name = line.word_before(':').filter(|name| is_plain(name) && !name.eq_ignore_ascii_case("null"));
        Ok(Variable {
            at,
            name: name.ok_or_else(|| at.expected("a name and its type, such as `count: int`"))?,
            ty: names.ty(line)?,
        })
    }
}

/// Where a method's parts are in the source, for the verifier's errors.
#[derive(Default)]
pub(super) struct Places<'s> {
    pub instructions: Vec<Cursor<'s>>,
    pub handlers: Vec<Cursor<'s>>,
    registers: Vec<&'s str>,
}

impl Places<'_> {
    /// Rewrites the verifier's `register r3` to the name that it has here.
    pub(super) fn with_names(&self, problem: &str) -> String {
        let numbered = problem.strip_prefix("register r").and_then(|rest| rest.split_once(' '));
        let named = numbered
            .and_then(|(number, rest)| Some((self.registers.get(number.parse::<usize>().ok()?)?, rest)));
        named.map_or_else(|| problem.to_owned(), |(name, rest)| format!("`{name}` {rest}"))
    }
}

struct Body<'n, 's> {
    names: &'n mut Names,
    class: ClassId,
    registers: FxHashMap<&'s str, Reg>,
    labels: FxHashMap<&'s str, Label>,
    code: Code,
    places: Places<'s>,
}

pub(super) fn assemble<'s>(
    names: &mut Names,
    id: MethodId,
    parameters: Vec<Variable<'s>>,
    lines: &[Cursor<'s>],
) -> Parse<'s, (Code, Places<'s>)> {
    let has_receiver = names.module.method(id).kind != MethodKind::Static;
    let (registers, labels, code, places) = Default::default();
    let mut body = Body { names, class: id.class, registers, labels, code, places };
    let receiver =
        has_receiver.then(|| Variable { at: Cursor::default(), name: RECEIVER, ty: Type::class(id.class) });
    receiver.iter().chain(&parameters).try_for_each(|variable| body.declare(variable))?;
    body.scan(lines)?;
    for mut line in body.places.instructions.clone() {
        let instruction = body.instruction(&mut line)?;
        body.code.instructions.push(instruction);
        line.end()?;
    }
    for mut line in body.places.handlers.clone() {
        let handler = body.handler(&mut line)?;
        body.code.handlers.push(handler);
        line.end()?;
    }
    Ok((body.code, body.places))
}

impl<'s> Body<'_, 's> {
    /// Takes in variables, labels and line numbers, and sets instructions and handlers aside.
    fn scan(&mut self, lines: &[Cursor<'s>]) -> Parse<'s, ()> {
        let mut stated_line = None;
        for mut line in lines.iter().copied() {
            let at = line;
            if let Some(label) = line.word_before(':')
                && self.labels.insert(label, Label(self.code.lines.len() as u32)).is_some()
            {
                return Err(at.error(format!("the label `{label}` is defined twice")));
            }
            if line.eat_keyword("var") {
                for variable in line.list(|line| Variable::parse(self.names, line))? {
                    self.declare(&variable)?;
                    self.code.locals.push(variable.ty);
                }
                line.end()?;
            } else if line.eat_keyword(".line") {
                stated_line = Some(line.integer("a line number")?);
                line.end()?;
            } else if line.eat_keyword("catch") {
                self.places.handlers.push(line);
            } else if !line.is_at_end() {
                self.places.instructions.push(line);
                self.code.lines.push(stated_line.unwrap_or(line.line));
            }
        }
        Ok(())
    }

    fn declare(&mut self, &Variable { at, name, .. }: &Variable<'s>) -> Parse<'s, ()> {
        if self.registers.len() == limits::REGISTERS {
            return Err(at.error(format!("the limit is {} registers", limits::REGISTERS)));
        }
        self.places.registers.push(name);
        let earlier = self.registers.insert(name, Reg(self.registers.len() as u16));
        earlier.map_or(Ok(()), |_| Err(at.error(format!("`{name}` is declared twice"))))
    }

    fn instruction(&mut self, line: &mut Cursor<'s>) -> Parse<'s, Instruction> {
        let (at, mnemonic) = (*line, line.word());
        let opcode = Opcode::ALL.iter().find(|opcode| opcode.mnemonic.eq_ignore_ascii_case(mnemonic));
        let mut instruction =
            opcode.and_then(|opcode| Instruction::blank(opcode.number)).ok_or_else(|| {
                let known = Opcode::ALL.iter().map(|opcode| opcode.mnemonic).chain(["var", "catch", "end"]);
                match mnemonic {
                    "" => at.expected("an instruction"),
                    _ => at.error(format!("there is no instruction `{mnemonic}`{}", hint(mnemonic, known))),
                }
            })?;
        let blank = instruction.clone();
        let mut needs_comma = false;
        for operand in instruction.operands_mut() {
            let is_set_off = !matches!(operand, OperandMut::Arguments(_) | OperandMut::Cases(_));
            if needs_comma && is_set_off && !line.eat(',') {
                return Err(line.expected(&format!("`,` as in `{}`", super::print::form(&blank))));
            }
            needs_comma = !matches!(operand, OperandMut::MaybeDst(_));
            self.operand(line, operand)?;
        }
        Ok(instruction)
    }

    fn operand(&mut self, line: &mut Cursor<'s>, operand: OperandMut) -> Parse<'s, ()> {
        match operand {
            OperandMut::Dst(register) | OperandMut::Src(register) => *register = self.register(line)?,
            OperandMut::MaybeDst(register) => {
                let mut name = *line;
                *register = line.word_before(',').map(|_| self.register(&mut name)).transpose()?;
            }
            OperandMut::Value(value) => *value = self.value(line)?,
            OperandMut::Arguments(values) => *values = line.bracketed(|line| self.value(line))?.into(),
            OperandMut::Literal(literal) => *literal = line.literal()?,
            OperandMut::Text(units) => *units = line.string()?.into(),
            OperandMut::Label(label) => *label = self.label(line)?,
            OperandMut::Cases(cases) => *cases = self.cases(line)?.into(),
            OperandMut::Type(ty) => *ty = self.names.ty(line)?,
            OperandMut::Class(class) => *class = self.names.class(line)?,
            OperandMut::Field(field) => *field = self.names.field(line, self.class)?,
            OperandMut::Method(method) => *method = self.names.method(line, Some(self.class))?,
            OperandMut::Builtin(builtin) => {
                let name = line.name("a built-in")?;
                *builtin = Builtin::from_name(&name.text).ok_or_else(|| {
                    let known = Builtin::ALL.iter().map(|builtin| builtin.name());
                    name.at.error(format!("there is no built-in `{}`{}", name.text, hint(&name.text, known)))
                })?;
            }
        }
        Ok(())
    }

    fn register(&self, line: &mut Cursor<'s>) -> Parse<'s, Reg> {
        look_up(&self.registers, line, "variable")
    }

    fn label(&self, line: &mut Cursor<'s>) -> Parse<'s, Label> {
        look_up(&self.labels, line, "label")
    }

    fn value(&self, line: &mut Cursor<'s>) -> Parse<'s, Value> {
        if line.is_at_number() {
            line.integer("an int; other numbers are loaded with `const`").map(Value::Int)
        } else if line.eat_keyword("null") {
            Ok(Value::Null)
        } else {
            self.register(line).map(Value::Reg)
        }
    }

    fn cases(&self, line: &mut Cursor<'s>) -> Parse<'s, Vec<(i32, Label)>> {
        let mut cases = std::collections::BTreeMap::new();
        while line.eat(',') {
            let (at, key) = (*line, line.integer("a case, such as `7: label`")?);
            line.expect(':')?;
            if cases.insert(key, self.label(line)?).is_some() {
                return Err(at.error(format!("there are two cases for {key}")));
            }
        }
        Ok(cases.into_iter().collect())
    }

    /// `Class from start to end goto target into variable`.
    fn handler(&mut self, line: &mut Cursor<'s>) -> Parse<'s, Handler> {
        let class = self.names.class(line)?;
        let mut label_after = |keyword| line.keyword(keyword).and_then(|()| self.label(line));
        let (start, end, target) = (label_after("from")?, label_after("to")?, label_after("goto")?);
        line.keyword("into")?;
        Ok(Handler { start, end, target, class, dst: self.register(line)? })
    }
}

fn look_up<'s, T: Copy>(known: &FxHashMap<&str, T>, line: &mut Cursor<'s>, what: &str) -> Parse<'s, T> {
    let (at, name) = (*line, line.word());
    known.get(name).copied().ok_or_else(|| match is_plain(name) {
        true => at.error(format!("this method has no {what} `{name}`{}", hint(name, known.keys().copied()))),
        false => at.expected(&format!("a {what}")),
    })
}
