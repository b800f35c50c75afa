//! Which modules of a crate import which.
//!
//! A name counts as an import of the file that defines it, however it is re-exported. Only modules side by
//! side are compared, each with all that is inside it. So a folder's `mod.rs` may both use its files and
//! define what they share.

use std::collections::BTreeMap;

use crate::paths::{Names, Segments};

/// For each module in one folder, the others that it imports, and a file that does so.
pub type Graph = BTreeMap<String, BTreeMap<String, String>>;

/// More re-exports in a row than any name goes through.
const LONGEST_CHAIN: usize = 8;

struct File {
    name: String,
    names: Names,
}

pub struct Crate {
    modules: BTreeMap<Segments, File>,
}

impl Crate {
    /// Takes each file's path below `src`, and its text. Files of tests are left out.
    pub fn parse<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Crate {
        let mut modules = BTreeMap::new();
        for (name, text) in files {
            let mut module: Segments = name.trim_end_matches(".rs").split('/').map(String::from).collect();
            module.pop_if(|last| last == "mod" || name == "lib.rs");
            if !module.iter().any(|segment| segment == "tests") {
                modules.insert(module, File { name: name.into(), names: Names::of(text) });
            }
        }
        Crate { modules }
    }

    /// The graph of each folder.
    pub fn graphs(&self) -> BTreeMap<Segments, Graph> {
        let mut graphs: BTreeMap<Segments, Graph> = BTreeMap::new();
        for (module, file) in &self.modules {
            if let Some((name, folder)) = module.split_last() {
                graphs.entry(folder.to_vec()).or_default().entry(name.clone()).or_default();
            }
            for target in self.imports_of(module, &file.names) {
                let shared = module.iter().zip(&target).take_while(|(ours, theirs)| ours == theirs).count();
                if let (Some(from), Some(to)) = (module.get(shared), target.get(shared)) {
                    let graph = graphs.entry(module[..shared].to_vec()).or_default();
                    graph.entry(from.clone()).or_default().entry(to.clone()).or_insert(file.name.clone());
                }
            }
        }
        graphs
    }

    fn imports_of(&self, module: &Segments, names: &Names) -> Vec<Segments> {
        let mut paths: Vec<Segments> = names.paths.iter().cloned().collect();
        for glob in names.paths.iter().filter_map(|path| path.strip_suffix(&["*".to_owned()])) {
            let source = self.modules.get(&self.resolve(module.clone(), glob, LONGEST_CHAIN));
            let aliases = source.into_iter().flat_map(|file| file.names.aliases.keys());
            let used = aliases.filter(|alias| names.words.contains(*alias));
            paths.extend(used.map(|alias| [glob, std::slice::from_ref(alias)].concat()));
        }
        paths.iter().map(|path| self.resolve(module.clone(), path, LONGEST_CHAIN)).collect()
    }

    /// The module that defines what `path` means in `module`. For another crate's item, that is `module`.
    fn resolve(&self, mut module: Segments, path: &[String], hops: usize) -> Segments {
        for (index, segment) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(segment)].concat();
            match segment.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ if self.modules.contains_key(&child) => module = child,
                _ => {
                    let alias = self.modules.get(&module).and_then(|file| file.names.aliases.get(segment));
                    return match alias.filter(|_| hops > 0 && segment != "*") {
                        Some(alias) => self.resolve(module, &[alias, &path[index + 1..]].concat(), hops - 1),
                        None => module,
                    };
                }
            }
        }
        module
    }
}
