//! Builds the module from an outline: declarations first, then bodies, then verification.

use crate::{
    Class, ClassId, ClassKind, CoreClass, Field, Method, MethodId, MethodKind, Module, Place, Signature,
    Strength, VerifyError,
};
use rustc_hash::FxHashMap;

use super::body::{self, Places, Variable};
use super::cursor::Cursor;
use super::cursor::{Error, Parse};
use super::names::Names;
use super::outline::{ClassText, Heading, MethodText, Outline};

pub(super) fn build<'s>(outline: &Outline<'s>, file_name: &str) -> Parse<'s, Module> {
    let mut names = Names::default();
    for (id, text) in (0..).map(ClassId).zip(&outline.classes) {
        let Heading { name, keyword, .. } = &text.heading;
        let class = Class {
            name: name.text.as_str().into(),
            kind: match *keyword {
                "interface" => ClassKind::Interface,
                _ if text.heading.has("abstract") => ClassKind::Abstract,
                _ => ClassKind::Concrete,
            },
            source: text.source.as_deref().unwrap_or(file_name).into(),
            library: text.heading.has("library"),
            attributes: text.attributes,
            ..Class::default()
        };
        if names.classes.insert(class.name.clone(), id).is_some() {
            return Err(name.at.error(format!("`{}` is declared twice", name.text)));
        }
        names.module.classes.push(class);
    }

    let mut bodies = Vec::new();
    for (class, text) in (0..).map(ClassId).zip(&outline.classes) {
        supertypes(&mut names, class, text)?;
        let fields = text.fields.iter().map(|heading| field(&mut names, heading)).collect::<Parse<_>>()?;
        names.module.classes[class.index()].fields = fields;
        for (index, text) in (0..=u16::MAX).zip(&text.methods) {
            let (method, parameters) = method(&mut names, text)?;
            names.module.classes[class.index()].methods.push(method);
            bodies.extend(text.body.as_ref().map(|lines| (MethodId { class, index }, parameters, lines)));
        }
    }

    let mut places = FxHashMap::default();
    for (id, parameters, lines) in bodies {
        let (code, found) = body::assemble(&mut names, id, parameters, lines)?;
        names.module.classes[id.class.index()].methods[usize::from(id.index)].code = Some(code.into());
        places.insert(id, found);
    }
    names.module.entry = entry(&mut names, outline)?;

    // The loader adds the other core classes again, so the file can do without them.
    let mut module = names.module;
    let needed = module.classes.len();
    module.verify().map_err(|error| locate(&error, outline, &places))?;
    module.classes.truncate(needed);
    Ok(module)
}

fn supertypes<'s>(names: &mut Names, id: ClassId, text: &ClassText<'s>) -> Parse<'s, ()> {
    let mut line = text.heading.rest;
    let is_interface = text.heading.keyword == "interface";
    let superclass = match !is_interface && line.eat_keyword("extends") {
        true => names.class(&mut line)?,
        false => names.class(&mut Cursor::new(line.line, CoreClass::Object.name()))?,
    };
    let is_root = text.heading.name.text == CoreClass::Object.name() && superclass == id;
    let has_interfaces = line.eat_keyword(if is_interface { "extends" } else { "implements" });
    let interfaces = if has_interfaces { line.list(|line| names.class(line))? } else { Vec::new() };
    let class = &mut names.module.classes[id.index()];
    (class.superclass, class.interfaces) = ((!is_root).then_some(superclass), interfaces);
    line.end()
}

fn field<'s>(names: &mut Names, heading: &Heading<'s>) -> Parse<'s, Field> {
    let mut line = heading.rest;
    line.expect(':')?;
    let ty = names.ty(&mut line)?;
    let strength = match (heading.has("weak"), heading.has("soft")) {
        (true, _) => Strength::Weak,
        (_, true) => Strength::Soft,
        _ => Strength::Strong,
    };
    let (is_static, volatile) = (heading.has("static"), heading.has("volatile"));
    line.end().map(|()| Field { name: heading.name.text.as_str().into(), ty, is_static, volatile, strength })
}

fn method<'s>(
    names: &mut Names,
    MethodText { heading, .. }: &MethodText<'s>,
) -> Parse<'s, (Method, Vec<Variable<'s>>)> {
    let mut line = heading.rest;
    let parameters = line.bracketed(|line| Variable::parse(names, line))?;
    let result = names.result(&mut line)?;
    let method = Method {
        name: heading.name.text.as_str().into(),
        kind: match (heading.has("static"), heading.has("direct")) {
            (true, _) => MethodKind::Static,
            (_, true) => MethodKind::Direct,
            _ => MethodKind::Virtual,
        },
        signature: Signature {
            parameters: parameters.iter().map(|parameter| parameter.ty).collect(),
            result,
        },
        hidden: heading.has("hidden"),
        code: None,
    };
    line.end().map(|()| (method, parameters))
}

fn entry<'s>(names: &mut Names, outline: &Outline<'s>) -> Parse<'s, MethodId> {
    if let Some(mut line) = outline.entry {
        let entry = names.method(&mut line, None)?;
        return line.end().map(|()| entry);
    }
    let methods =
        names.module.methods().filter(|(_, it)| &*it.name == "main" && it.kind == MethodKind::Static);
    let mut mains = methods.map(|(id, _)| id);
    match (mains.next(), mains.next()) {
        (Some(only), None) => Ok(only),
        (_, Some(second)) => Err(place_of(outline, second)
            .error("there are several `main` methods: choose one with `.entry Class.main`")),
        (None, _) => {
            Err(start_of(outline).error("the program has no `static method main()`, and no `.entry`"))
        }
    }
}

fn start_of<'s>(outline: &Outline<'s>) -> Cursor<'s> {
    outline.classes.first().map_or(Cursor::new(1, ""), |class| class.heading.name.at)
}

fn place_of<'s>(outline: &Outline<'s>, id: MethodId) -> Cursor<'s> {
    let method =
        outline.classes.get(id.class.index()).and_then(|class| class.methods.get(usize::from(id.index)));
    method.map_or(outline.entry.unwrap_or(start_of(outline)), |method| method.heading.name.at)
}

fn locate<'s>(
    error: &VerifyError,
    outline: &Outline<'s>,
    places: &FxHashMap<MethodId, Places<'s>>,
) -> Error<'s> {
    match error.place {
        Place::Instruction(id, index) => {
            places[&id].instructions[index].error(places[&id].with_names(&error.problem))
        }
        Place::Handler(id, index) => {
            places[&id].handlers[index].error(places[&id].with_names(&error.problem))
        }
        Place::Method(id) => place_of(outline, id).error(error.to_string()),
        Place::Class(id) if id.index() < outline.classes.len() => {
            outline.classes[id.index()].heading.name.at.error(error.to_string())
        }
        Place::Class(_) | Place::Module => start_of(outline).error(error.to_string()),
    }
}
