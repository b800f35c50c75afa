//! From the files on the command line to a class path and a main class.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bumpalo::Bump;

use super::class_path::{ClassPath, Found, Owner, folder_url};
use super::files::{files_under, has_extension, parse, read, root_of};
use super::jdk::Jdk;
use super::sources;
use crate::classfile::{Definition, Nesting, descriptor};

pub struct Program {
    pub class_path: ClassPath,
    /// With slashes.
    pub main: String,
}

impl Program {
    pub fn gather(
        jdk: &Jdk,
        inputs: &[PathBuf],
        libraries: &[PathBuf],
        main: Option<&str>,
    ) -> Result<Program> {
        let mut class_path = ClassPath::new(jdk.version);
        let mut sources = Vec::new();
        for input in inputs {
            let metadata = input.metadata().with_context(|| format!("cannot read {}", input.display()))?;
            let files = if metadata.is_dir() { files_under(input)? } else { vec![input.clone()] };
            let mut is_used = false;
            for file in files.into_iter().filter(|file| file.file_stem() != Some(OsStr::new("module-info"))) {
                if has_extension(&file, "java") {
                    let is_lower_case = file.extension().is_some_and(|it| it == "java");
                    ensure!(is_lower_case, "javac needs {} to end in .java, in lower case", file.display());
                    sources.push(file);
                } else if has_extension(&file, "class") {
                    add_class_file(&mut class_path, &file)?;
                } else if has_extension(&file, "jar") {
                    class_path.add(&file, Owner::Library)?;
                } else {
                    continue;
                }
                is_used = true;
            }
            let verb = if metadata.is_dir() { "holds no" } else { "is not a" };
            ensure!(is_used, "{} {verb} .java, .class or .jar file", input.display());
        }
        libraries.iter().try_for_each(|library| class_path.add(library, Owner::Library))?;
        if !sources.is_empty() {
            for (name, bytes) in sources::compile(jdk, &sources, &class_path)? {
                let place = format!("javac's {name}.class");
                class_path
                    .own
                    .insert(name, Found { bytes, place, location: String::new(), owner: Owner::Program });
            }
        }
        let main = match main {
            Some(name) => name.to_owned(),
            None => choose_main(&class_path, inputs)?,
        };
        let main = main.replace('.', "/");
        class_path.set_main(&main)?;
        Ok(Program { class_path, main })
    }
}

/// The file's neighbours, its own nested classes among them, need not be named.
fn add_class_file(class_path: &mut ClassPath, file: &Path) -> Result<()> {
    let mut found = Found {
        bytes: read(file)?,
        place: file.display().to_string(),
        location: String::new(),
        owner: Owner::Program,
    };
    let name = parse(&Bump::new(), &found.bytes, &found.place)?.name.to_owned();
    if let Some(root) = root_of(file, &name) {
        class_path.add(&root, Owner::Program)?;
        found.location = folder_url(&root.canonicalize()?);
    }
    class_path.own.entry(name).or_insert(found);
    Ok(())
}

/// The class that the first file is named for, or else the only one with a main method, or else the one that
/// a jar's manifest names.
fn choose_main(class_path: &ClassPath, inputs: &[PathBuf]) -> Result<String> {
    let arena = Bump::new();
    let classes = class_path.own.values().map(|found| parse(&arena, &found.bytes, &found.place));
    let classes = classes.collect::<Result<Vec<_>>>()?;
    let first = inputs.first().filter(|first| first.is_file()).and_then(|first| first.file_stem()?.to_str());
    let mut mains: Vec<&Definition> = classes.iter().filter(|class| class.declares_main()).collect();
    let named = classes.iter().find(|class| class.name.rsplit('/').next() == first);
    if let Some(named) = named
        .filter(|named| named.declares_main() || mains.iter().any(|main| named.superclass == Some(main.name)))
    {
        return Ok(named.name.to_owned());
    }
    let is_in_first = |class: &&Definition| {
        class.source.strip_suffix(".java") == first && class.nesting == Nesting::TopLevel
    };
    if mains.iter().any(is_in_first) {
        mains.retain(is_in_first);
    }
    let declared = inputs.iter().find_map(|jar| class_path.declared_main(jar));
    match (&mains[..], declared.or(named.map(|named| named.name))) {
        ([main], _) => Ok(main.name.to_owned()),
        ([], Some(name)) => Ok(name.to_owned()),
        ([], None) if classes.is_empty() => bail!("no input names a main class: give one with --main"),
        ([], None) => bail!("no class has a method `void main(String[])` or `void main()`"),
        (several, _) => {
            let names: Vec<String> = several.iter().map(|class| descriptor::dotted(class.name)).collect();
            bail!("several classes have a main method: choose one of {} with --main", names.join(", "))
        }
    }
}
