//! `vm trace`, run as a user runs it.

mod commands;
mod dmtracedump;
#[path = "../../trace/tests/suite/writer.rs"]
#[allow(dead_code, reason = "the library's own tests use the rest")]
mod writer;

use std::process::{Command, Output};
use std::{env, fs, io};

use serde_json::Value;

/// A scratch folder that commands run in.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, bytes) in files {
            fs::write(folder.path().join(name), bytes).unwrap();
        }
        Self(folder)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn run(&self, words: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vm"));
        command.arg("trace").args(words.split(' ')).current_dir(&self.0).output().unwrap()
    }

    /// What `vm trace WORDS` prints. It must succeed without a warning.
    fn stdout(&self, words: &str) -> String {
        let output = self.run(words);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "vm trace {words}");
        assert!(output.status.success(), "vm trace {words}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.stdout(words)).unwrap()
    }

    /// The message of `vm trace WORDS`, which must fail.
    fn error(&self, words: &str) -> String {
        let output = self.run(words);
        assert!(matches!(output.status.code(), Some(1 | 2)), "vm trace {words}: {}", output.status);
        String::from_utf8(output.stderr).unwrap()
    }

    /// What another program prints. `None` means that it is not installed, which is a failure under CI.
    fn peer(&self, program: &str, words: &str) -> Option<String> {
        match Command::new(program).args(words.split(' ')).current_dir(&self.0).output() {
            Err(error) if error.kind() == io::ErrorKind::NotFound && env::var_os("CI").is_none() => {
                eprintln!("skipped: {program} is not installed");
                None
            }
            output => {
                let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
                assert!(output.status.success(), "{program} {words}: {output:?}");
                Some(String::from_utf8(output.stdout).unwrap())
            }
        }
    }
}
