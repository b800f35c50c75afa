//! Call chains: why something is in the program, and what leads to something that is missing.

use std::fmt::Write;

use anyhow::{Result, bail};

use super::reach::{Cause, Reach, Site};
use crate::classfile::{Member, descriptor};
use crate::platform::names;

/// Lines like those of a stack trace, from a site back to the start of the program.
pub(super) fn chain(reach: &Reach, cause: Cause) -> String {
    let mut text = String::new();
    for Site { method, line } in std::iter::successors(cause, |site| reach.causes[&site.method]) {
        let Member { class, name, .. } = reach.table.method_member(method);
        if reach.table.method(method).marks.table && !text.is_empty() {
            return text + "\n\tby reflection";
        }
        let place = match (reach.table.class(method.class).source, line) {
            _ if [names::LAUNCH.class, names::INTRINSICS].contains(&class) && !text.is_empty() => continue,
            ("", _) => "Unknown Source".to_owned(),
            (source, 0) => source.to_owned(),
            (source, line) => format!("{source}:{line}"),
        };
        let _ = write!(text, "\n\tat {}.{name}({place})", descriptor::dotted(class));
    }
    if text.is_empty() { "\n\tby the VM itself".to_owned() } else { text }
}

/// Why the class or the methods of this name are linked. The package may be left out.
pub fn explain(reach: &Reach, name: &str) -> Result<String> {
    let plain = |name: &str| format!(".{}", name.replace(['/', '$', '#'], "."));
    let wanted = plain(name.split('(').next().unwrap_or(name).trim());
    let mut answers = Vec::new();
    for (id, &named) in &reach.classes {
        let class = descriptor::dotted(reach.table.class(*id).name);
        if plain(&class).ends_with(&wanted) {
            answers.push(match reach.instantiated.get(id) {
                Some(&created) => format!("{class} is instantiated{}", chain(reach, created)),
                None => format!("{class} is used{}", chain(reach, named)),
            });
        }
    }
    for &method in &reach.found {
        let member = reach.table.method_member(method);
        if plain(&format!("{}.{}", member.class, member.name)).ends_with(&wanted) {
            let mut answer = format!(
                "{} is called{}",
                reach.table.method_name(method),
                chain(reach, reach.causes[&method])
            );
            if let Some(&created) =
                reach.instantiated.get(&method.class).filter(|_| reach.table.method(method).is_virtual())
            {
                answer += &format!("\nand its class is instantiated{}", chain(reach, created));
            }
            answers.push(answer);
        }
    }
    if answers.is_empty() {
        bail!("no class or method named `{name}` is linked into the program");
    }
    Ok(answers.join("\n\n"))
}
