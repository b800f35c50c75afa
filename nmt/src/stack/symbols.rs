//! Names, files and lines for return addresses, read from debug information when a report is made.

use super::depth;
use super::origin::{self, Origin};
use crate::os;
use crate::snapshot::Frame;
use addr2line::Loader;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// For each address, the functions that were inlined there, innermost first, then the one that holds them.
pub(crate) struct Symbols(HashMap<usize, Vec<Resolved>>);

struct Resolved {
    frame: Frame,
    is_program: bool,
}

impl Symbols {
    pub fn of(addresses: impl IntoIterator<Item = usize>) -> Symbols {
        let mut resolver = Resolver { loaders: HashMap::new(), directory: std::env::current_dir().ok() };
        let mut resolved = HashMap::new();
        for address in addresses {
            resolved.entry(address).or_insert_with(|| resolver.resolve(address));
        }
        Symbols(resolved)
    }

    /// The frames to show for a captured stack. They start at the program's first, if it has any,
    /// and leave out library functions that were inlined.
    pub fn frames(&self, addresses: &[usize]) -> Vec<Frame> {
        let chains = || addresses.iter().filter_map(|address| self.0.get(address));
        let has_program = |chain: &Vec<Resolved>| chain.iter().any(|resolved| resolved.is_program);
        let shown = chains().skip(chains().position(has_program).unwrap_or(0)).flat_map(|chain| {
            let holder = chain.last().filter(|_| !has_program(chain));
            chain.iter().filter(|resolved| resolved.is_program).chain(holder)
        });
        shown.take(depth()).map(|resolved| resolved.frame.clone()).collect()
    }
}

struct Resolver {
    loaders: HashMap<PathBuf, Option<Loader>>,
    /// Files below the working directory are shown relative to it, as in Rust's backtraces.
    directory: Option<PathBuf>,
}

impl Resolver {
    fn resolve(&mut self, address: usize) -> Vec<Resolved> {
        let call = address - 1;
        let mut holder = Frame { address: address as u64, ..Frame::default() };
        let mut chain = Vec::new();
        let module =
            os::with_module(call, |module| (module.path.to_owned(), module.bias, module.is_executable));
        if let Some((path, bias, is_executable)) = module {
            holder.library =
                path.file_name().filter(|_| !is_executable).map(|name| name.to_string_lossy().into());
            if let Some(loader) = self.loaders.entry(path).or_insert_with_key(|path| Loader::new(path).ok()) {
                let probe = os::address_in_file(call, bias, loader.relative_address_base());
                if let Some(symbol) = loader.find_symbol_info(probe) {
                    (holder.function, holder.offset) =
                        (Some(demangle(symbol.name())), probe + 1 - symbol.address());
                }
                chain = inlined_frames(loader, probe, &holder);
            }
        }
        if holder.function.is_none()
            && let Some((name, start)) = os::with_exported_symbol(call, |name, start| (demangle(name), start))
        {
            (holder.function, holder.offset) = (Some(name), (address - start) as u64);
        }
        // The symbol table has the holder's full path, where debug information may have only its last part.
        let last = chain.pop().unwrap_or_default();
        chain.push(Frame {
            function: holder.function.or(last.function),
            file: last.file,
            line: last.line,
            ..holder
        });
        chain
            .into_iter()
            .map(|frame| Resolved { is_program: is_program(&frame), frame: self.shorten(frame) })
            .collect()
    }

    fn shorten(&self, frame: Frame) -> Frame {
        let shorten = |file: String| {
            let in_toolchain = file.strip_prefix("/rustc/").and_then(|rest| Some(rest.split_once('/')?.1));
            let below = self.directory.as_ref().filter(|directory| directory.parent().is_some());
            let relative =
                below.and_then(|directory| Path::new(&file).strip_prefix(directory).ok()?.to_str());
            in_toolchain.or(relative).unwrap_or(&file).to_owned()
        };
        Frame { file: frame.file.map(shorten), ..frame }
    }
}

fn inlined_frames(loader: &Loader, probe: u64, holder: &Frame) -> Vec<Frame> {
    let Ok(mut frames) = loader.find_frames(probe) else { return Vec::new() };
    let describe = |frame: addr2line::Frame<'_, _>| Frame {
        function: frame.function.and_then(|function| Some(demangle(&function.raw_name().ok()?))),
        file: frame.location.as_ref().and_then(|location| location.file).map(str::to_owned),
        line: frame.location.and_then(|location| location.line),
        ..holder.clone()
    };
    std::iter::from_fn(|| frames.next().ok().flatten()).map(describe).collect()
}

fn demangle(name: &str) -> String {
    format!("{:#}", rustc_demangle::demangle(name))
}

fn is_program(frame: &Frame) -> bool {
    let function = frame.function.as_deref().unwrap_or_default();
    let starts_threads = ["libc.", "libpthread.", "libsystem_", "ld-"];
    if function.starts_with("__rust")
        || starts_threads.iter().any(|name| frame.library.as_ref().is_some_and(|it| it.starts_with(name)))
    {
        return false;
    }
    match &frame.file {
        Some(file) => !origin::is_library_file(file),
        None => !matches!(function, "main" | "_start") && origin::of_name(function) == Origin::Program,
    }
}
