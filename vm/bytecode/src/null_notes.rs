//! What a front end says about the values that instructions dereference, and the message when one is null.
//!
//! The notes on a run of classes are the one string in a hidden method of `NullPointerException`, which nothing reads
//! until a message is asked for. Each unit of that string is a number:
//!
//! | Item | Units |
//! |---|---|
//! | notes | a count of words; for each its length and text; then methods to the end |
//! | method | its class's position in the run; its own position; a count of notes; the notes |
//! | note | a mention, by its distance from the last; then 0, twice a word's number plus 1, or a call's mention |
//! | mention | twice the distance, plus 1 if a word follows. That of a call is doubled again, and is never 0 |

use rustc_hash::FxHashMap;

use crate::{Base, Code, CoreClass, Instruction, Method, MethodId, Module, Name, Reg, Signature, Type};

const CLASSES_IN_A_RUN: u16 = 128;

/// About an instruction. One without a note has no message.
#[derive(Clone, Debug, PartialEq)]
pub struct NullNote {
    pub at: usize,
    /// The class by which the source names the callee, if not its own. For a built-in, the whole method.
    pub named: Option<Name>,
    pub origin: NullOrigin,
}

/// Where a value came from.
#[derive(Clone, Debug, PartialEq)]
pub enum NullOrigin {
    Unknown,
    /// As `this.items[i]`, or a method as `String.trim()`.
    Path(Name),
    /// The result of an earlier call.
    Call {
        at: usize,
        named: Option<Name>,
    },
}

fn holder_name(method: MethodId) -> String {
    format!("notes${}", method.class.0 / CLASSES_IN_A_RUN)
}

#[derive(Default)]
struct Writer<'n> {
    numbers: FxHashMap<&'n str, usize>,
    words: Vec<u16>,
    methods: Vec<u16>,
}

impl<'n> Writer<'n> {
    fn word(&mut self, word: &'n str) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(word).or_insert_with(|| {
            let units = || word.encode_utf16().take(u16::MAX.into());
            self.words.extend([units().count() as u16].into_iter().chain(units()));
            next
        })
    }

    fn mention(&mut self, units: &mut Vec<usize>, distance: usize, scale: usize, named: &'n Option<Name>) {
        units.push(scale * (2 * distance + usize::from(named.is_some())));
        units.extend(named.as_deref().map(|word| self.word(word)));
    }

    /// Leaves out a method whose numbers do not fit.
    fn method(&mut self, id: MethodId, notes: &'n [NullNote]) {
        let mut units = vec![usize::from(id.class.0 % CLASSES_IN_A_RUN), id.index.into(), notes.len()];
        let mut last = 0;
        for note in notes {
            self.mention(&mut units, note.at - std::mem::replace(&mut last, note.at), 1, &note.named);
            match &note.origin {
                NullOrigin::Call { at, named } if *at < note.at => {
                    self.mention(&mut units, note.at - at, 2, named)
                }
                NullOrigin::Path(path) => units.push(2 * self.word(path) + 1),
                _ => units.push(0),
            }
        }
        let units: Result<Vec<u16>, _> = units.into_iter().map(u16::try_from).collect();
        self.methods.extend(units.unwrap_or_default());
    }
}

/// The note on one instruction. `None` if there is none, or the notes are damaged.
fn read(mut units: &[u16], method: MethodId, wanted: usize) -> Option<NullNote> {
    let next = |units: &mut &[u16]| units.split_off_first().map(|&unit| usize::from(unit));
    let words = (0..next(&mut units)?).map(|_| next(&mut units).and_then(|length| units.split_off(..length)));
    let words: Vec<&[u16]> = words.collect::<Option<_>>()?;
    let word = |number: usize| Some(Name::from(String::from_utf16_lossy(words.get(number)?)));
    let named = |units: &mut &[u16], mention: usize| if mention % 2 == 1 { next(units) } else { None };
    loop {
        let is_wanted = [next(&mut units)?, next(&mut units)?]
            == [method.class.0 % CLASSES_IN_A_RUN, method.index].map(usize::from);
        let mut at = 0;
        for _ in 0..next(&mut units)? {
            let mention = next(&mut units)?;
            let (callee, origin) = (named(&mut units, mention), next(&mut units)?);
            let source = if origin % 2 == 0 { named(&mut units, origin / 2) } else { None };
            at += mention / 2;
            if is_wanted && at == wanted {
                let origin = match origin {
                    0 => NullOrigin::Unknown,
                    _ if origin % 2 == 1 => NullOrigin::Path(word(origin / 2)?),
                    _ => NullOrigin::Call { at: at.checked_sub(origin / 4)?, named: source.and_then(word) },
                };
                return Some(NullNote { at, named: callee.and_then(word), origin });
            }
        }
    }
}

impl NullNote {
    /// A class as these messages name it.
    pub fn spell_class(name: &str) -> &str {
        name.strip_prefix("java.lang.").filter(|rest| ["Object", "String"].contains(rest)).unwrap_or(name)
    }

    /// As `java.util.Map.get(Object)`. HotSpot shortens each parameter that only begins like one of those two.
    pub fn spell_method(class: &str, name: &str, parameters: impl Iterator<Item = String>) -> String {
        let shorten = |ty: String| match ty.strip_prefix("java.lang.") {
            Some(rest) if rest.starts_with("Object") || rest.starts_with("String") => rest.to_owned(),
            _ => ty,
        };
        format!(
            "{}.{name}({})",
            NullNote::spell_class(class),
            Vec::from_iter(parameters.map(shorten)).join(", ")
        )
    }
}

impl Module {
    /// The methods, and the notes on each, are in ascending order.
    pub fn add_null_notes(&mut self, notes: &[(MethodId, Vec<NullNote>)]) {
        let (class, string) = (
            self.declare_core(CoreClass::NullPointerException),
            Type::class(self.declare_core(CoreClass::String)),
        );
        for run in notes.chunk_by(|(one, _), (other, _)| {
            one.class.0 / CLASSES_IN_A_RUN == other.class.0 / CLASSES_IN_A_RUN
        }) {
            let mut writer = Writer::default();
            run.iter().for_each(|(method, notes)| writer.method(*method, notes));
            let Ok(count) = u16::try_from(writer.numbers.len()) else { continue };
            let text = [&[count][..], &writer.words, &writer.methods].concat().into();
            let instructions = vec![
                Instruction::String { dst: Reg(0), text },
                Instruction::ReturnValue { value: Reg(0).into() },
            ];
            let code = Code { locals: vec![string], instructions, lines: vec![0; 2], handlers: Vec::new() };
            self.classes[class.index()].methods.push(Method {
                name: holder_name(run[0].0).into(),
                signature: Signature { parameters: Vec::new(), result: Some(string) },
                hidden: true,
                code: Some(code.into()),
                ..Method::default()
            });
        }
    }

    /// Why an instruction threw `NullPointerException`, as JEP 358 words it. `code_of` gives verified code.
    pub fn null_message(
        &self,
        method: MethodId,
        at: usize,
        code_of: impl Fn(MethodId) -> Option<Code>,
    ) -> Option<String> {
        let (class, name) = (self.find_class(CoreClass::NullPointerException.name())?, holder_name(method));
        let holder = code_of(self.methods_of(class).find(|(_, method)| *method.name == name)?.0)?;
        let Instruction::String { text, .. } = holder.instructions.first()? else { return None };
        let (note, code) = (read(text, method, at)?, code_of(method)?);
        let callee = |at: usize, named: Option<Name>| match *code.instructions.get(at)? {
            Instruction::Call { method: id, .. } => {
                let (class, callee) = (named.as_ref().unwrap_or(&self.class(id.class).name), self.method(id));
                let parameters = callee.signature.parameters.iter().map(|&ty| self.type_name(ty));
                Some(NullNote::spell_method(class, &callee.name, parameters))
            }
            _ => named.map(|whole| whole.to_string()),
        };
        let element = |array: Reg| {
            let ty = self
                .argument_types(method)
                .chain(code.locals.iter().copied())
                .nth(array.index())?
                .element()?;
            Some(match ty.base {
                _ if ty.is_reference() => "object".to_owned(),
                Base::Byte | Base::Boolean => "byte/boolean".to_owned(),
                _ => self.type_name(ty),
            })
        };
        let action = match *code.instructions.get(at)? {
            Instruction::Get { field, .. } => format!("read field \"{}\"", self.field(field).name),
            Instruction::Put { field, .. } => format!("assign field \"{}\"", self.field(field).name),
            Instruction::Load { array, .. } => format!("load from {} array", element(array)?),
            Instruction::Store { array, .. } => format!("store to {} array", element(array)?),
            Instruction::Length { .. } => "read the array length".to_owned(),
            Instruction::Throw { .. } => "throw exception".to_owned(),
            Instruction::Lock { .. } => "enter synchronized block".to_owned(),
            _ => format!("invoke \"{}\"", callee(at, note.named)?),
        };
        let origin = match note.origin {
            NullOrigin::Unknown => return Some(format!("Cannot {action}")),
            NullOrigin::Path(path) => path.to_string(),
            NullOrigin::Call { at, named } => callee(at, named)?,
        };
        let lead = if origin.ends_with(')') { "the return value of " } else { "" };
        Some(format!("Cannot {action} because {lead}\"{origin}\" is null"))
    }
}
