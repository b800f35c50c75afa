//! The VM's system calls, most of them on a guest's behalf.

mod accounts;
mod descriptors;
#[cfg(target_os = "linux")]
pub(crate) mod events;
#[cfg(target_os = "linux")]
pub(crate) mod hosts;
#[cfg(target_os = "linux")]
pub(crate) mod sockets;

use std::io;
use std::os::fd::AsFd;

use rustix::fs::{self, Access, AtFlags, FileType, Mode, OFlags, SeekFrom, Timespec, Timestamps};
use rustix::io::retry_on_intr;
pub(crate) use rustix::io::{Errno, Result};
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions, WaitOptions};

pub(crate) use accounts::{account_id, account_name, user_id, user_name};
pub(crate) use descriptors::{File, Files, Kind, READABLE, WRITABLE};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

impl File {
    /// `flags` are those of the built-in `file_open`.
    pub(crate) fn open(path: &str, flags: i32) -> Result<File> {
        let has = |flag: i32| flags & flag != 0;
        let access = match (has(1), has(2)) {
            (true, true) => OFlags::RDWR,
            (false, true) => OFlags::WRONLY,
            (_, false) => OFlags::RDONLY,
        };
        let extras = [
            (4, OFlags::APPEND),
            (8, OFlags::TRUNC),
            (16, OFlags::CREATE),
            (32, OFlags::CREATE | OFlags::EXCL),
        ];
        let extras: OFlags =
            extras.into_iter().filter(|&(flag, _)| has(flag)).map(|(_, extra)| extra).collect();
        let mode = permissions(if has(64) { 0o600 } else { 0o666 });
        // A refusal must come before the file is made or emptied.
        if extras.intersects(OFlags::CREATE | OFlags::TRUNC)
            && let Ok(next) = rustix::io::fcntl_dupfd_cloexec(rustix::stdio::stderr(), 0)
        {
            descriptors::refuse_reserved(next.as_fd())?;
        }
        let file = retry_on_intr(|| fs::open(path, access | extras | OFlags::CLOEXEC, mode))?;
        let kind = match FileType::from_raw_mode(fs::fstat(&file)?.st_mode) {
            FileType::Directory => return Err(Errno::ISDIR),
            FileType::Fifo => Kind::Pipe,
            FileType::CharacterDevice => Kind::Device,
            _ => Kind::Stored,
        };
        // Writing to /proc/self/mem would get round the verifier.
        #[cfg(target_os = "linux")]
        if has(2) && fs::fstatfs(&file)?.f_type == fs::PROC_SUPER_MAGIC {
            return Err(Errno::ACCESS);
        }
        File::new(file, kind)
    }

    /// Gives `AGAIN` where it would have to wait for another party.
    pub(crate) fn read_some(&self, bytes: &mut [u8]) -> Result<usize> {
        if self.kind() == Kind::Device && self.wait(READABLE, 0)? == 0 {
            return Err(Errno::AGAIN);
        }
        retry_on_intr(|| rustix::io::read(self, &mut *bytes))
    }

    /// The same, but that it waits for a device.
    pub(crate) fn write_some(&self, bytes: &[u8]) -> Result<usize> {
        retry_on_intr(|| rustix::io::write(self, bytes))
    }

    pub(crate) fn write_all(&self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            bytes = &bytes[self.when_ready(WRITABLE, || self.write_some(bytes))?..];
        }
        Ok(())
    }

    pub(crate) fn seek(&self, offset: i64, is_relative: bool) -> Result<u64> {
        fs::seek(self, if is_relative { SeekFrom::Current(offset) } else { SeekFrom::Start(offset as u64) })
    }

    pub(crate) fn size(&self) -> Result<u64> {
        Ok(fs::fstat(self)?.st_size as u64)
    }

    pub(crate) fn available(&self) -> Result<u64> {
        match FileType::from_raw_mode(fs::fstat(self)?.st_mode) {
            FileType::RegularFile => Ok(self.size()?.saturating_sub(fs::tell(self)?)),
            // A device such as /dev/null cannot say.
            _ => Ok(rustix::io::ioctl_fionread(self).unwrap_or(0)),
        }
    }

    pub(crate) fn resize(&self, size: i64) -> Result<()> {
        fs::ftruncate(self, size as u64)
    }

    pub(crate) fn sync(&self) -> Result<()> {
        fs::fsync(self)
    }

    pub(crate) fn open_directory(path: &str) -> Result<File> {
        File::new(fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?, Kind::Stored)
    }

    /// The end for reading, and the one for writing.
    pub(crate) fn pipe() -> Result<[File; 2]> {
        let (reader, writer) = io::pipe().map_err(errno)?;
        Ok([File::new(reader.into(), Kind::Pipe)?, File::new(writer.into(), Kind::Pipe)?])
    }

    pub(crate) fn identity(&self) -> Result<u64> {
        let status = fs::fstat(self)?;
        Ok((status.st_ino ^ (status.st_dev as u64).rotate_left(40)) & i64::MAX as u64)
    }

    /// As the built-in `file_lock`.
    pub(crate) fn try_lock(&self, start: i64, size: i64, mode: i32) -> Result<bool> {
        use nix::libc::{F_RDLCK, F_UNLCK, F_WRLCK, SEEK_SET, flock};
        let kind = *[F_UNLCK, F_RDLCK, F_WRLCK].get(mode as usize).ok_or(Errno::INVAL)?;
        let lock =
            flock { l_type: kind as _, l_whence: SEEK_SET as _, l_start: start, l_len: size, l_pid: 0 };
        match nix::fcntl::fcntl(self, nix::fcntl::F_SETLK(&lock)).map_err(|error| errno(error.into())) {
            Err(Errno::AGAIN | Errno::ACCESS) => Ok(false),
            result => result.map(|_| true),
        }
    }

    pub(crate) fn read_exact_at(&self, bytes: &mut [u8], position: i64) -> Result<()> {
        let mut done = 0;
        while done < bytes.len() {
            match retry_on_intr(|| {
                rustix::io::pread(self, &mut bytes[done..], position as u64 + done as u64)
            })? {
                0 => return Err(Errno::IO),
                count => done += count,
            }
        }
        Ok(())
    }

    pub(crate) fn write_all_at(&self, bytes: &[u8], position: i64) -> Result<()> {
        let mut done = 0;
        while done < bytes.len() {
            done +=
                retry_on_intr(|| rustix::io::pwrite(self, &bytes[done..], position as u64 + done as u64))?;
        }
        Ok(())
    }
}

fn permissions(mode: i32) -> Mode {
    Mode::from_bits_truncate(mode as fs::RawMode)
}

fn errno(error: io::Error) -> Errno {
    Errno::from_io_error(&error).unwrap_or(Errno::INVAL)
}

/// The result of a C function that fails by giving -1.
fn checked<T: TryInto<usize>>(result: T) -> Result<usize> {
    result.try_into().map_err(|_| errno(io::Error::last_os_error()))
}

/// As the built-in `path_status` lists them.
pub(crate) fn status(path: &str, follow_links: bool) -> Result<[i64; 10]> {
    use std::os::unix::fs::MetadataExt;
    let found = if follow_links { std::fs::metadata(path) } else { std::fs::symlink_metadata(path) };
    let found = found.map_err(errno)?;
    let nanos = |seconds: i64, rest: i64| seconds.saturating_mul(NANOS_PER_SECOND).saturating_add(rest);
    Ok([
        found.mode().into(),
        found.size() as i64,
        nanos(found.mtime(), found.mtime_nsec()),
        nanos(found.atime(), found.atime_nsec()),
        found.dev() as i64,
        found.ino() as i64,
        found.nlink() as i64,
        found.uid().into(),
        found.gid().into(),
        nanos(found.ctime(), found.ctime_nsec()),
    ])
}

pub(crate) fn check_access(path: &str, mode: i32) -> Result<()> {
    fs::access(path, Access::from_bits_truncate((mode & 7) as _))
}

pub(crate) fn list(path: &str) -> Option<String> {
    let entries = std::fs::read_dir(path).ok()?;
    entries.map(|entry| Some(format!("{}/", entry.ok()?.file_name().display()))).collect()
}

pub(crate) fn resolve(path: &str) -> Option<String> {
    Some(std::fs::canonicalize(path).ok()?.display().to_string())
}

pub(crate) fn create_directory(path: &str, mode: i32) -> Result<()> {
    fs::mkdir(path, permissions(mode))
}

pub(crate) fn remove(path: &str) -> Result<()> {
    if FileType::from_raw_mode(fs::lstat(path)?.st_mode).is_dir() {
        fs::rmdir(path)
    } else {
        fs::unlink(path)
    }
}

pub(crate) fn rename(from: &str, to: &str) -> Result<()> {
    fs::rename(from, to)
}

pub(crate) fn link(link: &str, existing: &str) -> Result<()> {
    fs::link(existing, link)
}

pub(crate) fn link_symbolically(link: &str, target: &str) -> Result<()> {
    fs::symlink(target, link)
}

pub(crate) fn read_link(path: &str) -> Option<String> {
    Some(std::fs::read_link(path).ok()?.display().to_string())
}

/// As the built-in `path_space`.
pub(crate) fn space(path: &str, kind: i32) -> Result<u64> {
    let found = fs::statvfs(path)?;
    let blocks = *[found.f_blocks, found.f_bfree, found.f_bavail].get(kind as usize).ok_or(Errno::INVAL)?;
    Ok(blocks.saturating_mul(found.f_frsize).min(i64::MAX as u64))
}

pub(crate) fn set_mode(path: &str, mode: i32) -> Result<()> {
    fs::chmod(path, permissions(mode))
}

pub(crate) fn set_owner(path: &str, (user, group, follow_links): (i32, i32, bool)) -> Result<()> {
    use std::os::unix::fs::{chown, lchown};
    let [user, group] = [user, group].map(|id| (id != -1).then_some(id as u32));
    if follow_links { chown(path, user, group) } else { lchown(path, user, group) }.map_err(errno)
}

pub(crate) fn set_modified(path: &str, nanos: i64) -> Result<()> {
    let times = Timestamps {
        last_access: Timespec { tv_sec: 0, tv_nsec: fs::UTIME_OMIT },
        last_modification: Timespec {
            tv_sec: nanos.div_euclid(NANOS_PER_SECOND),
            tv_nsec: nanos.rem_euclid(NANOS_PER_SECOND),
        },
    };
    fs::utimensat(fs::CWD, path, &times, AtFlags::empty())
}

/// The system's own words, without the number that Rust puts after them.
pub(crate) fn error_text(errno: i32) -> String {
    let text = io::Error::from_raw_os_error(errno).to_string();
    text.split(" (os error").next().unwrap_or_default().into()
}

/// The system properties that depend on the machine.
pub(crate) fn property(name: &str) -> Option<String> {
    use std::env::{self, consts};
    Some(match name {
        "os.name" if consts::OS == "macos" => "Mac OS X".into(),
        "os.name" => rustix::system::uname().sysname().to_string_lossy().into(),
        "host.name" => rustix::system::uname().nodename().to_string_lossy().into(),
        "os.version" => rustix::system::uname().release().to_string_lossy().into(),
        "os.arch" if (consts::OS, consts::ARCH) == ("linux", "x86_64") => "amd64".into(),
        "os.arch" => consts::ARCH.into(),
        "user.dir" => env::current_dir().unwrap_or_else(|_| ".".into()).display().to_string(),
        "user.home" => env::home_dir().unwrap_or_else(|| "?".into()).display().to_string(),
        "user.name" => env::var("USER").or_else(|_| env::var("LOGNAME")).unwrap_or_else(|_| "?".into()),
        "java.vm.version" => env!("CARGO_PKG_VERSION").into(),
        _ => return None,
    })
}

/// As the built-in `process_start`.
pub(crate) fn start_child(
    command: &str,
    environment: &str,
    directory: &str,
    streams: [File; 3],
) -> Result<u64> {
    use std::os::unix::process::CommandExt;
    let mut words = command.split('\0');
    let mut child = std::process::Command::new(words.next().unwrap_or_default());
    let variables = environment.split_terminator('\0').filter_map(|variable| variable.split_once('='));
    child.args(words).env_clear().envs(variables).current_dir(directory);
    let [input, output, error] = streams.map(|file| {
        // Programs expect their standard streams to wait.
        if file.kind() == Kind::Pipe {
            rustix::io::ioctl_fionbio(&file, false)?;
        }
        file.as_fd().try_clone_to_owned().map_err(errno)
    });
    child.stdin(input?).stdout(output?).stderr(error?);
    // The VM's threads block the signals that end a program, and a child would inherit that.
    // SAFETY: setting the signal mask is safe between `fork` and `exec`, and allocates nothing.
    unsafe { child.pre_exec(|| Ok(nix::sys::signal::SigSet::empty().thread_set_mask()?)) };
    Ok(child.spawn().map_err(errno)?.id().into())
}

fn child(id: i64) -> Result<Pid> {
    Pid::from_raw(id as i32).ok_or(Errno::CHILD)
}

/// Leaves the child to be reaped, so that its id is not yet free.
pub(crate) fn await_child(id: i64) -> Result<()> {
    let child = child(id)?;
    retry_on_intr(|| process::waitid(WaitId::Pid(child), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT))
        .map(drop)
}

/// Gives its status as a shell would.
pub(crate) fn reap_child(id: i64) -> Result<u64> {
    let (_, status) = process::waitpid(Some(child(id)?), WaitOptions::NOHANG)?.ok_or(Errno::CHILD)?;
    Ok(status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal)).unwrap_or(0) as u64)
}

pub(crate) fn stop_child(id: i64, force: bool) {
    let _ = child(id)
        .and_then(|child| process::kill_process(child, if force { Signal::KILL } else { Signal::TERM }));
}

pub(crate) fn thread_cpu_nanos() -> i64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    time.tv_sec * NANOS_PER_SECOND + time.tv_nsec
}

/// The number that `top -H` shows for the calling thread. Only Linux has one.
pub(crate) fn thread_id() -> u32 {
    #[cfg(target_os = "linux")]
    return rustix::thread::gettid().as_raw_nonzero().get() as u32;
    #[cfg(not(target_os = "linux"))]
    0
}
