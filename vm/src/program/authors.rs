//! Whose code a class is. Reports name the user's own line before a library's, and that before the platform's.

use bytecode::{Class, ClassId};

use super::Program;

/// In the order in which they are blamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Author {
    User,
    Library,
    /// The JDK and the kernel.
    Platform,
}

impl Program {
    pub(crate) fn author(&self, class: ClassId) -> Author {
        match self.module.class(class) {
            Class { library: false, .. } => Author::User,
            Class { attributes, .. } if attributes & Class::PLATFORM == 0 => Author::Library,
            _ => Author::Platform,
        }
    }

    /// Whether it is a part of the platform that only ever works for its caller.
    pub(crate) fn is_plumbing(&self, class: ClassId) -> bool {
        let name = &self.module.class(class).name;
        self.author(class) == Author::Platform
            && ["java.", "vm.", "sun.nio.", "jdk.internal.misc."].iter().any(|start| name.starts_with(start))
    }

    /// Such as `java.util`.
    pub(crate) fn package(&self, class: ClassId) -> &str {
        self.module.class(class).name.rsplit_once('.').map_or("", |(package, _)| package)
    }
}
