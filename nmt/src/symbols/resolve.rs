//! Names, files and lines for return addresses, read from debug information when a report is made.

use super::kind::{self, CodeKind};
use crate::os;
use crate::snapshot::Frame;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

/// For each address, the functions that were inlined there, innermost first, then the one that holds them.
pub(crate) struct Symbols(HashMap<usize, Vec<Resolved>>);

struct Resolved {
    frame: Frame,
    is_program: bool,
}

impl Symbols {
    pub fn of(addresses: impl IntoIterator<Item = usize>) -> Symbols {
        let mut by_module = BTreeMap::<_, Vec<usize>>::new();
        for address in BTreeSet::from_iter(addresses) {
            let module = os::with_module(address - 1, |module| Module {
                path: module.path.to_owned(),
                bias: module.bias,
                is_executable: module.is_executable,
            });
            by_module.entry(module).or_default().push(address);
        }
        let (mut symbols, directory) = (HashMap::new(), std::env::current_dir().ok());
        for (module, addresses) in by_module {
            let mut chains = module.as_ref().map(|module| module.read(&addresses)).unwrap_or_default();
            let library = module.as_ref().and_then(Module::library);
            for address in addresses {
                let chain = chains.remove(&address).unwrap_or_else(|| vec![exported(address)]);
                let resolve = |frame: Frame| {
                    let frame = Frame { library: library.clone(), ..frame };
                    Resolved { is_program: is_program(&frame), frame: shorten(frame, directory.as_deref()) }
                };
                symbols.insert(address, without_closure_repeats(chain.into_iter().map(resolve).collect()));
            }
        }
        Symbols(symbols)
    }

    /// The frames to show for a captured stack. They start at the program's first, if it has any,
    /// and leave out library functions that were inlined.
    pub fn frames(&self, addresses: &[usize], depth: usize) -> Vec<Frame> {
        let chains = || addresses.iter().filter_map(|address| self.0.get(address));
        let has_program = |chain: &Vec<Resolved>| chain.iter().any(|resolved| resolved.is_program);
        let shown = chains().skip(chains().position(has_program).unwrap_or(0)).flat_map(|chain| {
            let holder = chain.last().filter(|_| !has_program(chain));
            chain.iter().filter(|resolved| resolved.is_program).chain(holder)
        });
        shown.take(depth).map(|resolved| resolved.frame.clone()).collect()
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Module {
    path: PathBuf,
    bias: usize,
    is_executable: bool,
}

impl Module {
    fn library(&self) -> Option<String> {
        self.path.file_name().filter(|_| !self.is_executable).map(|name| name.to_string_lossy().into())
    }

    /// The frames at those of the ascending `addresses` that the module's file knows.
    #[cfg(target_os = "linux")]
    fn read(&self, addresses: &[usize]) -> HashMap<usize, Vec<Frame>> {
        // The call is the instruction before the return address.
        let calls: Vec<u64> = addresses.iter().map(|address| (address - 1 - self.bias) as u64).collect();
        let chain = |(call, found): (u64, super::elf::Description)| {
            let (address, (name, start)) = (call as usize + 1 + self.bias, found.symbol?);
            let holder = Frame {
                address: address as u64,
                function: Some(demangle(&name)),
                offset: call + 1 - start,
                ..Frame::default()
            };
            let frame = |place: super::dwarf::Place| Frame {
                function: place.function.as_deref().map(inlined_name),
                file: place.file,
                line: place.line,
                ..holder.clone()
            };
            let mut frames: Vec<Frame> = found.places.into_iter().map(frame).collect();
            let last = frames.pop().unwrap_or_default();
            frames.push(Frame { file: last.file, line: last.line, ..holder });
            Some((address, frames))
        };
        super::elf::describe(&self.path, &calls, |file| !kind::is_library_file(file))
            .into_iter()
            .flatten()
            .filter_map(chain)
            .collect()
    }

    /// Only Linux has files and lines.
    #[cfg(not(target_os = "linux"))]
    fn read(&self, _: &[usize]) -> HashMap<usize, Vec<Frame>> {
        HashMap::new()
    }
}

/// The frame at `address`, with the name that the loader has for it.
fn exported(address: usize) -> Frame {
    let symbol = os::with_exported_symbol(address - 1, |name, start| (demangle(name), address - start));
    let (function, offset) = symbol.unzip();
    Frame { address: address as u64, function, offset: offset.unwrap_or(0) as u64, ..Frame::default() }
}

/// Line tables alone name an inlined function without its path, but with every generic argument.
#[cfg(target_os = "linux")]
fn inlined_name(name: &str) -> String {
    match rustc_demangle::try_demangle(name) {
        Ok(path) => format!("{path:#}"),
        Err(_) => name.split('<').next().unwrap_or(name).to_owned(),
    }
}

/// Leaves out each inlined closure that is on the line of its caller, and so would say nothing new.
fn without_closure_repeats(mut chain: Vec<Resolved>) -> Vec<Resolved> {
    let mut caller = None;
    chain.reverse();
    chain.retain(|Resolved { frame, is_program }| {
        let place = Some((frame.file.clone(), frame.line));
        let is_closure = frame.function.as_ref().is_some_and(|name| name.contains("{closure"));
        !is_program || std::mem::replace(&mut caller, place.clone()) != place || !is_closure
    });
    chain.reverse();
    chain
}

/// Shows files relative to the toolchain's folder, Cargo's downloads or the working directory.
fn shorten(frame: Frame, directory: Option<&Path>) -> Frame {
    let shorten = |file: String| {
        let fetched = file.strip_prefix("/rustc/").or_else(|| Some(file.split_once("/registry/src/")?.1));
        let in_package = fetched.and_then(|rest| Some(rest.split_once('/')?.1));
        let below = directory.filter(|directory| directory.parent().is_some());
        let relative = below.and_then(|directory| Path::new(&file).strip_prefix(directory).ok()?.to_str());
        in_package.or(relative).unwrap_or(&file).to_owned()
    };
    Frame { file: frame.file.map(shorten), ..frame }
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
        Some(file) => !kind::is_library_file(file),
        None => !matches!(function, "main" | "_start") && kind::of_name(function) == CodeKind::Program,
    }
}
