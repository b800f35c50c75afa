//! The classes and members that the linker looks for, or that the code which it writes calls.

use crate::classfile::Member;

pub const ENUM: &str = "java/lang/Enum";
pub const RECORD: &str = "java/lang/Record";
pub const NUMBER: &str = "java/lang/Number";
pub const SERIALIZABLE: &str = "java/io/Serializable";
pub const CLASS: &str = "java/lang/Class";
pub const CHARSET: &str = "java/nio/charset/Charset";
pub const RESOURCE_BUNDLE: &str = "java/util/ResourceBundle";
pub const PROXY: &str = "java/lang/reflect/Proxy";
pub const PROXY_PREFIX: &str = "jdk/proxy1/$Proxy";
pub const VAR_HANDLE: &str = "java/lang/invoke/VarHandle";
pub const VAR_HANDLE_TYPE: &str = "Ljava/lang/invoke/VarHandle;";

/// The package of the kernel's own classes, which a user's classes may share.
pub const KERNEL_PACKAGE: &str = "vm/";
pub const BUILTINS: &str = "vm/Builtins";
pub const INTRINSICS: &str = "vm/Intrinsics";
pub const LOCALE_BUNDLES: &str = "vm/LocaleBundles";
pub const CLASSES: &str = "vm/reflect/Classes";
pub const MEMBERS: &str = "vm/reflect/Members";
pub const RESOURCES: &str = "vm/Resources";
pub const NEEDS: &str = "vm/Needs";
pub const FIELDS: &str = "vm/lowering/Fields";
/// Receives the static methods that the linker writes.
pub const GENERATED: &str = "vm/lowering/Generated";
pub const PLACES: &str = "vm/lowering/Places";
pub const UPDATERS: &str = "vm/lowering/Updaters";

pub const BASE_MODULE: &str = "java.base";
/// How the names of all the JDK's packages start.
pub const JDK_PACKAGES: [&str; 10] = [
    "java/",
    "javax/",
    "jdk/",
    "sun/",
    "com/sun/",
    "org/w3c/",
    "org/xml/",
    "org/ietf/",
    "org/jcp/",
    "netscape/",
];

/// Those whose classes programs may serialise.
pub const PUBLIC_PACKAGES: &str = "java/";
/// Those whose classes read the files beside them by computed names, and make instances of class literals.
pub const REFLECTIVE_PACKAGES: [&str; 7] = [
    "com/sun/",
    "jdk/xml/",
    "javax/management/",
    "java/time/chrono/Hijrah",
    "sun/security/",
    "javax/security/auth/x500/",
    "jdk/internal/net/http/",
];

/// The files of the JDK that lie beside the run-time image.
pub const HOME_FILES: [&str; 5] = [
    "lib/tzdb.dat",
    "conf/logging.properties",
    "lib/security/cacerts",
    "lib/security/blocked.certs",
    "lib/security/public_suffix_list.dat",
];
/// More of them, which are settings among pages of comments.
pub const HOME_SETTINGS: [&str; 2] = ["conf/net.properties", "conf/security/java.security"];
/// The file that the kernel's probe makes of how the JDK writes numbers in each locale.
pub const NUMBER_DATA: &str = "vm/numbers.txt";

pub const SERVICES: &str = "META-INF/services/";
/// The files on a class path that are code, and not resources.
pub const CODE_ENDINGS: [&str; 4] = [".class", ".java", ".jar", ".bc"];

/// The JDK's own files that it finds by name. The kernel embeds the binary ones where they are read.
pub const TEXT_ENDINGS: [&str; 5] = [".properties", ".xml", ".dtd", ".xsd", ".txt"];

/// The methods by which a class that is found by name gives an instance.
pub const CREATORS: [&str; 2] = ["<init>", "provider"];
/// The constructors that a library is likely to call on whatever class it is handed.
pub const LIKELY_CONSTRUCTORS: [&str; 2] = ["()V", "(Ljava/lang/String;)V"];
pub const LIKELY_FIELD: &str = "TYPE";
/// The packages whose classes a script may name without saying so.
pub const IMPORTED_PACKAGES: [&str; 4] = ["java.lang.", "java.util.", "java.io.", "java.math."];
pub const SERIAL_METHODS: [&str; 6] =
    ["writeObject", "readObject", "readObjectNoData", WRITE_REPLACE, "readResolve", "$deserializeLambda$"];
pub const WRITE_REPLACE: &str = "writeReplace";
/// Comes between the name of a lambda's host and its number.
pub const LAMBDA_INFIX: &str = "$$Lambda$";
/// The classes, in one JDK or another, to whose methods serialisation makes handles.
pub const SERIAL_HELPERS: [&str; 2] = ["java/io/Bits", "jdk/internal/util/ByteArray"];
pub const SERIAL_FIELDS: [&str; 2] = ["serialVersionUID", "serialPersistentFields"];

/// The platform's beans are registered under subtypes of this, and give values of the types below.
pub const MANAGED: &str = "java/lang/management/PlatformManagedObject";
pub const MANAGED_VALUES: [&str; 7] = [
    "java/lang/management/MemoryUsage",
    "java/lang/management/MemoryType",
    "java/lang/management/ThreadInfo",
    "java/lang/management/LockInfo",
    "java/lang/management/MonitorInfo",
    "java/lang/Thread$State",
    "java/lang/StackTraceElement",
];

/// The endings of the types of the static fields in which a JDK class registers its instances.
pub const REGISTRY_TYPES: [&str; 3] = ["Map;", "Set;", "List;"];

macro_rules! members {
    ($($constant:ident = $class:tt $name:literal $descriptor:literal;)*) => {
        $(pub const $constant: Member = Member::new($class, $name, $descriptor);)*
    };
}

members! {
    LAUNCH = "vm/Launcher" "main" "([Ljava/lang/String;)V";
    MAIN = INTRINSICS "main" "([Ljava/lang/String;)V";
    INITIALIZER_FAILED = "java/lang/FailedInitializer" "note" "(Ljava/lang/Throwable;I)Ljava/lang/Throwable;";
    NO_SUCH_CLASS = CLASS "absent" "(Ljava/lang/String;)Ljava/lang/Class;";
    FIND_CLASS = CLASS "named" "(Ljava/lang/String;Z)Ljava/lang/Class;";
    FIND_RESOURCE = RESOURCES "index" "(I)Ljava/lang/String;";
    LOAD_SERVICE = "java/util/ServiceLoader" "providerNames" "()Ljava/util/List;";
    CALL_HANDLER = PROXY "call" "(Ljava/lang/reflect/Proxy;Ljava/lang/Class;I[Ljava/lang/Object;)Ljava/lang/Object;";
    CALL_HANDLE = "java/lang/invoke/MethodHandle" "callFrom" "(Ljava/lang/invoke/MethodHandle;ZLjava/lang/String;[Ljava/lang/Object;)Ljava/lang/Object;";
    LOOKUP_IN = "java/lang/invoke/MethodHandles" "lookupIn" "(Ljava/lang/Class;)Ljava/lang/invoke/MethodHandles$Lookup;";
    RUN = "java/lang/Runnable" "run" "()V";
    MISSING = "vm/Unsupported" "missing" "(Ljava/lang/String;)Ljava/lang/Error;";
    MISSING_METHOD = "vm/Unsupported" "missingMethod" "(Ljava/lang/String;)Ljava/lang/Error;";
    MISSING_FIELD = "vm/Unsupported" "missingField" "(Ljava/lang/String;)Ljava/lang/Error;";
    CLONE = BUILTINS "clone" "(Ljava/lang/Object;)Ljava/lang/Object;";
    CLASS_OF = CLASS "of" "(I)Ljava/lang/Class;";
    OPEN_RESOURCE = RESOURCES "open" "(Ljava/lang/String;)Ljava/io/InputStream;";
    FORMAT_MESSAGE = "vm/Messages" "format" "(Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/String;";

    SERIALIZE_LAMBDA = "vm/lowering/Lambdas" "serialized" "(Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/Object;";
    CONCATENATE = BUILTINS "stringConcat" "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;";
    STRING_EQUALS = "java/lang/String" "equals" "(Ljava/lang/Object;)Z";
    OBJECT_TEXT = "vm/lowering/Strings" "of" "(Ljava/lang/Object;)Ljava/lang/String;";
    OBJECTS_EQUAL = "java/util/Objects" "equals" "(Ljava/lang/Object;Ljava/lang/Object;)Z";
    OBJECT_HASH = "java/util/Objects" "hashCode" "(Ljava/lang/Object;)I";
    COMPARE_FLOATS = "java/lang/Float" "compare" "(FF)I";
    COMPARE_DOUBLES = "java/lang/Double" "compare" "(DD)I";
    IS_ENUM_CONSTANT = "vm/lowering/Patterns" "isConstant" "(Ljava/lang/Object;ZLjava/lang/String;)Z";
    IS_NUMBER = "vm/lowering/Patterns" "isNumber" "(Ljava/lang/Object;I)Z";

    FIELD_HANDLE = VAR_HANDLE "ofField" "(ILjava/lang/Class;)Ljava/lang/invoke/VarHandle;";
    ARRAY_HANDLE = VAR_HANDLE "ofArray" "(Ljava/lang/Class;)Ljava/lang/invoke/VarHandle;";
    VIEW_HANDLE = VAR_HANDLE "ofView" "(Ljava/lang/Class;Ljava/nio/ByteOrder;)Ljava/lang/invoke/VarHandle;";
    ACCESS = VAR_HANDLE "access" "(ILjava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
    REFLECT_FIELD = "java/lang/reflect/Field" "of"
        "(ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Class;I)Ljava/lang/reflect/Field;";
    NO_SUCH_FIELD = "java/lang/reflect/Field" "absent" "(Ljava/lang/String;)Ljava/lang/reflect/Field;";
}

/// By the types that each takes: the calls that turn a value into a string that is not null.
pub const TEXT_OF: [(&[&str], Member); 7] = [
    (&["Z"], Member::new("java/lang/String", "valueOf", "(Z)Ljava/lang/String;")),
    (&["C"], Member::new("java/lang/String", "valueOf", "(C)Ljava/lang/String;")),
    (&["B", "S", "I"], Member::new("java/lang/Integer", "toString", "(I)Ljava/lang/String;")),
    (&["J"], Member::new("java/lang/Long", "toString", "(J)Ljava/lang/String;")),
    (&["F"], Member::new("java/lang/Float", "toString", "(F)Ljava/lang/String;")),
    (&["D"], Member::new("java/lang/Double", "toString", "(D)Ljava/lang/String;")),
    (
        &["Ljava/lang/String;"],
        Member::new("vm/lowering/Strings", "of", "(Ljava/lang/String;)Ljava/lang/String;"),
    ),
];
