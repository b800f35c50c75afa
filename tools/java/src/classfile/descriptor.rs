//! Descriptors, the strings in which class files spell types: `I`, `[Ljava/lang/String;`, `(IJ)V`.

use bytecode::Type;
use noak::MStr;
use noak::descriptor::{MethodDescriptor, TypeDescriptor};

pub const OBJECT_CLASS: &str = "java/lang/Object";
pub const THROWABLE_CLASS: &str = "java/lang/Throwable";
pub const OBJECTS: &str = "[Ljava/lang/Object;";
pub const OBJECT: &str = "Ljava/lang/Object;";
pub const STRING: &str = "Ljava/lang/String;";

/// Ends the name of a user's class in the package `vm` where the kernel has a class of that name too.
pub const NAMESAKE: char = '\0';

/// The forms of a main method, in the order of preference.
pub const MAINS: [&str; 2] = ["([Ljava/lang/String;)V", "()V"];

pub struct Primitive {
    pub descriptor: &'static str,
    pub name: &'static str,
    pub ty: Type,
    pub wrapper: &'static str,
    pub bytes: i32,
}

const fn row(
    descriptor: &'static str,
    name: &'static str,
    ty: Type,
    wrapper: &'static str,
    bytes: i32,
) -> Primitive {
    Primitive { descriptor, name, ty, wrapper, bytes }
}

pub const PRIMITIVES: &[Primitive] = &[
    row("Z", "boolean", Type::BOOLEAN, "java/lang/Boolean", 1),
    row("B", "byte", Type::BYTE, "java/lang/Byte", 1),
    row("C", "char", Type::CHAR, "java/lang/Character", 2),
    row("S", "short", Type::SHORT, "java/lang/Short", 2),
    row("I", "int", Type::INT, "java/lang/Integer", 4),
    row("J", "long", Type::LONG, "java/lang/Long", 8),
    row("F", "float", Type::FLOAT, "java/lang/Float", 4),
    row("D", "double", Type::DOUBLE, "java/lang/Double", 8),
];

pub fn primitive(descriptor: &str) -> Option<&'static Primitive> {
    PRIMITIVES.iter().find(|primitive| primitive.descriptor == descriptor)
}

/// The class that a descriptor names, if it is neither a primitive nor an array.
pub fn class_name(descriptor: &str) -> Option<&str> {
    descriptor.strip_prefix('L')?.strip_suffix(';')
}

pub fn words(descriptor: &str) -> u8 {
    match descriptor {
        "V" => 0,
        "J" | "D" => 2,
        _ => 1,
    }
}

pub fn is_type(descriptor: &MStr) -> bool {
    TypeDescriptor::parse(descriptor).is_ok()
}

pub fn is_method(descriptor: &MStr) -> bool {
    MethodDescriptor::parse(descriptor).is_ok()
}

/// The parameters of a well-formed method descriptor.
pub fn parameters(descriptor: &str) -> impl Iterator<Item = &str> {
    let mut rest = descriptor.get(1..).unwrap_or_default();
    std::iter::from_fn(move || {
        let dimensions = rest.bytes().take_while(|&byte| byte == b'[').count();
        let length = match rest.as_bytes().get(dimensions)? {
            b')' => return None,
            b'L' => rest.find(';')? + 1,
            _ => dimensions + 1,
        };
        let (parameter, tail) = rest.split_at_checked(length)?;
        rest = tail;
        Some(parameter)
    })
}

/// The result of a well-formed method descriptor: `V` if there is none.
pub fn result(descriptor: &str) -> &str {
    let length: usize = parameters(descriptor).map(str::len).sum();
    descriptor.get(length + 2..).unwrap_or("V")
}

pub fn dotted(class: &str) -> String {
    class.replace('/', ".").replace(NAMESAKE, "")
}

/// A type as Java source spells it, without its package.
pub fn spell(descriptor: &str) -> String {
    let base = descriptor.trim_start_matches('[');
    let class = class_name(base).and_then(|class| class.rsplit('/').next());
    let name = class.or(primitive(base).map(|primitive| primitive.name)).unwrap_or("void");
    format!("{name}{}", "[]".repeat(descriptor.len() - base.len()))
}

/// `java.util.List.add(int, Object)`.
pub fn spell_method(class: &str, name: &str, descriptor: &str) -> String {
    let parameters: Vec<String> = parameters(descriptor).map(spell).collect();
    format!("{}.{name}({})", dotted(class), parameters.join(", "))
}

/// The classes that a generic signature names (JVMS 4.7.9.1).
pub fn classes_in_signature(signature: &str) -> Vec<String> {
    let mut classes = Vec::new();
    // The classes whose `;` is still to come.
    let mut open: Vec<String> = Vec::new();
    let mut rest = signature;
    while let Some(first) = rest.chars().next() {
        let (word, after) = rest.split_at(
            rest[first.len_utf8()..]
                .find([';', '<', '.', ':'])
                .map_or(rest.len(), |end| end + first.len_utf8()),
        );
        rest = match first {
            '<' | '>' | '(' | ')' | '[' | '+' | '-' | '*' | '^' | ':' => &rest[1..],
            ';' => {
                open.pop();
                &rest[1..]
            }
            // The name of a type parameter that is being declared.
            _ if after.starts_with(':') => after,
            'T' => after.strip_prefix(';').unwrap_or(after),
            'L' | '.' => {
                let outer = if first == '.' { open.pop().unwrap_or_default() + "$" } else { String::new() };
                open.push(outer + &word[1..]);
                classes.extend(open.last().cloned());
                after
            }
            _ => &rest[first.len_utf8()..],
        };
    }
    classes
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_classes_in_a_signature_but_not_its_variables() {
        let signature =
            "<List:La/Bound;T::La/Face<TT;>;>(ILa/Outer<+La/Key;*>.Inner<[TList;>;[J)TT;^La/Failure;";
        let expected = ["a/Bound", "a/Face", "a/Outer", "a/Key", "a/Outer$Inner", "a/Failure"];
        assert_eq!(super::classes_in_signature(signature), expected);
    }
}
