//! The first pass: sorts lines into classes, members and bodies, so that names can be used before they
//! are declared.

use crate::limits;

use super::cursor::Parse;
use super::cursor::{Cursor, Name};

#[derive(Default)]
pub(super) struct Outline<'s> {
    pub classes: Vec<ClassText<'s>>,
    /// Just after `.entry`.
    pub entry: Option<Cursor<'s>>,
}

/// Modifiers, a keyword and a name.
pub(super) struct Heading<'s> {
    modifiers: Vec<&'static str>,
    pub keyword: &'static str,
    pub name: Name<'s>,
    pub rest: Cursor<'s>,
}

impl Heading<'_> {
    pub(super) fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }
}

pub(super) struct ClassText<'s> {
    pub heading: Heading<'s>,
    pub source: Option<String>,
    pub attributes: u32,
    pub fields: Vec<Heading<'s>>,
    pub methods: Vec<MethodText<'s>>,
}

pub(super) struct MethodText<'s> {
    pub heading: Heading<'s>,
    /// `None` if it is abstract.
    pub body: Option<Vec<Cursor<'s>>>,
}

/// Each keyword, with the modifiers that it takes. Those in one group exclude each other.
type Grammar = [(&'static str, &'static [&'static [&'static str]]); 2];

const CLASSES: Grammar = [("class", &[&["library"], &["abstract"]]), ("interface", &[&["library"]])];
const MEMBERS: Grammar = [
    ("field", &[&["static"], &["volatile"], &["weak", "soft"]]),
    ("method", &[&["hidden"], &["static", "direct", "abstract"]]),
];

pub(super) fn outline(text: &str) -> Parse<'_, Outline<'_>> {
    // A carriage return alone ends a line too.
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let mut lines =
        (1..).zip(lines).map(|(number, line)| Cursor::new(number, line)).filter(|line| !line.is_at_end());
    let mut outline = Outline::default();
    while let Some(mut line) = lines.next() {
        if line.eat_keyword(".entry") {
            if outline.entry.replace(line).is_some() {
                return Err(line.error("there is already an `.entry`"));
            }
        } else if outline.classes.len() == limits::CLASSES {
            return Err(line.error(format!("the limit is {} classes", limits::CLASSES)));
        } else {
            outline
                .classes
                .push(class(heading(line, CLASSES, "`class`, `interface` or `.entry`")?, &mut lines)?);
        }
    }
    Ok(outline)
}

fn heading<'s>(mut line: Cursor<'s>, grammar: Grammar, expected: &str) -> Parse<'s, Heading<'s>> {
    let known = grammar.iter().flat_map(|(_, groups)| groups.iter().copied().flatten().copied());
    let mut modifiers = Vec::new();
    while let at = line
        && let Some(modifier) = known.clone().find(|modifier| line.eat_keyword(modifier))
    {
        modifiers.push((at, modifier));
    }
    let found = grammar.into_iter().find(|(keyword, _)| line.eat_keyword(keyword));
    let (keyword, groups) = found.ok_or_else(|| line.expected(expected))?;
    for (index, &(at, modifier)) in modifiers.iter().enumerate() {
        let group = groups.iter().find(|group| group.contains(&modifier));
        let group = group.ok_or_else(|| at.error(format!("`{modifier}` does not go with `{keyword}`")))?;
        if let Some((_, earlier)) = modifiers[..index].iter().find(|(_, earlier)| group.contains(earlier)) {
            return Err(at.error(format!("`{modifier}` does not go with `{earlier}`")));
        }
    }
    let name = line.name(&format!("the {keyword}'s name"))?;
    Ok(Heading {
        modifiers: modifiers.into_iter().map(|(_, modifier)| modifier).collect(),
        keyword,
        name,
        rest: line,
    })
}

fn is_end(mut line: Cursor) -> bool {
    line.eat_keyword("end") && line.is_at_end()
}

fn class<'s>(heading: Heading<'s>, lines: &mut impl Iterator<Item = Cursor<'s>>) -> Parse<'s, ClassText<'s>> {
    let mut class =
        ClassText { heading, source: None, attributes: 0, fields: Vec::new(), methods: Vec::new() };
    while let Some(mut line) = lines.next() {
        if is_end(line) {
            return Ok(class);
        } else if class.fields.len().max(class.methods.len()) > limits::MEMBERS {
            return Err(line.error(format!("the limit is {} fields and as many methods", limits::MEMBERS)));
        } else if line.eat_keyword(".source") {
            class.source = Some(String::from_utf16_lossy(&line.string()?));
            line.end()?;
        } else if line.eat_keyword(".attributes") {
            class.attributes = line.integer("a number of 32 bits")?;
            line.end()?;
        } else {
            match self::heading(line, MEMBERS, "`field`, `method` or `end`")? {
                field @ Heading { keyword: "field", .. } => class.fields.push(field),
                heading if heading.has("abstract") => class.methods.push(MethodText { heading, body: None }),
                heading => class.methods.push(MethodText { body: Some(body(&heading, lines)?), heading }),
            }
        }
    }
    Err(class.heading.name.at.error("this class has no `end`"))
}

fn body<'s>(
    method: &Heading<'s>,
    lines: &mut impl Iterator<Item = Cursor<'s>>,
) -> Parse<'s, Vec<Cursor<'s>>> {
    let mut body = Vec::new();
    for line in lines {
        if is_end(line) {
            return Ok(body);
        } else if heading(line, MEMBERS, "").is_ok() {
            break;
        }
        body.push(line);
    }
    Err(method.name.at.error("this method has no `end`"))
}
