//! The crate's system calls: the process's limits on memory and address space, and its processor time.
//! Mappings are made by `nmt`, which counts them.

use std::fs;
use std::path::Path;
use std::time::Duration;

/// Physical memory, or the cgroup's limit if that is lower.
pub(crate) fn usable_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    let physical = usize::try_from(pages).map_or(1 << 30, |pages| pages * nmt::page_size());
    let membership = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    cgroup_limit(&membership, |file| fs::read_to_string(file).ok())
        .map_or(physical, |limit| limit.min(physical))
}

/// The limit that `ulimit -v` sets.
pub(crate) fn address_space_limit() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a live `rlimit`, which a failure leaves as it is.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    usize::try_from(limit.rlim_cur).unwrap_or(usize::MAX)
}

/// The process's time so far in user mode and in the kernel.
pub(crate) fn processor_times() -> [Duration; 2] {
    // SAFETY: zeroes are a valid `rusage`, and the pointer is to a live one.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000))
}

/// The lowest memory limit of the process's cgroup and its ancestors, in either version's hierarchy.
/// A container often sees its own group at the root, which is the last ancestor.
fn cgroup_limit(membership: &str, read: impl Fn(&Path) -> Option<String>) -> Option<usize> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("/sys/fs/cgroup/memory", "memory.limit_in_bytes")
            }
            _ => return None,
        };
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        groups.filter_map(|group| read(&Path::new(root).join(group).join(file))?.trim().parse().ok()).min()
    };
    membership.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(membership: &str, files: &[(&str, &str)]) -> Option<usize> {
        let read =
            |path: &Path| files.iter().find(|file| Path::new(file.0) == path).map(|file| file.1.into());
        cgroup_limit(membership, read)
    }

    #[test]
    fn a_parent_group_limits_its_children() {
        let files =
            [("/sys/fs/cgroup/pod/app/memory.max", "max\n"), ("/sys/fs/cgroup/pod/memory.max", "4096\n")];
        assert_eq!(limit("0::/pod/app\n", &files), Some(4096));
        assert_eq!(limit("0::/other\n", &files), None);
    }

    #[test]
    fn a_version_1_container_finds_its_group_at_the_root() {
        let files = [("/sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n")];
        assert_eq!(limit("5:cpu:/docker/a\n4:memory:/docker/a\n0::/\n", &files), Some(8192));
        assert_eq!(limit("5:cpu:/docker/a\n", &files), None);
    }
}
