//! The calls that the linker does not lower as calls, or not always.

use std::sync::LazyLock;

use bytecode::FenceKind;
use rustc_hash::FxHashMap;

use super::names::{BUILTINS, CLASS, INTRINSICS, MISSING, VAR_HANDLE};
use crate::classfile::Member;

/// A call that becomes instructions.
#[derive(Clone, Copy)]
pub enum Intrinsic {
    Builtin,
    TypeOf,
    TypeId,
    FeatureVersion,
    Bitcast,
    Fence(FenceKind),
    LeadingZeros,
    /// Takes whatever its caller passes.
    HandleCall,
    /// Tells HotSpot something that this VM has no use for.
    Ignored,
}

/// A call that names a field or an element, or accesses one that is named so.
#[derive(Clone, Copy)]
pub enum Addressing {
    Lookup,
    PrivateLookup,
    ArrayHandle,
    ViewHandle,
    FindHandle,
    /// With the lookup as an argument.
    FindHandleWith,
    UnreflectHandle,
    DeclaredField,
    NewUpdater,
    FieldOffset,
    ArrayBase,
    ArrayScale,
    Initialize,
    HandleAccess,
    MemoryAccess,
}

/// A call that a constant string can settle.
#[derive(Clone, Copy)]
pub enum Naming {
    Format,
    Class,
    ClassResource,
    /// The kernel says that it lacks something.
    Missing,
}

#[derive(Clone, Copy)]
pub enum Special {
    Intrinsic(Intrinsic),
    Addressing(Addressing),
    Naming(Naming),
}

type Names = &'static [&'static str];

const ANY: Names = &[];
const UNSAFE: Names = &["jdk/internal/misc/Unsafe", "sun/misc/Unsafe"];
const FENCES: Names = &[INTRINSICS, VAR_HANDLE, UNSAFE[0], UNSAFE[1]];
const HANDLES: Names = &["java/lang/invoke/MethodHandles"];
const LOOKUP: Names = &["java/lang/invoke/MethodHandles$Lookup"];
const UPDATERS: Names = &[
    "java/util/concurrent/atomic/AtomicIntegerFieldUpdater",
    "java/util/concurrent/atomic/AtomicLongFieldUpdater",
    "java/util/concurrent/atomic/AtomicReferenceFieldUpdater",
];

/// Classes, the names of methods of theirs, and what those are. The first row that matches counts.
const CALLS: &[(Names, Names, Special)] = {
    use Special::{Addressing as A, Intrinsic as I, Naming as N};
    &[
        (&[BUILTINS], ANY, I(Intrinsic::Builtin)),
        (&[INTRINSICS], &["typeOf"], I(Intrinsic::TypeOf)),
        (&[INTRINSICS], &["typeId"], I(Intrinsic::TypeId)),
        (&[INTRINSICS], &["featureVersion"], I(Intrinsic::FeatureVersion)),
        (
            &[INTRINSICS, "java/lang/Float", "java/lang/Double"],
            &["floatToRawIntBits", "intBitsToFloat", "doubleToRawLongBits", "longBitsToDouble"],
            I(Intrinsic::Bitcast),
        ),
        (FENCES, &["acquireFence", "loadFence", "loadLoadFence"], I(Intrinsic::Fence(FenceKind::Acquire))),
        (FENCES, &["releaseFence", "storeFence", "storeStoreFence"], I(Intrinsic::Fence(FenceKind::Release))),
        (FENCES, &["fullFence"], I(Intrinsic::Fence(FenceKind::Full))),
        (&["java/lang/Integer"], &["numberOfLeadingZeros"], I(Intrinsic::LeadingZeros)),
        (
            &["jdk/internal/reflect/Reflection"],
            &["registerMethodsToFilter", "registerFieldsToFilter"],
            I(Intrinsic::Ignored),
        ),
        (&["java/lang/invoke/MethodHandle"], &["invoke", "invokeExact"], I(Intrinsic::HandleCall)),
        (&["jdk/internal/access/SharedSecrets"], &["ensureClassInitialized"], A(Addressing::Initialize)),
        (HANDLES, &["lookup"], A(Addressing::Lookup)),
        (HANDLES, &["privateLookupIn"], A(Addressing::PrivateLookup)),
        (HANDLES, &["arrayElementVarHandle"], A(Addressing::ArrayHandle)),
        (HANDLES, &["byteArrayViewVarHandle"], A(Addressing::ViewHandle)),
        (LOOKUP, &["findVarHandle", "findStaticVarHandle"], A(Addressing::FindHandle)),
        (&["jdk/internal/invoke/MhUtil"], &["findVarHandle"], A(Addressing::FindHandleWith)),
        (&["java/lang/invoke/ConstantBootstraps"], &["fieldVarHandle"], A(Addressing::FindHandleWith)),
        (LOOKUP, &["unreflectVarHandle"], A(Addressing::UnreflectHandle)),
        (LOOKUP, &["ensureInitialized"], A(Addressing::Initialize)),
        (&[CLASS], &["getDeclaredField"], A(Addressing::DeclaredField)),
        (UPDATERS, &["newUpdater"], A(Addressing::NewUpdater)),
        (&[VAR_HANDLE], ANY, A(Addressing::HandleAccess)),
        (UNSAFE, &["objectFieldOffset", "staticFieldOffset"], A(Addressing::FieldOffset)),
        (UNSAFE, &["arrayBaseOffset"], A(Addressing::ArrayBase)),
        (UNSAFE, &["arrayIndexScale"], A(Addressing::ArrayScale)),
        (UNSAFE, &["ensureClassInitialized"], A(Addressing::Initialize)),
        (UNSAFE, ANY, A(Addressing::MemoryAccess)),
        (&["java/lang/String"], &["format", "formatted"], N(Naming::Format)),
        (&[CLASS], &["forName"], N(Naming::Class)),
        (&[CLASS], &["getResourceAsStream"], N(Naming::ClassResource)),
        (&[MISSING.class], &[MISSING.name], N(Naming::Missing)),
    ]
};

/// The natives by which any JDK class tells HotSpot where its other natives and its fields are.
pub const REGISTRATIONS: [&str; 3] = ["registerNatives", "initIDs", "init"];

pub fn special(call: Member) -> Option<Special> {
    static BY_CLASS: LazyLock<FxHashMap<&str, Vec<(Names, Special)>>> = LazyLock::new(|| {
        let mut by_class: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &(classes, names, special) in CALLS {
            classes.iter().for_each(|&class| by_class.entry(class).or_default().push((names, special)));
        }
        by_class
    });
    let mut rows = BY_CLASS.get(call.class)?.iter();
    rows.find(|(names, _)| names.is_empty() || names.contains(&call.name)).map(|&(_, special)| special)
}

/// What javac uses `invokedynamic` for.
#[derive(Clone, Copy)]
pub enum Bootstrap {
    Concatenation,
    Lambda,
    RecordMethod,
    PatternSwitch,
}

const BOOTSTRAPS: [(&str, Bootstrap); 4] = [
    ("java/lang/invoke/StringConcatFactory", Bootstrap::Concatenation),
    ("java/lang/invoke/LambdaMetafactory", Bootstrap::Lambda),
    ("java/lang/runtime/ObjectMethods", Bootstrap::RecordMethod),
    ("java/lang/runtime/SwitchBootstraps", Bootstrap::PatternSwitch),
];

pub fn bootstrap(method: Member) -> Option<Bootstrap> {
    BOOTSTRAPS.iter().find(|(class, _)| *class == method.class).map(|&(_, bootstrap)| bootstrap)
}
