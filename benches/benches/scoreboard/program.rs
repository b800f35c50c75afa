//! A benchmark program, built for both VMs.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use tests::{Jdk, finish, vm};

use crate::measure::{Figures, measure};

/// What all runs have in common.
pub struct Rules<'r> {
    pub jdk: &'r Jdk,
    pub rounds: u32,
    pub options: &'r [String],
}

/// A VM, with options of its own.
#[derive(Clone, Copy)]
pub enum Contender<'c> {
    Vm(&'c [&'c str]),
    HotSpot(&'c [&'c str]),
}

pub struct Program {
    pub name: String,
    /// For `java`. The jars are those of a line `// classpath: ` in the source.
    class_path: String,
    expected: String,
    /// Holds the class files and `program.bc`.
    pub folder: tempfile::TempDir,
}

impl Program {
    /// Those in a folder of `benches/programs` whose paths from there contain one of `names`, if any are given.
    pub fn build_all(folder: &str, names: &[String], jdk: &Jdk) -> Result<Vec<Program>> {
        let root = tests::root().join("benches/programs");
        let mut sources = Vec::new();
        for entry in fs::read_dir(root.join(folder))? {
            let path = Path::new(folder).join(entry?.file_name()).display().to_string();
            if path.ends_with(".java") && (names.is_empty() || names.iter().any(|name| path.contains(name))) {
                sources.push(root.join(path));
            }
        }
        sources.sort();
        sources.iter().map(|source| Program::build(source, jdk)).collect()
    }

    fn build(source: &Path, jdk: &Jdk) -> Result<Program> {
        let folder = tempfile::tempdir()?;
        let text = fs::read_to_string(source)?;
        let jars = text.lines().find_map(|line| line.strip_prefix("// classpath: "));
        let class_path = jars.map_or(".".to_owned(), |jars| format!(".:{jars}"));
        let mut javac = jdk.tool("javac");
        javac.args(["-J-XX:TieredStopAtLevel=1", "-cp", &class_path, "-d", "."]).arg(source);
        finish(javac.current_dir(&folder)).success();
        let mut link = vm(["compile", "--quiet", ".", "-o", "program.bc"]);
        link.args(jars.iter().flat_map(|jars| ["-cp", jars]));
        finish(link.current_dir(&folder).env("JAVA_HOME", &jdk.home)).success();
        let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Program { name, class_path, expected: fs::read_to_string(source.with_extension("out"))?, folder })
    }

    pub fn run(&self, contender: Contender, rules: &Rules) -> Result<Figures> {
        let (mut command, options, program): (Command, _, &[&str]) = match contender {
            Contender::Vm(options) => (vm(["run"]), options, &["program.bc"]),
            Contender::HotSpot(options) => {
                (rules.jdk.tool("java"), options, &["-cp", &self.class_path, &self.name])
            }
        };
        command.current_dir(&self.folder).args(["-XX:+UseSerialGC", "-Xmx1g"]);
        command.args(options).args(rules.options);
        measure(command, program, &self.expected).with_context(|| self.name.clone())
    }

    /// The least figures of each contender. They take turns, so that a busy moment hits them alike.
    pub fn race<const N: usize>(&self, contenders: [Contender; N], rules: &Rules) -> Result<[Figures; N]> {
        eprintln!("{}", self.name);
        let mut least = [Figures::WORST; N];
        for _ in 0..rules.rounds {
            for (least, contender) in least.iter_mut().zip(contenders) {
                least.keep_least(self.run(contender, rules)?);
            }
        }
        Ok(least)
    }
}
