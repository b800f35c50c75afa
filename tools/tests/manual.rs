//! The manual's tables follow from the tables in the code. `UPDATE_MANUAL=1` rewrites them.

use std::path::Path;
use std::{env, fs};

use bytecode::assembly;
use bytecode::{Builtin, Instruction, Module, Opcode};
use tools::run;

/// Compares the rows of the table that has these headings.
fn check_table(page: &str, headings: &str, rows: impl Iterator<Item = Vec<String>>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(page);
    let text = fs::read_to_string(&path).unwrap();
    let opening = format!("{headings}\n|{}\n", "---|".repeat(headings.matches('|').count() - 1));
    let (before, rest) = text.split_once(&opening).expect("the page has the table");
    let after: String = rest.split_inclusive('\n').skip_while(|line| line.starts_with('|')).collect();
    let escape = |cells: Vec<String>| cells.iter().map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>();
    let rows: String = rows.map(|cells| format!("| {} |\n", escape(cells).join(" | "))).collect();
    let current = format!("{before}{opening}{rows}{after}");
    if env::var_os("UPDATE_MANUAL").is_some() {
        fs::write(path, current).unwrap();
    } else {
        assert!(text == current, "{page} is out of date: UPDATE_MANUAL=1 cargo test -p tools --test manual");
    }
}

#[test]
fn every_instruction_is_listed() {
    let row = |opcode: &Opcode| {
        let form = assembly::form(&Instruction::blank(opcode.number).unwrap());
        vec![format!("{:02x}", opcode.number), format!("`{form}`"), opcode.meaning.to_owned()]
    };
    check_table("bytecode.md", "| Opcode | Instruction | Meaning |", Opcode::ALL.iter().map(row));
}

#[test]
fn every_built_in_is_listed() {
    let program =
        assembly::assemble("empty".as_ref(), b"class Main\nstatic method main()\nret\nend\nend").unwrap();
    let mut module = Module::decode(&program).unwrap();
    let hierarchy = module.verify().unwrap();
    let name = |ty| module.type_name(ty).rsplit('.').next().unwrap().to_owned();
    let row = |builtin: &Builtin| {
        let signature = builtin.signature(&hierarchy);
        let parameters = builtin.parameter_names().iter().zip(signature.parameters);
        let parameters: Vec<_> =
            parameters.map(|(parameter, ty)| format!("{parameter}: {}", name(ty))).collect();
        let result = signature.result.map_or(String::new(), |ty| format!(": {}", name(ty)));
        vec![format!("`{}({}){result}`", builtin.name(), parameters.join(", ")), builtin.meaning().to_owned()]
    };
    check_table("built-ins.md", "| Built-in | Meaning |", Builtin::ALL.iter().map(row));
}

#[test]
fn every_option_is_listed() {
    let rows = run::reference().map(|(form, help)| vec![format!("`{form}`"), help.to_owned()]);
    check_table("options.md", "| Option | Meaning |", rows);
}

/// As GitHub makes them from headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept =
            heading.trim().chars().filter(|letter| letter.is_alphanumeric() || " -_".contains(*letter));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let text = fs::read_to_string(page).unwrap();
    text.lines().filter(|line| line.starts_with('#')).map(|line| anchor(line.trim_matches('#'))).collect()
}

#[test]
fn pages_are_whole_and_their_links_lead_somewhere() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages =
        pages.filter(|path| path.is_file()).chain(["README.md", "nmt/README.md"].map(|it| root.join(it)));
    let link = regex_lite::Regex::new(r"\]\(([^)#: ]*)(?:#([^) ]+))?\)").unwrap();
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        assert!(!text.contains("<<<<<<<") && !text.contains(">>>>>>>"), "{page:?} has a conflict marker");
        for found in link.captures_iter(&text) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_anchor = || found.get(2).is_none_or(|it| anchors(&target).contains(&it.as_str().into()));
            assert!(target.exists() && has_anchor(), "{page:?} has the broken link {}", &found[0]);
        }
    }
}
