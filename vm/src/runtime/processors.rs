//! How many processors the process may use.

use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Counting reads the control group's files, and some libraries ask for every task.
const GOOD_FOR: Duration = Duration::from_millis(20);

/// The processors that the process may run on, or its cgroup's quota if that is fewer. A quota of one and a
/// half counts as two, as in HotSpot, where the standard library would leave the half unused.
pub(super) fn available() -> NonZeroUsize {
    static LATEST: Mutex<Option<(Instant, NonZeroUsize)>> = Mutex::new(None);
    let mut latest = LATEST.lock();
    latest.take_if(|(counted, _)| counted.elapsed() > GOOD_FOR);
    latest.get_or_insert_with(|| (Instant::now(), count())).1
}

fn count() -> NonZeroUsize {
    let membership = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let quota = quota(&membership, |file| fs::read_to_string(file).ok());
    NonZeroUsize::new(schedulable().min(quota.unwrap_or(usize::MAX))).unwrap_or(NonZeroUsize::MIN)
}

fn schedulable() -> usize {
    #[cfg(target_os = "linux")]
    if let Ok(processors) = rustix::thread::sched_getaffinity(None) {
        return processors.count() as usize;
    }
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// The lowest quota of the process's cgroup and its ancestors, in either version's hierarchy.
fn quota(membership: &str, read: impl Fn(&Path) -> Option<String>) -> Option<usize> {
    let quota_in = |folder: &Path, files: &[&str]| {
        let texts = files.iter().map(|file| read(&folder.join(file))).collect::<Option<Vec<_>>>()?;
        // Without a quota the time is `max` or -1.
        let mut numbers = texts.iter().flat_map(|text| text.split_whitespace());
        let (time, period): (usize, NonZeroUsize) =
            (numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?);
        Some(time.div_ceil(period.get()))
    };
    let quota_of = |line: &str| {
        let [_, controllers, group] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { return None };
        let (root, files): (_, &[_]) = if controllers.is_empty() {
            ("/sys/fs/cgroup", &["cpu.max"])
        } else if controllers.split(',').any(|name| name == "cpu") {
            ("/sys/fs/cgroup/cpu", &["cpu.cfs_quota_us", "cpu.cfs_period_us"])
        } else {
            return None;
        };
        let own = Path::new(root).join(group.trim_start_matches('/'));
        let folders = own.ancestors().take_while(|folder| folder.starts_with(root));
        folders.filter_map(|folder| quota_in(folder, files)).min()
    };
    membership.lines().filter_map(quota_of).min()
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    fn processors<const N: usize>(membership: &str, files: [(&str, &str); N]) -> Option<usize> {
        let files = HashMap::from(files.map(|(name, text)| (Path::new("/sys/fs/cgroup").join(name), text)));
        quota(membership, |path| files.get(path).map(|text| format!("{text}\n")))
    }

    #[test]
    fn a_quota_is_rounded_up() {
        for (text, count) in [
            ("150000 100000", Some(2)),
            ("200000 100000", Some(2)),
            ("1000 100000", Some(1)),
            ("max 100000", None),
        ] {
            assert_eq!(processors("0::/\n", [("cpu.max", text)]), count, "{text}");
        }
    }

    #[test]
    fn the_lowest_quota_of_any_ancestor_counts() {
        let files = [("pod/app/cpu.max", "800 100"), ("pod/cpu.max", "250 100")];
        assert_eq!(processors("0::/pod/app\n", files), Some(3));
        assert_eq!(processors("0::/other\n", files), None);
    }

    #[test]
    fn version_1_has_the_quota_in_two_files() {
        let files = |time| [("cpu/cpu.cfs_quota_us", time), ("cpu/cpu.cfs_period_us", "100")];
        assert_eq!(processors("3:cpu,cpuacct:/docker/a\n0::/\n", files("101")), Some(2));
        assert_eq!(processors("3:cpu,cpuacct:/docker/a\n", files("-1")), None);
        assert_eq!(processors("3:cpuset:/docker/a\n", files("101")), None);
    }
}
