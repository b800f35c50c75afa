//! What the linker knows about the JDK stays in `src/platform`.

use std::path::Path;

#[test]
fn no_other_module_names_a_class_of_the_jdk_or_the_kernel() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let literal = regex_lite::Regex::new(r#""[^"\s]*?\bL?(java|javax|jdk|sun|vm)/[a-zA-Z]+[/;"]"#).unwrap();
    // The class file format names some itself, and the cache's folder only looks like one.
    let exempt = ["platform", "classfile", "input/cache.rs"].map(|path| sources.join(path));
    let files = walkdir::WalkDir::new(&sources).into_iter().map(|entry| entry.unwrap().into_path());
    for file in files.filter(|path| path.is_file() && !exempt.iter().any(|it| path.starts_with(it))) {
        let text = std::fs::read_to_string(&file).unwrap();
        assert_eq!(literal.find(&text).map(|found| found.as_str()), None, "in {}", file.display());
    }
}
