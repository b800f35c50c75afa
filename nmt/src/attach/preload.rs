//! The start of `libnmt_preload.so`, inside a program that knows nothing of it.
//!
//! Its socket is `/tmp/.nmt_pid<pid>`, since `.java_pid<pid>` may be HotSpot's.

use super::{server, socket_file};
use crate::base::scope::as_service;
use crate::{Level, alarm, os};
use std::time::Duration;

const DEFAULT_INTERVAL: u64 = 512 << 10;
/// Most processes that a shell or a build starts are gone by then, and so leave no file behind.
const DELAY: Duration = Duration::from_millis(250);

/// Starts to sample and to listen, in this process and in every one that it forks.
pub fn start() {
    extern "C" fn start_threads() {
        os::keeping_errno(|| {
            as_service(|| {
                alarm::start_from_environment(os::use_private_descriptors);
                if os::with_variable(c"NMT_ATTACH", |text| text != Some(b"off")) {
                    _ = os::spawn("nmt-preload", || as_service(listen));
                }
            });
        });
    }
    if crate::level() > Level::Off {
        if os::with_variable(c"NMT_SAMPLE", |text| text.is_none()) {
            _ = crate::set_sample_interval(DEFAULT_INTERVAL);
        }
        start_threads();
        os::in_forked_child(start_threads);
    }
}

fn listen() {
    os::use_private_descriptors();
    std::thread::sleep(DELAY);
    if let Ok(listener) = socket_file::publish(&socket_file::path(".nmt_pid")) {
        server::serve(listener, None);
    }
}
