//! The attach listener, with the JDK's own tools and with clients that misbehave. Each case talks
//! only to the socket of its own process.

use super::Case;
use super::support::*;
use nmt::Tag;
use nmt::attach::{listen, register};
use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{self, Command};

pub const CASES: &[Case] = cases![
    DETAIL the_tools_of_jdk_17_work needs_jdk [17],
    DETAIL the_tools_of_jdk_25_work needs_jdk [25],
    SUMMARY the_socket_is_private_and_goes_with_the_last_listener,
    SUMMARY the_socket_goes_on_exit,
    SUMMARY only_a_dead_socket_is_replaced,
    SUMMARY the_listener_takes_no_signal,
    SUMMARY stalled_and_vanished_clients_block_nobody,
    SUMMARY bad_requests_get_errors,
    SUMMARY a_deleted_socket_comes_back,
    SUMMARY a_process_without_descriptors_still_answers,
    SUMMARY commands_come_and_go,
    TRACKING a_full_process_still_answers,
];

fn socket_of(pid: u32) -> PathBuf {
    format!("/tmp/.java_pid{pid}").into()
}

fn socket() -> PathBuf {
    socket_of(process::id())
}

fn send(request: &[u8]) -> UnixStream {
    let mut stream = UnixStream::connect(socket()).unwrap();
    stream.write_all(request).unwrap();
    stream
}

fn ask(request: &[u8]) -> String {
    let mut reply = String::new();
    send(request).read_to_string(&mut reply).unwrap();
    reply
}

fn jcmd(words: &str) -> String {
    ask(format!("1\0jcmd\0{words}\0\0\0").as_bytes())
}

fn the_tools_of_jdk_17_work() {
    use_the_tools_of(&tests::Jdk::of_version(17).unwrap().home);
}

fn the_tools_of_jdk_25_work() {
    use_the_tools_of(&tests::Jdk::of_version(25).unwrap().home);
}

fn use_the_tools_of(jdk: &Path) {
    let (_listener, pid) = (listen().unwrap(), process::id().to_string());
    let _commands = ["Thread.print", "GC.class_histogram", "GC.heap_dump"]
        .map(|name| register(name, "", move |words| Ok(format!("{name} [{words}]\n"))));
    let run = |line: &str, succeeds: bool| {
        let mut words = line.split(' ').map(|word| if word == "PID" { &pid } else { word });
        let output = Command::new(jdk.join("bin").join(words.next().unwrap())).args(words).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.success(), succeeds, "{line}: {text}");
        text
    };
    assert_eq!(run("jcmd PID VM.native_memory baseline", true), format!("{pid}:\nBaseline taken\n"));
    let _block = malloc(Tag::named("Cache"), 3 * MB);
    assert_has(
        &run("jcmd PID VM.native_memory summary scale=MB", true),
        "Cache (reserved=3MB, committed=3MB)",
    );
    assert_has(
        &run("jcmd PID VM.native_memory detail.diff", true),
        "(malloc=3072KB type=Cache +3072KB #1 +1)",
    );
    assert_has(&run("jcmd PID VM.native_memory bogus", false), "Unknown argument 'bogus'");
    assert_has(&run("jstack -l PID", true), "Thread.print [-l]");
    assert_has(&run("jmap -histo PID", true), "GC.class_histogram [-all]");
    assert_has(&run("jmap -dump:live,file=/none/x.hprof PID", true), "GC.heap_dump [/none/x.hprof]");
}

fn the_socket_is_private_and_goes_with_the_last_listener() {
    let (first, second) = (listen().unwrap(), listen().unwrap());
    assert_eq!(fs::metadata(socket()).unwrap().permissions().mode() & 0o777, 0o600);
    drop(first);
    assert!(jcmd("VM.native_memory").starts_with("0\n\nNative Memory Tracking:"));
    drop(second);
    assert!(!socket().exists());
    let _again = listen().unwrap();
    assert_has(&jcmd("help"), "VM.native_memory\n");
}

fn the_socket_goes_on_exit() {
    // SAFETY: there is no other thread, and the status is written to a local.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            let _listener = listen().unwrap();
            process::exit(if socket().exists() { 0 } else { 1 });
        }
        let mut status = -1;
        assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
        assert!(!socket_of(child as u32).exists());
    }
}

fn only_a_dead_socket_is_replaced() {
    drop(listen().unwrap());
    fs::write(socket(), "not ours").unwrap();
    assert_has(&listen().unwrap_err().to_string(), "another file is in the way");
    fs::remove_file(socket()).unwrap();
    let other = UnixListener::bind(socket()).unwrap();
    assert_has(&listen().unwrap_err().to_string(), "something else listens there");
    drop(other);
    let _listener = listen().unwrap();
    assert!(jcmd("help").starts_with("0\n"));
}

fn the_listener_takes_no_signal() {
    let mask = |status: &Path, field: &str| {
        let status = fs::read_to_string(status).unwrap();
        u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix(field)).unwrap().trim(), 16)
            .unwrap()
    };
    // The C library keeps the signals from 32 up to itself.
    let caught = || mask(Path::new("/proc/self/status"), "SigCgt:") & 0x7FFF_FFFF;
    let (before, _listener) = (caught(), listen().unwrap());
    jcmd("help");
    assert_eq!(caught(), before);
    let mut threads = fs::read_dir("/proc/self/task").unwrap().map(|entry| entry.unwrap().path());
    let thread =
        threads.find(|path| fs::read_to_string(path.join("comm")).unwrap() == "nmt-attach\n").unwrap();
    assert_ne!(mask(&thread.join("status"), "SigBlk:") & 1 << (libc::SIGTERM - 1), 0);
}

fn stalled_and_vanished_clients_block_nobody() {
    // A host that restores this signal's default must survive a client that hangs up.
    // SAFETY: no handler is involved.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let _listener = listen().unwrap();
    let _large = register("large", "", |_| Ok("x".repeat(8 * MB)));
    let _silent: Vec<_> = (0..100).map(|index| send(&b"1\0jcmd\0he"[..index % 9])).collect();
    let mut not_reading = send(b"1\0jcmd\0large\0\0\0");
    for request in [&b""[..], b"1\0jc", b"1\0jcmd\0large\0\0\0"] {
        drop(send(request));
    }
    assert_has(&jcmd("VM.native_memory"), "Total: ");
    assert_eq!(not_reading.read_to_end(&mut Vec::new()).unwrap(), 8 * MB + 2);
}

fn bad_requests_get_errors() {
    let _listener = listen().unwrap();
    assert_eq!(ask(b"9\0"), "101\n");
    assert_eq!(ask(b"1\0threaddump\0\0\0\0"), "-1\nOperation threaddump not recognized!");
    assert_eq!(jcmd("No.such"), "-1\njava.lang.IllegalArgumentException: Unknown diagnostic command\n");
    assert!(ask(b"2\0many\0").starts_with("-1\nBad attach request"));
}

fn commands_come_and_go() {
    let _listener = listen().unwrap();
    let echo = register("Test.echo", "Repeat the words", |words| Ok(words.to_owned()));
    let _others = [register("Test.fail", "", |_| Err("no".into())), register("Test.panic", "", |_| panic!())];
    assert!(jcmd("Test.panic").starts_with("-1\n"));
    assert_eq!((jcmd("Test.echo  a b"), jcmd("Test.fail")), ("0\na b".into(), "-1\nno".into()));
    assert_eq!(jcmd("help Test.echo"), "0\nTest.echo\nRepeat the words\n");
    assert_has(&jcmd("help VM.native_memory"), "\tresident : [optional]");
    drop(echo);
    assert!(jcmd("Test.echo").starts_with("-1\n") && !jcmd("help").contains("Test.echo"));
}

fn a_full_process_still_answers() {
    let _listener = listen().unwrap();
    nmt::without_malloc_limit(|| {
        jcmd("help");
        nmt::set_malloc_limit("1").unwrap();
        assert_has(&jcmd("VM.native_memory statistics"), "MallocLimit: total limit: 1B (fatal)");
        nmt::set_malloc_limit("0").unwrap();
    });
}

fn a_deleted_socket_comes_back() {
    let listener = listen().unwrap();
    for _ in 0..3 {
        fs::remove_file(socket()).unwrap();
        wait_until(|| socket().exists());
        assert_has(&jcmd("VM.native_memory"), "Total: ");
    }
    drop(listener);
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert!(!socket().exists());
}

fn a_process_without_descriptors_still_answers() {
    let _listener = listen().unwrap();
    let spares = || {
        let targets = fs::read_dir("/proc/self/fd").unwrap().flat_map(|entry| fs::read_link(entry?.path()));
        targets.filter(|target| target == Path::new("/dev/null")).count()
    };
    wait_until(|| spares() >= 4);
    // SAFETY: the limit is read from a local.
    unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: 40, rlim_max: 40 }) };
    let mut files: Vec<_> = std::iter::from_fn(|| fs::File::open("/").ok()).collect();
    // The client's end takes this one.
    files.pop();
    assert_has(&jcmd("VM.native_memory resident"), "Thread stacks");
}
