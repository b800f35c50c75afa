//! The types that a recording declares. Readers know them by name, so the names are HotSpot's.

use rustc_hash::FxHashMap;

use super::encoding::Encoder;

pub(super) const METADATA_RECORD: u64 = 0;
pub(super) const CHECKPOINT_RECORD: u64 = 1;

#[derive(Clone, Copy)]
enum Form {
    Plain(Type),
    /// Only a key is written; the value is in the chunk's checkpoint.
    Pooled(Type),
    List(Type),
    /// A `long` with an annotation and its value, which tell readers how to print it.
    Measured(Type, &'static str),
}

type Field = (&'static str, Form);

#[derive(Clone, Copy)]
enum Role {
    Value,
    /// Printed as its only field.
    Simple,
    Annotation,
    /// An annotation that gives a number its unit.
    Unit,
    /// With its label.
    Event(&'static str),
}

const TEXT: Form = Form::Plain(Type::String);
const INT: Form = Form::Plain(Type::Int);
const LONG: Form = Form::Plain(Type::Long);
const FLAG: Form = Form::Plain(Type::Boolean);
const SYMBOL: Form = Form::Pooled(Type::Symbol);
const BYTES: Form = Form::Measured(Type::DataAmount, "BYTES");
const SPAN: Form = Form::Measured(Type::Timespan, "TICKS");

const START: Field = ("startTime", Form::Measured(Type::Timestamp, "TICKS"));
const DURATION: Field = ("duration", SPAN);
const THREAD: Field = ("eventThread", Form::Pooled(Type::Thread));
const STACK: Field = ("stackTrace", Form::Pooled(Type::StackTrace));
const CLASS: Field = ("objectClass", Form::Pooled(Type::Class));
const SIZE: Field = ("allocationSize", BYTES);
const GC_ID: Field = ("gcId", INT);

macro_rules! types {
    ($($type:ident $name:literal $role:expr, $fields:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(clippy::enum_variant_names, reason = "they are JFR's names")]
        pub(crate) enum Type { $($type),* }

        const TYPES: &[(Type, &str, Role, &[Field])] = &[$((Type::$type, $name, $role, &$fields)),*];
    };
}

types! {
    Boolean "boolean" Role::Value, [];
    Int "int" Role::Value, [];
    Long "long" Role::Value, [];
    String "java.lang.String" Role::Value, [];
    ContentType "jdk.jfr.ContentType" Role::Annotation, [];
    Label "jdk.jfr.Label" Role::Annotation, [("value", TEXT)];
    Timestamp "jdk.jfr.Timestamp" Role::Unit, [("value", TEXT)];
    Timespan "jdk.jfr.Timespan" Role::Unit, [("value", TEXT)];
    DataAmount "jdk.jfr.DataAmount" Role::Unit, [("value", TEXT)];
    Symbol "jdk.types.Symbol" Role::Simple, [("string", TEXT)];
    FrameType "jdk.types.FrameType" Role::Simple, [("description", TEXT)];
    Thread "java.lang.Thread" Role::Value,
        [("osName", TEXT), ("osThreadId", LONG), ("javaName", TEXT), ("javaThreadId", LONG)];
    Class "java.lang.Class" Role::Value, [("name", SYMBOL), ("modifiers", INT)];
    Method "jdk.types.Method" Role::Value,
        [("type", Form::Pooled(Type::Class)), ("name", SYMBOL), ("descriptor", SYMBOL), ("modifiers", INT),
         ("hidden", FLAG)];
    StackFrame "jdk.types.StackFrame" Role::Value,
        [("method", Form::Pooled(Type::Method)), ("lineNumber", INT), ("bytecodeIndex", INT),
         ("type", Form::Pooled(Type::FrameType))];
    StackTrace "jdk.types.StackTrace" Role::Value, [("truncated", FLAG), ("frames", Form::List(Type::StackFrame))];

    InNewTlab "jdk.ObjectAllocationInNewTLAB" Role::Event("Allocation in new TLAB"),
        [START, THREAD, STACK, CLASS, SIZE, ("tlabSize", BYTES)];
    OutsideTlab "jdk.ObjectAllocationOutsideTLAB" Role::Event("Allocation outside TLAB"),
        [START, THREAD, STACK, CLASS, SIZE];
    Sample "jdk.ObjectAllocationSample" Role::Event("Object Allocation Sample"),
        [START, THREAD, STACK, CLASS, ("weight", BYTES)];
    RequiringGc "jdk.AllocationRequiringGC" Role::Event("Allocation Requiring GC"),
        [START, THREAD, STACK, GC_ID, ("size", BYTES)];
    Collection "jdk.GarbageCollection" Role::Event("Garbage Collection"),
        [START, DURATION, GC_ID, ("name", TEXT), ("cause", TEXT), ("sumOfPauses", SPAN), ("longestPause", SPAN)];
    YoungCollection "jdk.YoungGarbageCollection" Role::Event("Young Garbage Collection"), [START, DURATION, GC_ID];
    OldCollection "jdk.OldGarbageCollection" Role::Event("Old Garbage Collection"), [START, DURATION, GC_ID];
    Pause "jdk.GCPhasePause" Role::Event("GC Phase Pause"), [START, DURATION, GC_ID, ("name", TEXT)];
    HeapSummary "jdk.GCHeapSummary" Role::Event("Heap Summary"), [START, GC_ID, ("when", TEXT), ("heapUsed", BYTES)];
    NativeMemory "jdk.NativeMemoryUsage" Role::Event("Native Memory Usage Per Type"),
        [START, ("type", TEXT), ("reserved", BYTES), ("committed", BYTES)];
    NativeMemoryTotal "jdk.NativeMemoryUsageTotal" Role::Event("Total Native Memory Usage"),
        [START, ("reserved", BYTES), ("committed", BYTES)];

    Short "short" Role::Value, [];
    OldObject "jdk.types.OldObject" Role::Value,
        [("address", LONG), ("type", Form::Pooled(Type::Class)), ("description", TEXT),
         ("referrer", Form::Pooled(Type::Reference))];
    OldObjectArray "jdk.types.OldObjectArray" Role::Value, [("size", INT), ("index", INT)];
    OldObjectField "jdk.types.OldObjectField" Role::Value, [("name", TEXT), ("modifiers", Form::Plain(Type::Short))];
    Reference "jdk.types.Reference" Role::Value,
        [("array", Form::Pooled(Type::OldObjectArray)), ("field", Form::Pooled(Type::OldObjectField)),
         ("object", Form::Pooled(Type::OldObject)), ("skip", INT)];
    GcRoot "jdk.types.OldObjectGcRoot" Role::Value, [("description", TEXT), ("system", TEXT), ("type", TEXT)];
    OldObjectSample "jdk.OldObjectSample" Role::Event("Old Object Sample"),
        [START, DURATION, THREAD, STACK, ("allocationTime", START.1), ("objectSize", BYTES), ("objectAge", SPAN),
         ("lastKnownHeapUsage", BYTES), ("object", Form::Pooled(Type::OldObject)), ("arrayElements", INT),
         ("root", Form::Pooled(Type::GcRoot))];
}

impl Type {
    pub(super) fn id(self) -> u64 {
        const FIRST_ID: u64 = 20;
        FIRST_ID + self as u64
    }

    /// Each type of event, with its name.
    pub(crate) fn events() -> impl Iterator<Item = (Type, &'static str)> {
        TYPES
            .iter()
            .filter(|(_, _, role, _)| matches!(role, Role::Event(_)))
            .map(|&(ty, name, ..)| (ty, name))
    }
}

/// The metadata is a tree like an XML document, whose words are numbered in a table.
struct Element {
    name: &'static str,
    attributes: Vec<(&'static str, String)>,
    children: Vec<Element>,
}

impl Element {
    fn new(name: &'static str) -> Element {
        Element { name, attributes: Vec::new(), children: Vec::new() }
    }

    fn with(mut self, key: &'static str, value: impl ToString) -> Element {
        self.attributes.push((key, value.to_string()));
        self
    }

    fn containing(mut self, child: Element) -> Element {
        self.children.push(child);
        self
    }

    fn encode<'e>(&'e self, out: &mut Encoder, number_of: &mut impl FnMut(&'e str) -> usize) {
        out.count(number_of(self.name)).count(self.attributes.len());
        for (key, value) in &self.attributes {
            out.count(number_of(key)).count(number_of(value));
        }
        out.count(self.children.len());
        self.children.iter().for_each(|child| child.encode(out, number_of));
    }
}

fn annotation(ty: Type) -> Element {
    Element::new("annotation").with("class", ty.id())
}

fn field(&(name, form): &Field) -> Element {
    let of_type = |ty: Type| Element::new("field").with("name", name).with("class", ty.id());
    match form {
        Form::Plain(ty) => of_type(ty),
        Form::Pooled(ty) => of_type(ty).with("constantPool", true),
        Form::List(ty) => of_type(ty).with("dimension", 1),
        Form::Measured(unit, value) => of_type(Type::Long).containing(annotation(unit).with("value", value)),
    }
}

fn class(&(ty, name, role, fields): &(Type, &str, Role, &[Field])) -> Element {
    const ANNOTATION: &str = "java.lang.annotation.Annotation";
    let class = Element::new("class").with("name", name).with("id", ty.id());
    let class = fields.iter().map(field).fold(class, Element::containing);
    match role {
        Role::Value => class,
        Role::Simple => class.with("simpleType", true),
        Role::Annotation => class.with("superType", ANNOTATION),
        Role::Unit => class.with("superType", ANNOTATION).containing(annotation(Type::ContentType)),
        Role::Event(label) => {
            class.with("superType", "jdk.jfr.Event").containing(annotation(Type::Label).with("value", label))
        }
    }
}

/// Writes the record that declares every type.
pub(super) fn write_metadata(out: &mut Encoder) {
    const METADATA_ID: u64 = 1;
    let root = Element::new("root")
        .containing(TYPES.iter().map(class).fold(Element::new("metadata"), Element::containing))
        .containing(Element::new("region").with("locale", "en_US").with("gmtOffset", 0));
    let (mut tree, mut words, mut numbers) = (Encoder::default(), Encoder::default(), FxHashMap::default());
    root.encode(&mut tree, &mut |word| {
        let next = numbers.len();
        *numbers.entry(word).or_insert_with(|| {
            words.text(word);
            next
        })
    });
    out.record(METADATA_RECORD, |out| {
        out.number(0).number(0).number(METADATA_ID).count(numbers.len());
        out.0.extend([words.0, tree.0].concat());
    });
}
