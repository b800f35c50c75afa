//! How much memory the process has resident, and how much it may have.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::OnceLock;

pub(crate) fn resident_bytes() -> io::Result<u64> {
    let statm = fs::read_to_string("/proc/self/statm")?;
    let pages: Option<u64> = statm.split(' ').nth(1).and_then(|pages| pages.parse().ok());
    Ok(pages.ok_or(io::ErrorKind::InvalidData)? * super::memory::page_size() as u64)
}

/// Reads the process's size, in one system call that needs no free descriptor.
#[derive(Debug)]
pub(crate) struct Gauge(File);

impl Gauge {
    pub(crate) fn open() -> io::Result<Gauge> {
        File::open("/proc/self/statm").map(Gauge)
    }

    /// The resident memory that no file backs.
    pub(crate) fn anonymous(&self) -> Option<usize> {
        self.read().map(|[_, resident, of_files, ..]| resident.saturating_sub(of_files))
    }

    pub(crate) fn mapped(&self) -> Option<usize> {
        self.read().map(|[mapped, ..]| mapped)
    }

    /// What is private and writable.
    pub(crate) fn data(&self) -> Option<usize> {
        self.read().map(|[.., data]| data)
    }

    fn read(&self) -> Option<[usize; 6]> {
        let mut text = [0; 160];
        let length = self.0.read_at(&mut text, 0).ok()?;
        let mut pages = str::from_utf8(&text[..length]).ok()?.split(' ');
        let mut next = || Some(pages.next()?.parse::<usize>().ok()? * super::memory::page_size());
        Some([next()?, next()?, next()?, next()?, next()?, next()?])
    }
}

/// The lowest limit of the process's cgroup and those above it, if that is less than the machine's memory.
pub fn cgroup_limit() -> Option<usize> {
    static LIMIT: OnceLock<Option<u64>> = OnceLock::new();
    // Version 1 writes a huge number for no limit.
    let limit = LIMIT.get_or_init(|| cgroup_limit_below(Path::new("/"))).filter(|&limit| limit < 1 << 60)?;
    let is_real = machine_memory_below(Path::new("/")).is_none_or(|memory| limit < memory);
    is_real.then_some(limit as usize)
}

/// The lowest limit of the process's cgroup and those above it, or the machine's memory if that is less.
pub(crate) fn memory_limit() -> Option<u64> {
    limit_below(Path::new("/"))
}

/// The limit that `ulimit -v` sets.
pub fn address_space_limit() -> Option<usize> {
    soft_limit(libc::RLIMIT_AS as _)
}

/// The limit that `ulimit -d` sets.
pub(crate) fn data_limit() -> Option<usize> {
    soft_limit(libc::RLIMIT_DATA as _)
}

fn soft_limit(resource: libc::c_int) -> Option<usize> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a live `rlimit`, which a failure leaves as it is.
    unsafe { libc::getrlimit(resource as _, &mut limit) };
    usize::try_from(limit.rlim_cur).ok().filter(|_| limit.rlim_cur != libc::RLIM_INFINITY)
}

fn limit_below(root: &Path) -> Option<u64> {
    cgroup_limit_below(root).into_iter().chain(machine_memory_below(root)).min()
}

fn cgroup_limit_below(root: &Path) -> Option<u64> {
    let read = |path: &Path| fs::read_to_string(root.join(path)).unwrap_or_default();
    let mut limits = Vec::new();
    for line in read("proc/self/cgroup".as_ref()).lines() {
        let (mount, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("sys/fs/cgroup", "memory.max", group),
            [_, controllers, group] if controllers.split(',').any(|it| it == "memory") => {
                ("sys/fs/cgroup/memory", "memory.limit_in_bytes", group)
            }
            _ => continue,
        };
        // A container may see its own group at the top of the mount, whatever the path says.
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        limits.extend(
            groups.filter_map(|it| read(&Path::new(mount).join(it).join(file)).trim().parse::<u64>().ok()),
        );
    }
    limits.into_iter().min()
}

fn machine_memory_below(root: &Path) -> Option<u64> {
    let meminfo = fs::read_to_string(root.join("proc/meminfo")).ok()?;
    let kilobytes = meminfo.lines().find_map(|line| line.strip_prefix("MemTotal:")?.strip_suffix("kB"));
    kilobytes?.trim().parse::<u64>().ok().map(|kilobytes| kilobytes << 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit_with(files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in [("proc/meminfo", "MemTotal:  8000 kB\n")].iter().chain(files) {
            fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            fs::write(root.path().join(path), text).unwrap();
        }
        limit_below(root.path())
    }

    #[test]
    fn the_limits_of_other_groups_do_not_count() {
        let legacy = ("sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n");
        assert_eq!(limit_with(&[("proc/self/cgroup", "5:cpu:/docker/a\n"), legacy]), Some(8000 << 10));
        let elsewhere = ("sys/fs/cgroup/pods/memory.max", "4096\n");
        assert_eq!(limit_with(&[("proc/self/cgroup", "0::/other\n"), elsewhere]), Some(8000 << 10));
    }

    #[test]
    fn the_lowest_limit_above_the_process_counts() {
        let unified = ("proc/self/cgroup", "0::/pods/web\n");
        let unlimited = ("sys/fs/cgroup/pods/web/memory.max", "max\n");
        assert_eq!(limit_with(&[unified, unlimited]), Some(8000 << 10));
        assert_eq!(
            limit_with(&[unified, unlimited, ("sys/fs/cgroup/pods/memory.max", "4096\n")]),
            Some(4096)
        );
        let legacy = ("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/1f\n0::/\n");
        assert_eq!(
            limit_with(&[legacy, ("sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n")]),
            Some(8192)
        );
    }
}
