//! How much memory the process has resident, and how much it may have.

use std::fs;
use std::io;
use std::path::Path;

pub(crate) fn resident_bytes() -> io::Result<u64> {
    let statm = fs::read_to_string("/proc/self/statm")?;
    let pages: Option<u64> = statm.split(' ').nth(1).and_then(|pages| pages.parse().ok());
    Ok(pages.ok_or(io::ErrorKind::InvalidData)? * super::memory::page_size() as u64)
}

/// The lowest limit of the process's cgroup and those above it, or the machine's memory if that is less.
pub(crate) fn memory_limit() -> Option<u64> {
    limit_below(Path::new("/"))
}

fn limit_below(root: &Path) -> Option<u64> {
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
    let meminfo = read("proc/meminfo".as_ref());
    let kilobytes = meminfo.lines().find_map(|line| line.strip_prefix("MemTotal:")?.strip_suffix("kB"));
    limits
        .extend(kilobytes.and_then(|text| text.trim().parse::<u64>().ok()).map(|kilobytes| kilobytes << 10));
    limits.into_iter().min()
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
