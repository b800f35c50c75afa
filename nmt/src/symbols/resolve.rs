//! The frames to show for return addresses, worked out when a report is made.

use super::kind::{self, CodeKind};
use super::names;
use super::own_code::{Nearness, OwnCode};
use crate::os;
use crate::snapshot::{Frame, Module};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

pub(crate) struct Symbols {
    /// For each address, the functions that were inlined there, innermost first, then the one that holds them.
    chains: HashMap<usize, Vec<Resolved>>,
    modules: Vec<Module>,
}

struct Resolved {
    frame: Frame,
    /// False for the standard library, the C library and the tracker.
    is_program: bool,
    nearness: Nearness,
}

impl Symbols {
    pub fn of(addresses: impl IntoIterator<Item = usize>) -> Symbols {
        let mut by_module = BTreeMap::<_, Vec<usize>>::new();
        // Collecting would first copy every repeat.
        let mut distinct = BTreeSet::new();
        distinct.extend(addresses);
        for address in distinct {
            by_module.entry(os::with_module(address - 1, Loaded::new)).or_default().push(address);
        }
        let modules = by_module.keys().flatten().map(Loaded::describe).collect();
        let (mut chains, directory) = (HashMap::new(), std::env::current_dir().ok());
        for (module, addresses) in by_module {
            let (mut found, fetched) =
                module.as_ref().and_then(|module| module.read(&addresses)).unwrap_or_default();
            let has_rust = found.values().any(|chain| chain.is_rust);
            for address in addresses {
                let Chain { frames, is_rust } = found.remove(&address).unwrap_or_else(|| exported(address));
                let resolve = |frame: Frame| {
                    let frame = module.iter().fold(frame, |frame, module| module.adopt(frame));
                    // A Rust program's `main` is the compiler's, and only calls the user's.
                    let is_entry =
                        frame.function.as_deref() == Some("main") && has_rust && frame.file.is_none();
                    let is_program = !is_entry && is_program(&frame);
                    let module = module.as_ref().filter(|_| is_program);
                    let nearness =
                        module.map_or(Nearness::Runtime, |it| it.nearness(&frame, is_rust, &fetched));
                    Resolved { is_program, nearness, frame: shorten(frame, directory.as_deref()) }
                };
                chains.insert(address, without_closure_repeats(frames.into_iter().map(resolve).collect()));
            }
        }
        Symbols { chains, modules }
    }

    /// The executable first, as pprof expects.
    pub fn modules(&self) -> Vec<Module> {
        self.modules.clone()
    }

    /// The frames to show for a site. They start at the program's first, if it has any. Without symbols
    /// there is no telling which that is, and all are shown.
    pub fn frames(&self, addresses: &[usize], depth: usize) -> Vec<Frame> {
        let start = self.chains_of(addresses).position(has_program).unwrap_or(0);
        let mut frames = self.chains_of(addresses).skip(start).flat_map(shown).map(|it| &it.frame).peekable();
        let is_nameless = frames.peek().is_some_and(|frame| frame.function.is_none());
        frames.take(if is_nameless { usize::MAX } else { depth }).cloned().collect()
    }

    /// The frames to show for a sample, from the allocator's caller on, and which of them is its site.
    pub fn whole_stack(&self, addresses: &[usize], own: &OwnCode) -> (Vec<&Frame>, Option<usize>) {
        let is_allocator = |chain: &&[Resolved]| {
            let Some(Resolved { frame, .. }) = chain.last().filter(|_| !has_program(chain)) else {
                return false;
            };
            frame.library.as_ref().is_none_or(|library| !kind::is_c_runtime(library))
        };
        let frames: Vec<&Resolved> =
            self.chains_of(addresses).skip_while(is_allocator).flat_map(shown).collect();
        let ranked = frames.iter().map(|it| own.judge(&it.frame, it.nearness)).enumerate();
        let site =
            ranked.rev().max_by_key(|(_, nearness)| *nearness).filter(|(_, it)| *it > Nearness::Runtime);
        (frames.iter().map(|it| &it.frame).collect(), site.map(|(depth, _)| depth))
    }

    fn chains_of<'a>(&'a self, addresses: &[usize]) -> impl Iterator<Item = &'a [Resolved]> {
        addresses.iter().filter_map(|address| self.chains.get(address).map(Vec::as_slice))
    }
}

fn has_program(chain: &[Resolved]) -> bool {
    chain.iter().any(|resolved| resolved.is_program)
}

/// The program's functions in a chain, or if it has none, the function that holds the others.
fn shown(chain: &[Resolved]) -> impl Iterator<Item = &Resolved> {
    chain.iter().filter(|resolved| resolved.is_program).chain(chain.last().filter(|_| !has_program(chain)))
}

/// The frames at one address, innermost first.
struct Chain {
    frames: Vec<Frame>,
    is_rust: bool,
}

/// A module that is loaded. The executable sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Loaded {
    is_library: bool,
    path: PathBuf,
    bias: usize,
    code: [usize; 2],
    code_offset: usize,
    build_id: Vec<u8>,
}

impl Loaded {
    fn new(module: os::Module<'_>) -> Loaded {
        let os::Module { path, bias, is_executable, code, code_offset, build_id } = module;
        let (path, build_id) = (path.into(), build_id.into());
        Loaded { is_library: !is_executable, path, bias, code: [code.start, code.end], code_offset, build_id }
    }

    /// The path as people know it, which for the executable is not the one that opens it.
    fn known_path(&self) -> PathBuf {
        let executable = (!self.is_library).then(std::env::current_exe).and_then(Result::ok);
        executable.unwrap_or_else(|| self.path.clone())
    }

    fn describe(&self) -> Module {
        let [start, end] = self.code.map(|address| address as u64);
        let (path, build_id) =
            (self.known_path().to_string_lossy().into(), super::elf::hexadecimal(&self.build_id));
        Module { path, start, end, file_offset: self.code_offset as u64, build_id }
    }

    /// Adds this module's name to a frame of a library, and to one that has nothing else to go by.
    fn adopt(&self, mut frame: Frame) -> Frame {
        if frame.function.is_none() && frame.file.is_none() {
            frame.offset = frame.address - self.bias as u64;
        } else if !self.is_library {
            return frame;
        }
        Frame { library: self.known_path().file_name().map(|name| name.to_string_lossy().into()), ..frame }
    }

    fn nearness(&self, frame: &Frame, is_rust: bool, fetched: &HashSet<String>) -> Nearness {
        let is_system =
            ["/usr/lib", "/usr/lib64", "/lib", "/lib64"].iter().any(|it| self.path.starts_with(it));
        let Some(function) = &frame.function else {
            // In a stripped module that holds the tracker, the innermost frames are the tracker's own.
            let holds_tracker =
                (self.code[0]..self.code[1]).contains(&(Loaded::nearness as *const ()).addr());
            return match (holds_tracker, is_system) {
                (true, _) => Nearness::Runtime,
                (_, true) => Nearness::Nameless,
                _ => Nearness::Native,
            };
        };
        let is_fetched = match &frame.file {
            Some(file) => ["/registry/src/", "/git/checkouts/", "/vendor/", "/usr/include/"]
                .iter()
                .any(|it| file.contains(it)),
            // A method of a dependency's type is most likely the dependency's, whoever's trait it implements.
            None => {
                is_rust
                    && names::crates_of(function)
                        .find(|it| !kind::is_library_crate(it))
                        .is_none_or(|it| fetched.contains(it))
            }
        };
        if !is_rust && wraps_malloc(function) {
            Nearness::Runtime
        } else if is_system || is_fetched {
            Nearness::Dependency
        } else if is_rust {
            Nearness::Own
        } else {
            Nearness::Native
        }
    }

    /// The chains at those of the ascending `addresses` that the module's files know, and the fetched crates.
    #[cfg(target_os = "linux")]
    fn read(&self, addresses: &[usize]) -> Option<(HashMap<usize, Chain>, HashSet<String>)> {
        use super::describe::{Description, describe};
        // The call is the instruction before the return address.
        let calls: Vec<u64> = addresses.iter().map(|address| (address - 1 - self.bias) as u64).collect();
        let chain = |(call, Description { symbol, start, mut places })| {
            let (address, offset) = (call + 1 + self.bias as u64, call + 1 - start);
            let ((holder, is_rust), last) = (names::demangle(&symbol), places.pop().unwrap_or_default());
            let frame = |function, file, line| Frame { address, function, offset, file, line, library: None };
            let inlined = places.into_iter().map(|place| {
                let name = |name: String| {
                    names::inlined(&name, place.file.as_deref(), (&holder, last.file.as_deref()))
                };
                frame(place.function.map(name), place.file, place.line)
            });
            let mut frames: Vec<Frame> = inlined.collect();
            frames.push(frame(Some(holder), last.file, last.line));
            (address as usize, Chain { frames, is_rust })
        };
        let (descriptions, fetched) = describe(&self.path, &self.build_id, &calls)?;
        Some((descriptions.into_iter().map(chain).collect(), fetched))
    }

    /// Only Linux has files and lines.
    #[cfg(not(target_os = "linux"))]
    fn read(&self, _: &[usize]) -> Option<(HashMap<usize, Chain>, HashSet<String>)> {
        None
    }
}

/// The frame at `address`, with the name that the loader has for it.
fn exported(address: usize) -> Chain {
    let symbol =
        os::with_exported_symbol(address - 1, |name, start| (names::demangle(name), address - start));
    let ((function, is_rust), offset) = symbol.unwrap_or_default();
    let function = Some(function).filter(|name| !name.is_empty());
    Chain {
        frames: vec![Frame { address: address as u64, function, offset: offset as u64, ..Frame::default() }],
        is_rust,
    }
}

/// Whether a C or C++ function's name says that it only gets memory for its caller, as `xmalloc` does.
fn wraps_malloc(function: &str) -> bool {
    let name = function.to_ascii_lowercase();
    [
        "malloc",
        "calloc",
        "realloc",
        "strdup",
        "operator new",
        "allocator<",
        "allocator_traits<",
        "allocateheap",
    ]
    .iter()
    .any(|word| name.contains(word))
}

/// Leaves out each inlined closure that is on the line of its caller, and so would say nothing new.
fn without_closure_repeats(mut chain: Vec<Resolved>) -> Vec<Resolved> {
    let mut caller = None;
    chain.reverse();
    chain.retain(|Resolved { frame, is_program, .. }| {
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

fn is_program(frame: &Frame) -> bool {
    let (function, library) =
        (frame.function.as_deref().unwrap_or_default(), frame.library.as_deref().unwrap_or_default());
    if function.starts_with("__rust") || kind::is_c_runtime(library) || library.starts_with("libnmt_preload")
    {
        return false;
    }
    match &frame.file {
        Some(file) => !kind::is_library_file(file) && !kind::is_interposed(function),
        None => function != "_start" && kind::of_name(function) == CodeKind::Program,
    }
}
