//! What is printed for an exception that no handler takes.

use std::fmt::Write;

use super::exception::backtrace_pairs;
use super::object::Object;
use super::thread::Thread;
use crate::program::MethodNumber;

/// Causes can form a cycle.
const CAUSE_LIMIT: usize = 32;

/// The pending exception and its causes, as Java prints them.
pub(crate) fn describe_uncaught(thread: &Thread) -> String {
    let program = &thread.state().program;
    let fields = program.layout.core;
    // SAFETY: it is used for these fields of throwables only.
    let field = |throwable, offset| unsafe { Object::object_at(throwable, offset) };
    let cause_of =
        |&throwable: &_| field(throwable, fields.cause).filter(|it| it.reference() != throwable.reference());

    let mut text = format!("Exception in thread \"{}\" ", thread.record().name());
    let mut enclosing = Vec::new();
    for (index, throwable) in
        std::iter::successors(Some(thread.pending_exception()), cause_of).take(CAUSE_LIMIT).enumerate()
    {
        text += if index == 0 { "" } else { "Caused by: " };
        text += &throwable.type_name();
        if let Some(message) = field(throwable, fields.message).and_then(Object::text) {
            _ = write!(text, ": {message}");
        }
        let pairs =
            backtrace_pairs(field(throwable, fields.backtrace).and_then(Object::data).unwrap_or_default());
        let locate = |(number, line)| Some((program.method_numbered(MethodNumber(number))?, line));
        let frames: Vec<_> = pairs.into_iter().map_while(locate).collect();
        let shared = frames.iter().rev().zip(enclosing.iter().rev()).take_while(|(a, b)| a == b).count();
        for &(method, line) in &frames[..frames.len() - shared] {
            _ = write!(text, "\n\tat {}", program.describe_location(method, line));
        }
        if shared > 0 {
            _ = write!(text, "\n\t... {shared} more");
        }
        text.push('\n');
        enclosing = frames;
    }
    text
}
