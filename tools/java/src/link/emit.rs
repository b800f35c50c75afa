//! Writes out what was reached as a module, with ids of its own.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bytecode::{
    Base, Class, ClassId, ClassKind, Code, CoreClass, Dispatch, Field, FieldId, INITIALIZER, Instruction,
    Method, MethodId, MethodKind, Module, OperandMut, Reg, Signature, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::reach::Reach;
use crate::classfile::{Flags, Member, Nesting, descriptor};
use crate::input::Owner;
use crate::platform::names;
use crate::table::{self, ClassTable};

// A class's attributes, which the kernel's `Class` reads, are its key in the high half. The low half has its Java
// modifiers, and these in the bits that no class uses.
const MODIFIERS: u32 = 0x761f;
const RECORD: u32 = 0x20;
const MISSING: u32 = 0x80;
const MEMBER: u32 = 0x100;
const LOCAL: u32 = 0x800;
const ANONYMOUS: u32 = MEMBER | LOCAL;
const LAMBDA: u32 = 0x8000;

pub fn emit(reach: &mut Reach) -> Result<Module> {
    let is_empty = |id: &MethodId| {
        reach.table.method(*id).name == INITIALIZER
            && reach.lowered[id].code.instructions == [Instruction::Return {}]
    };
    let methods: BTreeSet<MethodId> =
        reach.lowered.keys().filter(|id| !is_empty(id)).chain(reach.selectors.keys()).copied().collect();
    let fields: BTreeSet<FieldId> = reach.fields.iter().copied().collect();
    let ids = Ids::new(reach, &fields, &methods);
    let shadowed = shadowed(reach, &methods);
    let mut module = Module {
        classes: reach.classes.keys().map(|&class| declaration(reach, &ids, class)).collect(),
        entry: ids.methods[&reach.entry],
    };
    let mut names = FxHashSet::default();
    for id in fields {
        let ty = ids.ty(reach.table.ty(reach.table.field(id).descriptor)?);
        let field = reach.table.field(id);
        // A class file may tell fields apart by their types alone.
        let is_first = names.insert((id.class, field.name));
        module.classes[ids.class(id.class).index()].fields.push(Field {
            name: if is_first { field.name.into() } else { format!("{}${}", field.name, id.index).into() },
            ty,
            is_static: field.is_static(),
            volatile: field.flags.contains(Flags::VOLATILE),
            strength: field.marks.strength,
        });
    }
    for &id in &methods {
        let mut method = method(reach, &ids, id)?;
        if shadowed.contains_key(&id) {
            method.name = format!("{}${}", method.name, ids.class(id.class).0).into();
        }
        module.classes[ids.class(id.class).index()].methods.push(method);
    }
    for (id, overrides) in shadowed {
        for target in overrides.into_iter().map(|target| ids.methods[&target]) {
            let bridge = bridge(module.method(ids.methods[&id]), target);
            module.classes[target.class.index()].methods.push(bridge);
        }
    }
    let noted = methods.iter().filter_map(|id| {
        let notes = std::mem::take(&mut reach.lowered.get_mut(id)?.null_notes);
        (!notes.is_empty()).then(|| (ids.methods[id], notes))
    });
    let mut noted = Vec::from_iter(noted);
    noted.sort_by_key(|&(id, _)| id);
    module.add_null_notes(&noted);
    Ok(module)
}

/// From the ids of the class table to those of the module.
struct Ids {
    classes: FxHashMap<ClassId, ClassId>,
    fields: FxHashMap<FieldId, FieldId>,
    methods: FxHashMap<MethodId, MethodId>,
}

impl Ids {
    fn new(reach: &Reach, fields: &BTreeSet<FieldId>, methods: &BTreeSet<MethodId>) -> Ids {
        let classes: FxHashMap<_, _> = reach.classes.keys().copied().zip((0..).map(ClassId)).collect();
        let numbering = || {
            let (classes, mut counts) = (&classes, vec![0_u16; classes.len()]);
            move |class: ClassId| {
                let class = classes[&class];
                counts[class.index()] += 1;
                (class, counts[class.index()] - 1)
            }
        };
        let (mut next_field, mut next_method) = (numbering(), numbering());
        let fields = fields.iter().map(|&id| (id, next_field(id.class)));
        let fields = fields.map(|(id, (class, index))| (id, FieldId { class, index })).collect();
        let methods = methods.iter().map(|&id| (id, next_method(id.class)));
        let methods = methods.map(|(id, (class, index))| (id, MethodId { class, index })).collect();
        Ids { classes, fields, methods }
    }

    fn class(&self, class: ClassId) -> ClassId {
        self.classes[&class]
    }

    fn ty(&self, ty: Type) -> Type {
        match ty.base {
            Base::Class(class) => Type { base: Base::Class(self.class(class)), ..ty },
            _ => ty,
        }
    }

    fn renumber(&self, code: &mut Code) {
        code.locals.iter_mut().for_each(|ty| *ty = self.ty(*ty));
        code.handlers.iter_mut().for_each(|handler| handler.class = self.class(handler.class));
        for operand in code.instructions.iter_mut().flat_map(Instruction::operands_mut) {
            match operand {
                OperandMut::Type(ty) => *ty = self.ty(*ty),
                OperandMut::Class(class) => *class = self.class(*class),
                OperandMut::Field(field) => *field = self.fields[field],
                OperandMut::Method(method) => *method = self.methods[method],
                _ => {}
            }
        }
    }
}

fn declaration(reach: &Reach, ids: &Ids, id: ClassId) -> Class {
    let class = reach.table.class(id);
    Class {
        name: class_name(&reach.table, class).into(),
        kind: match class.flags.contains(Flags::ABSTRACT) {
            _ if class.is_interface() => ClassKind::Interface,
            true => ClassKind::Abstract,
            false => ClassKind::Concrete,
        },
        superclass: class.parent.map(|parent| ids.class(parent)),
        interfaces: reach.table.present_interfaces(id).map(|interface| ids.class(interface)).collect(),
        source: class.source.into(),
        library: class.owner != Owner::Program,
        attributes: u32::from(id.0) << 16 | attributes(class),
        ..Class::default()
    }
}

/// Of two namesakes the user's keeps its name, unless the VM knows the kernel's by it.
fn class_name(table: &ClassTable, class: &table::Class) -> String {
    let name = descriptor::dotted(class.name);
    let is_shared = table.namesake(class.name.trim_end_matches(descriptor::NAMESAKE)).is_some();
    let is_core = || CoreClass::ALL.iter().any(|core| core.name() == name);
    if is_shared && (class.owner == Owner::Platform) != is_core() { name + "$" } else { name }
}

fn attributes(class: &table::Class) -> u32 {
    let nesting = match class.nesting {
        Nesting::TopLevel => 0,
        Nesting::Member { .. } => MEMBER,
        Nesting::Local { .. } => LOCAL,
        Nesting::Anonymous => ANONYMOUS,
        Nesting::Lambda => LAMBDA,
    };
    let traits = [
        (class.missing.is_some(), MISSING),
        (class.superclass == Some(names::RECORD), RECORD),
        (class.owner == Owner::Platform, Class::PLATFORM),
    ];
    let traits = traits.into_iter().filter(|&(holds, _)| holds);
    traits.fold(u32::from(class.flags.bits()) & MODIFIERS | nesting, |bits, (_, bit)| bits | bit)
}

/// A virtual method that is named but never runs comes out abstract.
fn method(reach: &mut Reach, ids: &Ids, id: MethodId) -> Result<Method> {
    let Signature { parameters, result } = reach.table.signature(reach.table.method(id).descriptor)?;
    let mut code = reach.lowered.get_mut(&id).map(|lowered| std::mem::take(&mut lowered.code));
    if let Some(code) = &mut code {
        for instruction in &mut code.instructions {
            if let Instruction::Call { dispatch, method, .. } = instruction
                && reach.selectors.get(method).is_some_and(|targets| targets.iter().eq([&*method]))
                && reach.causes.contains_key(method)
                && !reach.table.class(method.class).is_interface()
            {
                *dispatch = Dispatch::Exact;
            }
        }
        ids.renumber(code);
    }
    let declared = reach.table.method(id);
    Ok(Method {
        name: declared.name.into(),
        kind: match declared.is_virtual() {
            true => MethodKind::Virtual,
            false if declared.is_static() => MethodKind::Static,
            false => MethodKind::Direct,
        },
        signature: Signature {
            parameters: parameters.into_iter().map(|ty| ids.ty(ty)).collect(),
            result: result.map(|ty| ids.ty(ty)),
        },
        hidden: declared.marks.hidden || declared.marks.table || reach.table.method_member(id) == names::MAIN,
        code: code.map(Into::into),
    })
}

/// The package-private methods that a subclass in another package declares again, which in Java is no
/// override but to the VM is. Each is renamed, so its true overrides, listed with it, need a bridge.
fn shadowed(reach: &Reach, methods: &BTreeSet<MethodId>) -> BTreeMap<MethodId, Vec<MethodId>> {
    let table = &reach.table;
    let mut shadowed = BTreeMap::new();
    for &id in methods.iter().filter(|&&id| table.method(id).is_virtual()) {
        let Member { name, descriptor, .. } = table.method_member(id);
        let inherited =
            table.ancestors(id.class).filter_map(|class| table.declared_method(class, name, descriptor));
        for hidden in inherited.filter(|other| methods.contains(other) && table.method(*other).is_virtual()) {
            if !table.overrides(id, hidden) {
                let targets = reach.selectors.get(&hidden).into_iter().flatten().copied();
                shadowed.insert(
                    hidden,
                    targets.filter(|target| *target != hidden && reach.causes.contains_key(target)).collect(),
                );
            }
        }
    }
    shadowed
}

/// An override of `selector` that calls `target`.
fn bridge(selector: &Method, target: MethodId) -> Method {
    let Signature { parameters, result } = &selector.signature;
    let count = 1 + parameters.len() as u16;
    let dst = result.map(|_| Reg(count));
    let arguments = (0..count).map(|index| Value::Reg(Reg(index))).collect();
    let instructions = vec![
        Instruction::Call { dispatch: Dispatch::Exact, dst, method: target, arguments },
        dst.map_or(Instruction::Return {}, |dst| Instruction::ReturnValue { value: dst.into() }),
    ];
    let code =
        Code { locals: Vec::from_iter(*result), instructions, lines: vec![0; 2], handlers: Vec::new() };
    Method { hidden: true, code: Some(code.into()), ..selector.clone() }
}
