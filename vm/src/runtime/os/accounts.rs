//! The host's users and groups.

use nix::unistd::{Group, User, geteuid};

pub(crate) fn account_name(id: u32, is_group: bool) -> Option<String> {
    Some(if is_group {
        Group::from_gid(id.into()).ok()??.name
    } else {
        User::from_uid(id.into()).ok()??.name
    })
}

pub(crate) fn account_id(name: &str, is_group: bool) -> Option<u32> {
    Some(if is_group {
        Group::from_name(name).ok()??.gid.into()
    } else {
        User::from_name(name).ok()??.uid.into()
    })
}

pub(crate) fn user_id() -> u32 {
    geteuid().as_raw()
}

/// The number stands in for a user who has no name, as in many containers.
pub(crate) fn user_name() -> String {
    account_name(user_id(), false).unwrap_or_else(|| user_id().to_string())
}
