//! The socket's file in `/tmp`: making it, making it again when it is deleted, and removing it.

use crate::base::lock::{Lock, Rank};
use crate::base::scope::as_service;
use crate::os::{self, Credentials};
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, lchown};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::Once;

/// The file that should exist, with the process that made it. A forked child leaves its parent's alone.
static PUBLISHED: Lock<Option<(u32, PathBuf)>> = Lock::new(Rank::SocketFile, None);

/// Where clients look for this process's socket.
pub(super) fn path(prefix: &str) -> PathBuf {
    // HotSpot's tools ignore TMPDIR on Linux, and use the user's own directory on macOS.
    let directory = if cfg!(target_os = "linux") { "/tmp".into() } else { std::env::temp_dir() };
    directory.join(format!("{prefix}{}", process::id()))
}

/// Listens at `path`. The file goes on [`withdraw`], or when the process exits.
pub(super) fn publish(path: &Path) -> io::Result<UnixListener> {
    static CLEANUP: Once = Once::new();
    extern "C" fn on_exit() {
        withdraw();
    }
    let mut published = PUBLISHED.lock();
    CLEANUP.call_once(|| os::at_exit(on_exit));
    bind(path).inspect(|_| *published = Some((process::id(), path.to_owned())))
}

/// A new socket, if the file has been deleted, as cleaners of `/tmp` do. Without the file, `jcmd` 17 and
/// 21 would send SIGQUIT. `make_room` is called first, to free a descriptor.
pub(super) fn republish(make_room: impl FnOnce()) -> Option<UnixListener> {
    let published = PUBLISHED.lock();
    let is_gone =
        |path: &Path| fs::symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound);
    let (_, path) = published.as_ref().filter(|(_, path)| is_gone(path))?;
    make_room();
    bind(path).ok()
}

pub(super) fn withdraw() {
    if let Some((_, path)) = PUBLISHED.lock().take_if(|(owner, _)| *owner == process::id()) {
        _ = as_service(|| fs::remove_file(path));
    }
}

/// The socket appears at `path` only once it is private and listening, since clients refuse it otherwise.
fn bind(path: &Path) -> io::Result<UnixListener> {
    let draft = path.with_added_extension("tmp");
    remove_if_stale(path)?;
    remove_if_stale(&draft)?;
    let listener = UnixListener::bind(&draft)?;
    let publish = || {
        listener.set_nonblocking(true)?;
        fs::set_permissions(&draft, Permissions::from_mode(0o600))?;
        lchown(&draft, None, Some(Credentials::own().group))?;
        fs::rename(&draft, path)
    };
    publish().inspect_err(|_| _ = fs::remove_file(&draft))?;
    Ok(listener)
}

fn remove_if_stale(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
        Ok(file) if !file.file_type().is_socket() => {
            Err(io::Error::new(ErrorKind::AlreadyExists, "another file is in the way"))
        }
        Ok(_) if UnixStream::connect(path).is_ok() => {
            Err(io::Error::new(ErrorKind::AddrInUse, "something else listens there"))
        }
        Ok(_) => fs::remove_file(path),
    }
}
