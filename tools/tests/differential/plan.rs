//! The declarations of a random program: its classes, fields and method signatures.

use std::fmt::Write;

use fastrand::Rng;

use crate::body::Body;

/// Folds whatever a program observes into its exit status.
pub const SUPPORT: &str = "
class Sink
    static field hash: long
    static field fuel: int
    static field switches: int

    static method number(value: long)
        var hash: long
        getstatic hash, hash
        mul hash, hash, 1000003
        add hash, hash, value
        putstatic hash, hash
        ret
    end

    ; Which NaN an operation gives is not defined.
    static method real(value: double)
        var bits: long
        if.ne value, value, known
        bitcast bits, value
    known:
        call number(bits)
        ret
    end

    static method object(value: Object)
        var id: int, name: String, wide: long, thrown: Throwable, trace: int[], index: int
        if.eq value, null, done
        typeof id, value
        native name, type_name(id)
        native id, string_hash(name)
        convert wide, id
        call number(wide)
        instanceof id, value, Throwable
        if.eq id, 0, done
        cast thrown, value, Throwable
        get trace, thrown, Throwable.backtrace
        if.eq trace, null, done
        length index, trace
    next:
        if.eq index, 0, done
        sub index, index, 1
        aload id, trace, index
        convert wide, id
        call number(wide)
        jump next
    done:
        call number(7)
        ret
    end

    ; Starts or stops a method trace, which moves every frame to other code.
    static method retrace()
        var count: int, command: String
        getstatic count, switches
        if.ge count, 4, done
        add count, count, 1
        putstatic switches, count
        and count, count, 1
        string command, \"MethodTrace.start filename=/dev/null\"
        if.eq count, 1, chosen
        string command, \"MethodTrace.stop\"
    chosen:
        native diagnostic(command)
    done:
        ret
    end

    static method finish()
        var hash: long, high: long, status: int
        getstatic hash, hash
        ushr high, hash, 32
        xor hash, hash, high
        convert status, hash
        native exit(status)
        ret
    end
end";

pub const NUMBERS: [&str; 4] = ["int", "long", "float", "double"];
pub const NARROW: [&str; 4] = ["byte", "char", "short", "boolean"];

/// A type as assembly spells it.
pub type Type = String;

pub fn is_reference(ty: &str) -> bool {
    !NUMBERS.contains(&ty) && !NARROW.contains(&ty)
}

pub fn pick<'i, T>(rng: &mut Rng, items: &'i [T]) -> &'i T {
    &items[rng.usize(..items.len())]
}

pub struct Class {
    pub name: Type,
    /// `class`, `abstract class` or `interface`.
    pub keyword: &'static str,
    superclass: Option<Type>,
    interfaces: Vec<Type>,
}

pub struct Field {
    pub owner: Type,
    pub name: String,
    pub ty: Type,
    pub is_static: bool,
}

/// A name and signature. To make programs end, a method calls only earlier ones unless it spends fuel.
pub struct Selector {
    pub name: String,
    /// `static`, `direct`, or empty for virtual.
    pub kind: &'static str,
    pub parameters: Vec<Type>,
    pub result: Option<Type>,
    /// Who declares it, and whether with code.
    pub owners: Vec<(Type, bool)>,
}

#[derive(Default)]
pub struct Plan {
    pub classes: Vec<Class>,
    /// The few reference types that this program uses, so that they meet often.
    pub references: Vec<Type>,
    pub fields: Vec<Field>,
    pub selectors: Vec<Selector>,
}

pub fn program(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let mut plan = Plan::default();
    plan.add_classes(rng);
    plan.add_fields(rng);
    plan.add_selectors(rng);
    let mut text = format!("; seed {seed}\n");
    plan.classes.iter().for_each(|class| plan.write_class(class, rng, &mut text));
    text + "class Main\n" + &Body::main(&plan, rng) + "end\n" + SUPPORT
}

impl Plan {
    fn class(&self, name: &str) -> Option<&Class> {
        self.classes.iter().find(|class| class.name == name)
    }

    pub fn is_interface(&self, name: &str) -> bool {
        self.class(name).is_some_and(|class| class.keyword == "interface")
    }

    /// Whether a register of type `from` may be stored in one of type `to`, and truly belongs there.
    pub fn fits(&self, from: &str, to: &str) -> bool {
        match (from.strip_suffix("[]"), to.strip_suffix("[]")) {
            _ if from == to => true,
            (Some(from), Some(to)) => is_reference(from) && self.fits(from, to),
            _ if !is_reference(from) => [from, to].iter().all(|ty| *ty == "int" || NARROW.contains(ty)),
            _ if to == "Object" => true,
            _ if from == "RuntimeException" => to == "Throwable",
            _ => self.class(from).is_some_and(|class| {
                class.superclass.iter().chain(&class.interfaces).any(|parent| self.fits(parent, to))
            }),
        }
    }

    pub fn any_type(&self, rng: &mut Rng) -> Type {
        match rng.u8(..10) {
            0..=2 => "int".into(),
            3..=4 => (*pick(rng, &NUMBERS)).into(),
            5 => (*pick(rng, &NARROW)).into(),
            _ => pick(rng, &self.references).clone(),
        }
    }

    fn add_classes(&mut self, rng: &mut Rng) {
        let mut interfaces: Vec<Type> = Vec::new();
        let mut classes: Vec<Type> = Vec::new();
        for index in 0..rng.usize(1..=3) {
            let inherited = interfaces.iter().filter(|_| rng.bool()).cloned().collect();
            let name = format!("I{index}");
            interfaces.push(name.clone());
            self.classes.push(Class { name, keyword: "interface", superclass: None, interfaces: inherited });
        }
        for index in 0..rng.usize(2..=6) {
            self.classes.push(Class {
                name: format!("C{index}"),
                keyword: if index != 1 && rng.u8(..6) == 0 { "abstract class" } else { "class" },
                superclass: rng.choice(&classes).filter(|_| rng.u8(..4) != 0).cloned(),
                interfaces: interfaces.iter().filter(|_| rng.bool()).cloned().collect(),
            });
            classes.push(format!("C{index}"));
        }
        for (name, superclass) in [("E0", "RuntimeException"), ("E1", "E0")] {
            let superclass = Some(superclass.into());
            self.classes.push(Class { name: name.into(), keyword: "class", superclass, interfaces: vec![] });
        }
        self.references = [classes, interfaces, vec!["Object".into(), "String".into()]].concat();
        for _ in 0..rng.usize(3..=7) {
            let element = self.any_type(rng);
            self.references.push(element + "[]");
        }
    }

    fn owners(&self) -> &[Class] {
        &self.classes[..self.classes.len() - 2]
    }

    fn add_fields(&mut self, rng: &mut Rng) {
        for index in 0..rng.usize(4..=20) {
            let owner = if index == 0 { "C1".into() } else { pick(rng, self.owners()).name.clone() };
            let is_static = self.is_interface(&owner) || rng.u8(..3) == 0;
            self.fields.push(Field { owner, name: format!("f{index}"), ty: self.any_type(rng), is_static });
        }
    }

    fn add_selectors(&mut self, rng: &mut Rng) {
        for index in 0..rng.usize(4..=14) {
            let kind = *pick(rng, &["static", "static", "direct", "", "", ""]);
            let first = &pick(rng, self.owners()).name;
            let mut owners = Vec::new();
            for Class { name, keyword, .. } in self.owners() {
                let is_related = self.fits(name, first) || rng.u8(..4) == 0;
                if name == first || (kind.is_empty() && is_related && rng.bool()) {
                    let is_abstract = kind.is_empty() && *keyword != "class" && rng.u8(..3) == 0;
                    owners.push((name.clone(), !is_abstract));
                }
            }
            let count = *pick(rng, &[0, 0, 1, 1, 2, 2, 3, 4, 7]);
            self.selectors.push(Selector {
                name: format!("m{index}"),
                kind,
                parameters: (0..count).map(|_| self.any_type(rng)).collect(),
                result: (rng.u8(..5) != 0).then(|| self.any_type(rng)),
                owners,
            });
        }
    }

    fn write_class(&self, class: &Class, rng: &mut Rng, text: &mut String) {
        let Class { name, keyword, superclass, interfaces } = class;
        _ = write!(text, "{keyword} {name}");
        superclass.iter().for_each(|superclass| _ = write!(text, " extends {superclass}"));
        if !interfaces.is_empty() {
            let word = if self.is_interface(name) { "extends" } else { "implements" };
            _ = write!(text, " {word} {}", interfaces.join(", "));
        }
        text.push('\n');
        for field in self.fields.iter().filter(|field| field.owner == *name) {
            let is_static = if field.is_static { "static " } else { "" };
            let volatile = if rng.u8(..8) == 0 { "volatile " } else { "" };
            _ = writeln!(text, "    {is_static}{volatile}field {}: {}", field.name, field.ty);
        }
        if rng.u8(..3) == 0 {
            *text += &Body::initializer(self, rng);
        }
        for (rank, selector) in self.selectors.iter().enumerate() {
            if let Some(&(_, has_code)) = selector.owners.iter().find(|(owner, _)| owner == name) {
                *text += &Body::method(self, rng, name, rank, has_code);
            }
        }
        *text += "end\n";
    }
}
