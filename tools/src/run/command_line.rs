//! The command line of `vm run`, in the spelling of `java`'s.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use nmt::Level;

use super::flags::{self, OPTIONS};
use super::settings::Settings;
use crate::log;
use bytecode::suggest::nearest;

/// Each stands for a `-XX:` flag.
const SIZE_OPTIONS: [(&str, &str); 3] =
    [("-Xms", "InitialHeapSize"), ("-Xmx", "MaxHeapSize"), ("-Xmn", "MaxNewSize")];

/// What they ask of HotSpot is always so here.
const ALREADY_TRUE: [&str; 3] = ["-Xshare:off", "-Xshare:auto", "-server"];

impl Settings {
    pub fn parse(words: Vec<OsString>) -> Result<Settings> {
        let mut settings = Settings {
            program: PathBuf::new(),
            arguments: Vec::new(),
            link_options: Vec::new(),
            options: vm::Options::default(),
            level: Level::Off,
            stack_depth: None,
            malloc_limit: None,
            print_statistics: None,
            disable_attach: false,
            use_perf_data: true,
            log: log::Settings::default(),
        };
        let mut plain = Vec::new();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            match &*word.to_string_lossy() {
                "--" => plain.extend(words.by_ref()),
                "-jar" => {}
                option @ ("-cp" | "-classpath" | "--class-path" | "--main") => {
                    let mut joined =
                        OsString::from(if option == "--main" { "--main=" } else { "--class-path=" });
                    joined.push(words.next().with_context(|| format!("{option} needs a value"))?);
                    settings.link_options.push(joined);
                }
                option if option.starts_with('-') => settings.apply(option)?,
                _ => plain.push(word),
            }
        }
        let (program, arguments) =
            plain.split_first().context("no program was given: vm run PROG [OPTIONS] [-- ARGS]")?;
        settings.program = program.into();
        settings.arguments = arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        settings.options.command = plain.join(" ".as_ref()).to_string_lossy().into_owned();
        settings.options.listed_as = settings.use_perf_data.then(|| program.to_string_lossy().into_owned());
        Ok(settings)
    }

    fn apply(&mut self, option: &str) -> Result<()> {
        let invalid = |problem: anyhow::Error| anyhow!("invalid option {option}: {problem}");
        if let Some(flag) = option.strip_prefix("-XX:") {
            return flags::apply(self, flag);
        } else if let Some((prefix, flag)) =
            SIZE_OPTIONS.iter().find(|(prefix, _)| option.starts_with(prefix))
        {
            let size = flags::size(&option[prefix.len()..]).map_err(invalid)?;
            return flags::apply(self, &format!("{flag}={}", size.0));
        } else if let Some(size) = option.strip_prefix("-Xss") {
            let size = flags::size(size).and_then(flags::stack_size).map_err(invalid)?;
            return flags::apply(self, &format!("ThreadStackSize={}", size.0.div_ceil(1024)));
        } else if let Some(text) = option.strip_prefix("-Xlog:").or((option == "-Xlog").then_some("")) {
            self.log.apply(text).map_err(invalid)?.iter().for_each(|warning| super::warn(warning));
        } else if let Some(file) = option.strip_prefix("-Xloggc:") {
            self.log.legacy.file = Some(file.into());
        } else if ["-Xint", "-Xmixed"].contains(&option) {
            self.options.compiler.enabled = option == "-Xmixed";
        } else if option == "-Xbatch" {
            self.options.compiler.in_background = false;
        } else if option == "-Xcomp" {
            let compiler = &mut self.options.compiler;
            (compiler.enabled, compiler.in_background, compiler.call_threshold) = (true, false, 0);
        } else if option == "-verbose:gc" {
            self.log.legacy.is_verbose = true;
        } else if let Some(property) = option.strip_prefix("-D").filter(|property| !property.is_empty()) {
            let (name, value) = property.split_once('=').unwrap_or((property, ""));
            self.options.properties.insert(name.into(), value.into());
        } else if ["-ea", "-enableassertions"].contains(&option) {
            self.options.properties.insert("vm.assertions".into(), "true".into());
        } else if ["-da", "-disableassertions"].contains(&option) {
            self.options.properties.remove("vm.assertions");
        } else if !ALREADY_TRUE.contains(&option) {
            bail!("unknown option {option}{}", advice(option));
        }
        self.options.flags.push(option.into());
        Ok(())
    }
}

fn advice(option: &str) -> String {
    const LISTED: &str = "; `vm run --help` lists the options, and the program's own go after `--`";
    if ["-h", "--help"].contains(&option) {
        return LISTED.into();
    }
    let names = OPTIONS.iter().filter_map(|(form, _)| form.split(['<', ' ']).next());
    let (stem, value) = option.split_at(option.find(|it: char| it.is_ascii_digit()).unwrap_or(option.len()));
    let flag = option.trim_start_matches(['-', 'X', 'x', ':']);
    let meant = nearest(stem, names).map(|name| format!("{name}{value}"));
    let meant = meant.filter(|_| stem.len() < 10).or_else(|| flags::nearest_spelling(flag));
    meant.map_or(LISTED.into(), |meant| format!("; did you mean {meant}?"))
}
