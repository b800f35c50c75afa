//! The limits on a process's memory: its cgroup's, in either version, and the machine's.

use std::fs;
use std::path::{Path, PathBuf};

use crate::os::Pid;
use crate::report::look::{Cgroup, Room};

/// Version 1 writes "no limit" as a number near 2^63.
const UNLIMITED: u64 = 1 << 62;

struct FileNames {
    used: &'static str,
    limit: &'static str,
    /// Lines of `memory.stat`.
    cache: [&'static str; 2],
}

const VERSION_1: FileNames = FileNames {
    used: "memory.usage_in_bytes",
    limit: "memory.limit_in_bytes",
    cache: ["total_active_file ", "total_inactive_file "],
};
const VERSION_2: FileNames =
    FileNames { used: "memory.current", limit: "memory.max", cache: ["active_file ", "inactive_file "] };

pub fn room(pid: Pid) -> Room {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    Room {
        cgroup: cgroup(&pid.read("cgroup"), &read("/proc/self/mountinfo")),
        available: figure(&read("/proc/meminfo"), "MemAvailable:").map(|kilobytes| kilobytes << 10),
    }
}

/// Of the process's group and those above it, the one with the least headroom.
fn cgroup(memberships: &str, mounts: &str) -> Option<Cgroup> {
    let (mount, folder, names) = find_folder(memberships, mounts)?;
    let groups = folder.ancestors().take_while(|folder| folder.starts_with(mount));
    groups
        .filter_map(|folder| read_group(folder, names))
        .min_by_key(|group| group.headroom().unwrap_or(u64::MAX))
}

fn find_folder<'a>(memberships: &str, mounts: &'a str) -> Option<(&'a str, PathBuf, &'static FileNames)> {
    let has_memory = |list: &str| list.split(',').any(|word| word == "memory");
    let groups = || memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let version_1 = groups().find(|(controllers, _)| has_memory(controllers));
    let (_, path) = version_1.or_else(|| groups().find(|(controllers, _)| controllers.is_empty()))?;
    mounts.lines().find_map(|line| {
        let (mount, system) = line.split_once(" - ")?;
        let names = match system.split(' ').collect::<Vec<_>>()[..] {
            ["cgroup", _, options] if has_memory(options) => &VERSION_1,
            ["cgroup2", ..] if version_1.is_none() => &VERSION_2,
            _ => return None,
        };
        let mut fields = mount.split(' ').skip(3);
        let (root, place) = (fields.next()?, fields.next()?);
        Some((place, Path::new(place).join(Path::new(path).strip_prefix(root).ok()?), names))
    })
}

fn read_group(folder: &Path, names: &FileNames) -> Option<Cgroup> {
    let read = |name| fs::read_to_string(folder.join(name)).unwrap_or_default();
    let statistics = read("memory.stat");
    Some(Cgroup {
        used: figure(&read(names.used), "")?,
        cache: names.cache.iter().filter_map(|name| figure(&statistics, name)).sum(),
        limit: figure(&read(names.limit), "").filter(|&limit| limit < UNLIMITED),
    })
}

fn figure(text: &str, label: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_is_found_in_either_version() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("pod/app")).unwrap();
        for (names, none) in [(&VERSION_1, "9223372036854771712\n"), (&VERSION_2, "max\n")] {
            for (folder, used, limit) in [("pod", "700\n", "1000\n"), ("pod/app", "500\n", none)] {
                fs::write(root.path().join(folder).join(names.used), used).unwrap();
                fs::write(root.path().join(folder).join(names.limit), limit).unwrap();
            }
        }
        let statistics = "inactive_file 10\nactive_file 20\ntotal_inactive_file 100\ntotal_active_file 200\n";
        fs::write(root.path().join("pod/memory.stat"), statistics).unwrap();
        let place = root.path().display();
        let mounts = format!(
            "1 0 0:1 / {place} rw - cgroup2 none rw\n2 0 0:2 /host {place} rw - cgroup none rw,memory\n"
        );
        let expected = |cache| Some(Cgroup { used: 700, cache, limit: Some(1000) });
        assert_eq!(cgroup("0::/pod/app\n", &mounts), expected(30));
        assert_eq!(cgroup("4:memory:/host/pod/app\n0::/\n", &mounts), expected(300));
        assert_eq!(cgroup("0::/elsewhere\n", &mounts), None);
    }
}
