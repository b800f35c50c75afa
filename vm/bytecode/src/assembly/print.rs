//! The disassembler. It leaves nothing to the assembler's defaults, so its output gives the same bytes.

use std::collections::BTreeSet;
use std::io::{self, Write};

use crate::{
    Base, ClassId, ClassKind, Code, Field, Instruction, Label, Literal, MethodId, MethodKind, Module,
    Operand, Reg, Strength, Type, Value,
};
use rustc_hash::FxHashMap;

use super::quoting::{RECEIVER, is_plain, quote};

/// The module must have passed [`Module::verify_references`].
pub fn disassemble(module: &Module, out: &mut dyn Write) -> io::Result<()> {
    let mut overloads = FxHashMap::default();
    module.methods().for_each(|(id, method)| *overloads.entry((id.class, &*method.name)).or_default() += 1);
    let printer = Printer { module, overloads };
    writeln!(out, ".entry {}", printer.method(module.entry))?;
    module.class_ids().try_for_each(|class| printer.write_class(class, out))
}

/// An instruction with the names of its operands in their places: `add dst, left, right`.
pub fn form(instruction: &Instruction) -> String {
    let names = instruction.operands().into_iter().zip(instruction.operand_names());
    let operands = names.map(|(operand, name)| match operand {
        Operand::MaybeDst(_) => format!("[{name},]"),
        Operand::Arguments(_) => format!("({name})"),
        Operand::Cases(_) => "7: label, …".to_owned(),
        _ => (*name).to_owned(),
    });
    line_of(instruction, operands).replace("],", "]")
}

fn line_of(instruction: &Instruction, operands: impl Iterator<Item = String>) -> String {
    let mut line = instruction.opcode().mnemonic.to_owned();
    for (index, operand) in operands.filter(|operand| !operand.is_empty()).enumerate() {
        let separator = if index == 0 { " " } else { ", " };
        line.extend([if operand.starts_with('(') { "" } else { separator }, &operand]);
    }
    line
}

/// `{int, long: int}`.
pub(super) fn signature(module: &Module, id: MethodId) -> String {
    let signature = &module.method(id).signature;
    format!(
        "{{{}{}}}",
        joined(&signature.parameters, |&ty| type_name(module, ty)),
        result(module, signature.result)
    )
}

fn joined<T>(items: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

fn flags(flags: &[(bool, &str)]) -> String {
    flags.iter().filter(|(is_set, _)| *is_set).flat_map(|(_, word)| [word, " "]).collect()
}

fn member_name(name: &str) -> String {
    if is_plain(name) { name.to_owned() } else { quote(name.encode_utf16(), '`') }
}

fn class_name(module: &Module, class: ClassId) -> String {
    let name = &*module.class(class).name;
    let is_bare =
        name.split('.').all(is_plain) && Base::PRIMITIVES.iter().all(|&(_, primitive)| primitive != name);
    if is_bare { name.to_owned() } else { quote(name.encode_utf16(), '`') }
}

fn type_name(module: &Module, ty: Type) -> String {
    match ty.base {
        Base::Class(class) => class_name(module, class) + &"[]".repeat(ty.dimensions.into()),
        _ => module.type_name(ty),
    }
}

fn result(module: &Module, ty: Option<Type>) -> String {
    ty.map_or_else(String::new, |ty| format!(": {}", type_name(module, ty)))
}

fn label(label: Label) -> String {
    format!("L{}", label.0)
}

fn literal(literal: Literal) -> String {
    match literal {
        Literal::Int(value) => value.to_string(),
        Literal::Long(value) => format!("{value}L"),
        Literal::Float(bits) if f32::from_bits(bits).is_finite() => format!("{:?}f", f32::from_bits(bits)),
        Literal::Double(bits) if f64::from_bits(bits).is_finite() => format!("{:?}", f64::from_bits(bits)),
        Literal::Float(bits) => format!("float({bits:#x})"),
        Literal::Double(bits) => format!("double({bits:#x})"),
    }
}

struct Printer<'m> {
    module: &'m Module,
    /// How many methods of a class have a name.
    overloads: FxHashMap<(ClassId, &'m str), usize>,
}

impl Printer<'_> {
    fn write_class(&self, id: ClassId, out: &mut dyn Write) -> io::Result<()> {
        let (module, class) = (self.module, self.module.class(id));
        let is_interface = class.kind == ClassKind::Interface;
        let modifiers = flags(&[(class.library, "library"), (class.kind == ClassKind::Abstract, "abstract")]);
        let [keyword, inherits] =
            if is_interface { ["interface", "extends"] } else { ["class", "implements"] };
        write!(out, "\n{modifiers}{keyword} {}", class_name(module, id))?;
        if let Some(superclass) = class.superclass.filter(|&it| module.class(it).superclass.is_some()) {
            write!(out, " extends {}", class_name(module, superclass))?;
        }
        if !class.interfaces.is_empty() {
            write!(out, " {inherits} {}", joined(&class.interfaces, |&id| class_name(module, id)))?;
        }
        writeln!(out, "\n    .source {}", quote(class.source.encode_utf16(), '"'))?;
        if class.attributes != 0 {
            writeln!(out, "    .attributes {:#x}", class.attributes)?;
        }
        for &Field { ref name, ty, is_static, volatile, strength } in &class.fields {
            let (is_weak, is_soft) = (strength == Strength::Weak, strength == Strength::Soft);
            let modifiers =
                flags(&[(is_static, "static"), (volatile, "volatile"), (is_weak, "weak"), (is_soft, "soft")]);
            writeln!(out, "    {modifiers}field {}: {}", member_name(name), type_name(module, ty))?;
        }
        module.methods_of(id).try_for_each(|(id, _)| self.write_method(id, out))?;
        writeln!(out, "end")
    }

    fn write_method(&self, id: MethodId, out: &mut dyn Write) -> io::Result<()> {
        let (module, method) = (self.module, self.module.method(id));
        let modifiers = flags(&[
            (method.hidden, "hidden"),
            (method.kind == MethodKind::Static, "static"),
            (method.kind == MethodKind::Direct, "direct"),
            (method.code.is_none(), "abstract"),
        ]);
        let variables = (0..=u16::MAX).zip(module.register_types(id));
        let variables = variables
            .map(|(number, ty)| format!("{}: {}", self.register(id, Reg(number)), type_name(module, ty)));
        let variables: Vec<_> = variables.skip(usize::from(method.kind != MethodKind::Static)).collect();
        let (parameters, locals) = variables.split_at(method.signature.parameters.len());
        let (name, result) = (member_name(&method.name), result(module, method.signature.result));
        writeln!(out, "\n    {modifiers}method {name}({}){result}", parameters.join(", "))?;
        let Some(code) = &method.code else { return Ok(()) };
        locals.chunks(4).try_for_each(|locals| writeln!(out, "        var {}", locals.join(", ")))?;
        self.write_code(id, code, out)?;
        writeln!(out, "    end")
    }

    fn write_code(&self, id: MethodId, code: &Code, out: &mut dyn Write) -> io::Result<()> {
        let mut targets: BTreeSet<_> =
            code.handlers.iter().flat_map(|it| [it.start, it.end, it.target]).collect();
        code.instructions
            .iter()
            .for_each(|instruction| instruction.for_each_target(|it| _ = targets.insert(it)));
        for index in 0..=code.instructions.len() {
            if let Some(&target) = targets.get(&Label(index as u32)) {
                writeln!(out, "    {}:", label(target))?;
            }
            let Some(instruction) = code.instructions.get(index) else { break };
            if index == 0 || code.lines[index] != code.lines[index - 1] {
                writeln!(out, "        .line {}", code.lines[index])?;
            }
            let operands = instruction.operands().into_iter().map(|operand| self.operand(id, operand));
            writeln!(out, "        {}", line_of(instruction, operands))?;
        }
        code.handlers.iter().try_for_each(|handler| {
            let [start, end, target] = [handler.start, handler.end, handler.target].map(label);
            let (class, dst) = (class_name(self.module, handler.class), self.register(id, handler.dst));
            writeln!(out, "        catch {class} from {start} to {end} goto {target} into {dst}")
        })
    }

    fn register(&self, method: MethodId, Reg(number): Reg) -> String {
        let is_receiver = number == 0 && self.module.method(method).kind != MethodKind::Static;
        if is_receiver { RECEIVER.to_owned() } else { format!("r{number}") }
    }

    fn method(&self, id: MethodId) -> String {
        let name = &*self.module.method(id).name;
        let choice =
            if self.overloads[&(id.class, name)] > 1 { signature(self.module, id) } else { String::new() };
        format!("{}.{}{choice}", class_name(self.module, id.class), member_name(name))
    }

    fn operand(&self, method: MethodId, operand: Operand) -> String {
        let module = self.module;
        let value = |value: &Value| match *value {
            Value::Reg(register) => self.register(method, register),
            Value::Int(value) => value.to_string(),
            Value::Null => "null".to_owned(),
        };
        match operand {
            Operand::Dst(&register) | Operand::Src(&register) | Operand::MaybeDst(&Some(register)) => {
                self.register(method, register)
            }
            Operand::MaybeDst(None) => String::new(),
            Operand::Value(it) => value(it),
            Operand::Arguments(values) => format!("({})", joined(values, value)),
            Operand::Literal(&it) => literal(it),
            Operand::Text(units) => quote(units.iter().copied(), '"'),
            Operand::Label(&it) => label(it),
            Operand::Cases(cases) => joined(cases, |&(key, target)| format!("{key}: {}", label(target))),
            Operand::Type(&ty) => type_name(module, ty),
            Operand::Class(&class) => class_name(module, class),
            Operand::Field(&id) => {
                format!("{}.{}", class_name(module, id.class), member_name(&module.field(id).name))
            }
            Operand::Method(&id) => self.method(id),
            Operand::Builtin(builtin) => builtin.name().to_owned(),
        }
    }
}
