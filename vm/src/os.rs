//! What the VM asks of the operating system beyond `std` and `nmt`.

use nix::unistd::{User, geteuid};

pub(crate) fn user_id() -> u32 {
    geteuid().as_raw()
}

/// The number stands in for a user who has no name, as in many containers.
pub(crate) fn user_name() -> String {
    User::from_uid(geteuid()).ok().flatten().map_or_else(|| user_id().to_string(), |user| user.name)
}

/// The calling thread's id as `top` and `perf` show it, or 0 where there is none.
pub(crate) fn thread_id() -> u64 {
    #[cfg(target_os = "linux")]
    return nix::unistd::gettid().as_raw() as u64;
    #[cfg(not(target_os = "linux"))]
    return 0;
}
