//! From names in the source to ids in the module.

use crate::{Base, ClassId, CoreClass, FieldId, MethodId, Module, Name, Signature, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::Cursor;
use super::cursor::Parse;
use crate::suggest::hint;

#[derive(Default)]
pub(super) struct Names {
    pub module: Module,
    pub classes: FxHashMap<Name, ClassId>,
    /// Filled when a class is first searched, which is after all declarations.
    members: FxHashMap<ClassId, Members>,
}

#[derive(Default)]
struct Members {
    fields: FxHashMap<Name, FieldId>,
    methods: FxHashMap<Name, Vec<MethodId>>,
}

impl Names {
    /// A declared class, or else a core class by its full or simple name.
    fn find_class<'s>(&mut self, name: &str, at: Cursor<'s>) -> Parse<'s, ClassId> {
        if let Some(&class) = self.classes.get(name) {
            return Ok(class);
        }
        let Some(&core) =
            CoreClass::ALL.iter().find(|core| [core.name(), core.simple_name()].contains(&name))
        else {
            let core = CoreClass::ALL.iter().map(|core| core.simple_name());
            let known = self
                .classes
                .keys()
                .map(|name| &**name)
                .chain(core)
                .chain(Base::PRIMITIVES.map(|(_, name)| name));
            return Err(at.error(format!("there is no class `{name}`{}", hint(name, known))));
        };
        let class = self.module.declare_core(core);
        self.classes.insert(name.into(), class);
        Ok(class)
    }

    pub(super) fn class<'s>(&mut self, line: &mut Cursor<'s>) -> Parse<'s, ClassId> {
        let name = line.name("a class")?;
        self.find_class(&name.text, name.at)
    }

    pub(super) fn ty<'s>(&mut self, line: &mut Cursor<'s>) -> Parse<'s, Type> {
        let name = line.name("a type")?;
        let primitive =
            Base::PRIMITIVES.into_iter().find(|(_, spelling)| !name.is_quoted && *spelling == name.text);
        let mut ty = match primitive {
            Some((base, _)) => Type::of(base),
            None => Type::class(self.find_class(&name.text, name.at)?),
        };
        while line.eat('[') {
            line.expect(']')?;
            ty = ty.array().ok_or_else(|| name.at.error("an array has at most 255 dimensions"))?;
        }
        Ok(ty)
    }

    /// `: type`, if that is there.
    pub(super) fn result<'s>(&mut self, line: &mut Cursor<'s>) -> Parse<'s, Option<Type>> {
        line.eat(':').then(|| self.ty(line)).transpose()
    }

    pub(super) fn field<'s>(&mut self, line: &mut Cursor<'s>, current: ClassId) -> Parse<'s, FieldId> {
        let name = line.name("a field")?;
        let (class, member) = name.split();
        let class = class.map_or(Ok(current), |class| self.find_class(class, name.at))?;
        self.search(class, |members, _| members.fields.get(member).copied()).ok_or_else(|| {
            let class = self.module.class(class);
            let known = class.fields.iter().map(|field| &*field.name);
            name.at.error(format!("{} has no field `{member}`{}", class.name, hint(member, known)))
        })
    }

    /// `Class.name`, with `{int, long: int}` after it to choose among overloads.
    pub(super) fn method<'s>(
        &mut self,
        line: &mut Cursor<'s>,
        current: Option<ClassId>,
    ) -> Parse<'s, MethodId> {
        let name = line.name("a method")?;
        let (class, member) = name.split();
        let class = match class {
            Some(class) => self.find_class(class, name.at)?,
            None => current.ok_or_else(|| name.at.expected("a class and a method, such as Main.main"))?,
        };
        let signature = line.eat('{').then(|| self.signature(line)).transpose()?;
        let found = self.search(class, |members, module| {
            let fits =
                |&id: &MethodId| signature.as_ref().is_none_or(|it| module.method(id).signature == *it);
            let mut fitting = members.methods.get(member)?.iter().copied().filter(fits);
            Some((fitting.next()?, fitting.next()))
        });
        let class = self.module.class(class);
        match found {
            Some((only, None)) => Ok(only),
            Some((first, Some(_))) => {
                let example = super::print::signature(&self.module, first);
                Err(name.at.error(format!("`{member}` is overloaded: choose one, as in {member}{example}")))
            }
            None if signature.is_some() => {
                Err(name.at.error(format!("{} has no method `{member}` of that signature", class.name)))
            }
            None => {
                let known = class.methods.iter().map(|method| &*method.name);
                Err(name.at.error(format!("{} has no method `{member}`{}", class.name, hint(member, known))))
            }
        }
    }

    fn signature<'s>(&mut self, line: &mut Cursor<'s>) -> Parse<'s, Signature> {
        let has_parameters = ![':', '}'].into_iter().any(|mark| line.clone().eat(mark));
        let parameters = if has_parameters { line.list(|line| self.ty(line))? } else { Vec::new() };
        let result = self.result(line)?;
        line.expect('}').map(|()| Signature { parameters, result })
    }

    /// Looks in the class, then its superclasses, then their interfaces.
    fn search<T>(&mut self, class: ClassId, find: impl Fn(&Members, &Module) -> Option<T>) -> Option<T> {
        let module = &self.module;
        let (mut pending, mut seen) = (vec![class], FxHashSet::default());
        while let Some(class) = pending.pop() {
            if seen.insert(class) {
                let members = self.members.entry(class).or_insert_with(|| Members::of(module, class));
                if let Some(found) = find(members, module) {
                    return Some(found);
                }
                pending.extend(
                    module.class(class).interfaces.iter().rev().chain(&module.class(class).superclass),
                );
            }
        }
        None
    }
}

impl Members {
    fn of(module: &Module, class: ClassId) -> Members {
        let fields = module.fields_of(class).map(|(id, field)| (field.name.clone(), id)).collect();
        let mut members = Members { fields, ..Members::default() };
        for (id, method) in module.methods_of(class) {
            members.methods.entry(method.name.clone()).or_default().push(id);
        }
        members
    }
}
