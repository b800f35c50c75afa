//! Names and addresses of hosts, and this one's interfaces, as the text that the `host_` built-ins give.

use std::ffi::CStr;
use std::fmt::Write;
use std::net::{IpAddr, ToSocketAddrs};

use libc::{sockaddr, sockaddr_in, sockaddr_in6, sockaddr_ll};

/// Each address and a newline; or else the resolver's words, with none.
pub(crate) fn addresses(name: &str) -> String {
    match (name, 0).to_socket_addrs() {
        Ok(found) => found.map(|address| hexadecimal(address.ip()) + "\n").collect(),
        Err(error) => error.to_string().rsplit(": ").next().unwrap_or_default().into(),
    }
}

/// `address` holds a `sockaddr`.
pub(crate) fn name(address: &[u8]) -> Option<String> {
    let mut name = [0u8; libc::NI_MAXHOST as usize];
    // SAFETY: any bytes are a value of this structure, which is aligned as the library expects, and each range
    // that it is given lies within its variable.
    let status = unsafe {
        let mut aligned: libc::sockaddr_storage = std::mem::zeroed();
        let size = address.len().min(size_of_val(&aligned));
        address.as_ptr().copy_to((&raw mut aligned).cast(), size);
        let (start, room) = (name.as_mut_ptr().cast(), libc::NI_MAXHOST);
        let (no_service, flags) = (std::ptr::null_mut(), libc::NI_NAMEREQD);
        libc::getnameinfo((&raw const aligned).cast(), size as _, start, room, no_service, 0, flags)
    };
    CStr::from_bytes_until_nul(&name).ok().filter(|_| status == 0).map(|name| name.to_string_lossy().into())
}

/// As the built-in `host_interfaces`.
pub(crate) fn interfaces() -> Option<String> {
    let (mut first, mut text) = (std::ptr::null_mut(), String::new());
    // SAFETY: the library makes a list whose pointers are null or valid until it is freed, at the end.
    unsafe {
        super::checked(libc::getifaddrs(&mut first)).ok()?;
        for entry in std::iter::successors(first.as_ref(), |entry| entry.ifa_next.as_ref()) {
            let (name, index) = (CStr::from_ptr(entry.ifa_name), libc::if_nametoindex(entry.ifa_name));
            let [address, mask, broadcast] =
                [entry.ifa_addr, entry.ifa_netmask, entry.ifa_ifu].map(|it| spell(it).unwrap_or("-".into()));
            let (name, flags) = (name.to_string_lossy(), entry.ifa_flags);
            let _ = writeln!(text, "{name} {index} {flags} {address} {mask} {broadcast}");
        }
        libc::freeifaddrs(first);
    }
    Some(text)
}

/// # Safety
/// `address` is null, or points to the structure that its family calls for.
unsafe fn spell(address: *const sockaddr) -> Option<String> {
    // SAFETY: each cast is to the structure of the family that was just read.
    unsafe {
        Some(match address.as_ref()?.sa_family.into() {
            libc::AF_INET => {
                hexadecimal((*address.cast::<sockaddr_in>()).sin_addr.s_addr.to_ne_bytes().into())
            }
            libc::AF_INET6 => hexadecimal((*address.cast::<sockaddr_in6>()).sin6_addr.s6_addr.into()),
            libc::AF_PACKET => {
                let link = Some(&*address.cast::<sockaddr_ll>()).filter(|link| link.sll_halen == 6)?;
                format!("{:012x}", u64::from_be_bytes(link.sll_addr) >> 16)
            }
            _ => return None,
        })
    }
}

fn hexadecimal(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => format!("{:08x}", address.to_bits()),
        IpAddr::V6(address) => format!("{:032x}", address.to_bits()),
    }
}
