//! What both kinds of recording need.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use bytecode::MethodId;
use nmt::Tag;

use crate::program::Program;

/// Why nothing starts once the recordings have been ended: it could only overwrite them.
pub(super) const EXITING: &str = "the program has ended, and its recordings have been written";

/// No MallocLimit applies: a recording is most wanted when memory runs short.
pub(super) fn accounted<R>(work: impl FnOnce() -> R) -> R {
    Tag::TRACING.unlimited_scope(work)
}

/// For a failure that no command is waiting to hear of.
pub(super) fn complain(severity: &str, problem: &str) {
    _ = writeln!(io::stderr(), "{severity}: {problem}");
}

pub(super) fn copy_range(file: &File, range: Range<u64>, out: &mut dyn Write) -> io::Result<()> {
    const BLOCK_BYTES: usize = 64 << 10;
    let mut block = vec![0; BLOCK_BYTES];
    range.clone().step_by(BLOCK_BYTES).try_for_each(|offset| {
        let block = &mut block[..(range.end - offset).min(BLOCK_BYTES as u64) as usize];
        file.read_exact_at(block, offset).and_then(|()| out.write_all(block))
    })
}

/// A method's signature as class files spell it: `(I[J)V`.
pub(super) fn descriptor(program: &Program, method: MethodId) -> String {
    let (module, signature) = (&program.module, &program.module.method(method).signature);
    let parameters: String = signature.parameters.iter().map(|&ty| module.descriptor(ty)).collect();
    format!("({parameters}){}", signature.result.map_or("V".into(), |ty| module.descriptor(ty)))
}
