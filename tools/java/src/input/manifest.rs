//! The main section of a jar's manifest, read as `java` reads it.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

#[derive(Default)]
pub(super) struct Manifest(Vec<String>);

impl Manifest {
    pub(super) const PATH: &str = "META-INF/MANIFEST.MF";

    pub(super) fn parse(bytes: &[u8]) -> Manifest {
        let mut rest = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        // A line may be continued in the middle of a character, so lines are joined before they are decoded.
        let mut lines: Vec<Vec<u8>> = Vec::new();
        loop {
            let (line, tail) = rest.split_at(memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len()));
            rest = tail.strip_prefix(b"\r\n").or(tail.get(1..)).unwrap_or_default();
            match (line, lines.last_mut()) {
                ([], _) => {
                    return Manifest(lines.iter().map(|line| String::from_utf8_lossy(line).into()).collect());
                }
                ([b' ', more @ ..], Some(last)) => last.extend(more),
                _ => lines.push(line.to_vec()),
            }
        }
    }

    /// Of an attribute that is repeated, the last counts.
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        let mut pairs = self.0.iter().rev().filter_map(|line| line.split_once(':'));
        pairs.find(|(found, _)| found.eq_ignore_ascii_case(key)).map(|(_, value)| value.trim())
    }

    /// What exists of the `Class-Path`, which is a list of URLs in which a folder ends in a slash.
    pub(super) fn class_path(&self, jar: &Path) -> Vec<PathBuf> {
        let existing = |url: &str| {
            let name = percent_decode_str(url.trim_start_matches("file:")).decode_utf8_lossy();
            let path = jar.parent()?.join(&*name);
            if url.ends_with('/') || url == "." { path.is_dir() } else { path.is_file() }.then_some(path)
        };
        self.get("Class-Path").unwrap_or_default().split_whitespace().filter_map(existing).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Manifest;

    #[test]
    fn reads_every_line_end_and_takes_the_last_of_a_repeated_attribute() {
        for end in ["\n", "\r\n", "\r"] {
            let text =
                ["Main-Class: First", "main-class: a.", " Second", "", "Main-Class: Section"].join(end);
            assert_eq!(Manifest::parse(text.as_bytes()).get("Main-Class"), Some("a.Second"));
        }
    }

    #[test]
    fn joins_a_character_that_is_split_over_two_lines() {
        assert_eq!(Manifest::parse(b"Main-Class: Caf\xc3\r\n \xa9\r\n").get("Main-Class"), Some("Café"));
    }

    #[test]
    fn class_path_has_escapes_and_only_a_slash_makes_a_folder() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        std::fs::write(path("é +.jar"), "").unwrap();
        ["classes", "plain"].into_iter().for_each(|name| std::fs::create_dir(path(name)).unwrap());
        let manifest = Manifest::parse(b"Class-Path: %C3%A9%20+.jar plain classes/ absent.jar\n");
        assert_eq!(manifest.class_path(&path("app.jar")), [path("é +.jar"), path("classes")]);
    }
}
