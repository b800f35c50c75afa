//! `Compiler.codecache` and `Compiler.perfmap`. Scripts read their replies, so those are laid out as HotSpot's.

use super::arguments::{Arguments, Reply};
use crate::runtime::Vm;
use crate::runtime::code::FrameKind;

pub(super) const PERF_MAP_HELP: &str = "Write the addresses and names of compiled methods, for Linux's perf.

Impact: Low

Syntax: Compiler.perfmap [<filename>]

\tfilename : by default /tmp/perf-%p.map, where perf looks for it; %p stands for the process id";

pub(super) fn code_cache(vm: &Vm) -> String {
    let compiler = vm.back_ends.compiler.as_ref();
    let statistics = compiler.map(|compiler| compiler.statistics()).unwrap_or_default();
    let [start, top, end] = statistics.bounds;
    let [size, used, free] = [end - start, top - start, end - top].map(|bytes| bytes / 1024);
    let status = match compiler {
        None => "disabled (interpreter mode)",
        Some(_) if statistics.did_not_fit > 0 => "enabled, but some methods have found no room",
        Some(_) => "enabled",
    };
    format!(
        "CodeCache: size={size}Kb used={used}Kb max_used={used}Kb free={free}Kb\n \
         bounds [{start:#018x}, {top:#018x}, {end:#018x}]\n \
         nmethods={}, refused={}, full_count={}\nCompilation: {status}\n",
        statistics.compiled, statistics.refused, statistics.did_not_fit,
    )
}

pub(super) fn perf_map(vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::split(words)?;
    let name = arguments.positional("filename").unwrap_or_else(|_| "/tmp/perf-%p.map".into());
    arguments.finish()?;
    let translations = vm.state.code.translations();
    let compiled = translations.iter().filter(|translation| translation.kind() != FrameKind::Interpreted);
    let lines = compiled.map(|it| {
        let name = it.unit.name(&vm.state.program).replace(char::is_control, " ");
        format!("{:#018x} {:#018x} {name}\n", it.start.as_ptr().addr(), it.size)
    });
    let text: String = lines.collect();
    drop(translations);
    let path = name.replace("%p", &std::process::id().to_string());
    let written = nmt::output::write_file(path.as_ref(), |file| file.write_all(text.as_bytes()));
    written.map(|()| String::new()).map_err(|error| error.to_string())
}
