//! The paths that one file names. It is read as tokens, so those inside macros count and comments do not.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The segments of a path, or the place of a module in its crate.
pub type Segments = Vec<String>;

/// What a file names, outside its tests. Paths are relative to the file's own module.
#[derive(Default)]
pub struct Names {
    pub paths: BTreeSet<Segments>,
    /// The names that `use` brings into the file, each with its path.
    pub aliases: BTreeMap<String, Segments>,
    /// Every identifier, since any may come from a `use …::*`.
    pub words: BTreeSet<String>,
}

impl Names {
    pub fn of(text: &str) -> Names {
        let mut names = Names::default();
        names.scan(text.parse().expect("the file is Rust"), 0);
        names
    }

    /// `depth` counts the inline modules around the tokens.
    fn scan(&mut self, tokens: TokenStream, depth: usize) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Group(group), _) if is_test_attribute(group) => skip_item(after),
                (TokenTree::Group(group), _) => {
                    self.scan(group.stream(), depth);
                    after
                }
                (_, [_, TokenTree::Group(body), after @ ..]) if is(first, "mod") => {
                    self.scan(body.stream(), depth + 1);
                    after
                }
                (_, [TokenTree::Group(_), after @ ..]) if is(first, "pub") => after,
                (_, [TokenTree::Ident(_), ..]) if is(first, "use") => {
                    self.path(after, Vec::new(), depth, true)
                }
                (TokenTree::Ident(_), _) => self.path(rest, Vec::new(), depth, false),
                _ => after,
            };
        }
    }

    /// Reads the rest of a path, or of a tree of them after `use`, and returns the tokens that follow.
    fn path<'t>(
        &mut self,
        mut rest: &'t [TokenTree],
        mut path: Segments,
        depth: usize,
        is_use: bool,
    ) -> &'t [TokenTree] {
        while let [first, after @ ..] = rest {
            match first {
                TokenTree::Group(group) if is_use => {
                    let branches: Vec<_> = group.stream().into_iter().collect();
                    for branch in branches.split(|token| is(token, ",")).filter(|branch| !branch.is_empty()) {
                        self.path(branch, path.clone(), depth, true);
                    }
                    return after;
                }
                TokenTree::Ident(word) if word == "self" && !path.is_empty() => {}
                TokenTree::Ident(word) => path.push(word.to_string()),
                _ if is_use => path.push("*".into()),
                _ => break,
            }
            rest = after;
            match after {
                [one, two, after @ ..] if is(one, ":") && is(two, ":") => rest = after,
                _ => break,
            }
        }
        self.words.extend(path.first().cloned());
        let alias = match rest {
            [keyword, alias, ..] if is(keyword, "as") => alias.to_string(),
            _ => path.last().cloned().unwrap_or_default(),
        };
        path.drain(..path.iter().take(depth).take_while(|segment| *segment == "super").count());
        if is_use {
            self.aliases.insert(alias, path.clone());
        }
        if path.len() > 1 {
            self.paths.insert(path);
        }
        rest
    }
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        _ => false,
    }
}

fn is_test_attribute(group: &proc_macro2::Group) -> bool {
    group.delimiter() == Delimiter::Bracket && group.stream().to_string().replace(' ', "") == "cfg(test)"
}

fn skip_item(tokens: &[TokenTree]) -> &[TokenTree] {
    let is_body =
        |token: &TokenTree| matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace);
    let end = tokens.iter().position(|token| is_body(token) || is(token, ";"));
    end.map_or(&[], |end| &tokens[end + 1..])
}
