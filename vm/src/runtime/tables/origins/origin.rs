//! The guest stack that something came from, and how it is put to a reader.

use std::sync::Arc;

use bytecode::{MethodId, MethodKind};
use smallvec::SmallVec;

use crate::program::{Author, Program};

/// How many callers of the user's line are kept.
const CALLERS: usize = 4;
/// The search for a line of the user's ends after this many frames.
const MAX_FRAMES: usize = 96;

/// A method and a line.
pub(crate) type Location = (MethodId, u32);

pub(crate) type Frames = SmallVec<[Location; 32]>;

/// The frames of a stack, innermost first, as far as a few beyond the first of the user's own.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Origin(pub(super) Arc<[Location]>);

impl Origin {
    /// Takes no more of `stack` than an origin keeps, since each frame costs a search.
    pub(crate) fn select(program: &Program, stack: impl Iterator<Item = Location>) -> Frames {
        let (mut frames, mut wanted) = (Frames::new(), MAX_FRAMES);
        for location in stack {
            frames.push(location);
            if program.author(location.0.class) == Author::User {
                wanted = wanted.min(frames.len() + CALLERS);
            }
            if frames.len() == wanted {
                break;
            }
        }
        frames
    }

    pub(crate) fn frames(&self) -> &[Location] {
        &self.0
    }

    /// Whether the stack may have had more frames.
    pub(crate) fn is_cut(&self, program: &Program) -> bool {
        let own = self.0.iter().position(|(method, _)| program.author(method.class) == Author::User);
        self.0.len() == own.map_or(MAX_FRAMES, |own| MAX_FRAMES.min(own + 1 + CALLERS))
    }

    /// Blames the innermost frame of the user's, or else of a library's, or else of some service of the JDK's.
    pub(crate) fn blame(&self, program: &Program) -> Blame<'_> {
        self.blame_by(|method| (program.author(method.class), program.is_plumbing(method.class)))
    }

    /// Blames the innermost of the frames that rank lowest.
    pub(crate) fn blame_by<Rank: Ord>(&self, rank: impl Fn(MethodId) -> Rank) -> Blame<'_> {
        let line = (0..self.0.len()).min_by_key(|&depth| rank(self.0[depth].0)).unwrap_or(0);
        Blame { callees: &self.0[..line], frames: &self.0[line..self.0.len().min(line + 1 + CALLERS)] }
    }
}

/// An origin, divided at the line that is blamed.
#[derive(Clone, Copy)]
pub(crate) struct Blame<'o> {
    /// What ran on that line's behalf, innermost first.
    pub callees: &'o [Location],
    /// The line, and then its callers. Empty if no guest code was running.
    pub frames: &'o [Location],
}

impl Blame<'_> {
    pub(crate) fn author(self, program: &Program) -> Author {
        self.frames.first().map_or(Author::Platform, |(method, _)| program.author(method.class))
    }

    /// The innermost of the callees that is a library's.
    pub(crate) fn library_callee(self, program: &Program) -> Option<Location> {
        self.callees.iter().copied().find(|(method, _)| program.author(method.class) == Author::Library)
    }

    /// Whether a library's object did the work and was not being constructed, as when a pool finds itself full.
    pub(crate) fn may_grow_pool(self, program: &Program) -> bool {
        let callees = self.callees.iter().filter(|(id, _)| program.author(id.class) == Author::Library);
        let mut methods = callees.map(|&(id, _)| program.module.method(id));
        methods.clone().any(|it| it.kind != MethodKind::Static) && methods.all(|it| &*it.name != "<init>")
    }

    /// The line; after `in`, what it called and where a library did the work; after `from`, its callers.
    pub(crate) fn describe(self, program: &Program) -> Vec<String> {
        let Some((line, callers)) = self.frames.split_first() else { return vec!["(no guest frame)".into()] };
        let called = self.callees.last().copied();
        let within = self.library_callee(program).filter(|&within| Some(within) != called);
        let callees = called.into_iter().chain(within).map(|location| ("in ", location));
        let all = [("", *line)].into_iter().chain(callees).chain(callers.iter().map(|&it| ("from ", it)));
        all.map(|(word, (method, line))| word.to_owned() + &program.describe_location(method, line)).collect()
    }
}
