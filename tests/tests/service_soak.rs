//! HTTP services with 1,000 connections, clients that stall or vanish, and a stream of diagnostic commands.
//! `SOAK_SECONDS=600` makes it a long run, and `SOAK_SERVICE=Netty` picks one service.
#![cfg(target_os = "linux")]

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use tests::{Jdk, Running, Service, check_report, finish, vm};

const CONNECTIONS: usize = 1000;
/// In each round, one connection in so many is used, and one in so many of those misbehaves.
const STRIDE: usize = 5;
const LEAST_ROUNDS: usize = 4 * STRIDE;
/// A long run is about holding, and need not keep the machine busy.
const PAUSE: Duration = Duration::from_millis(400);
const COMMANDS: [&str; 4] = ["Thread.print", "GC.class_histogram", "GC.heap_info", "VM.native_memory detail"];
const SLACK_KB: i64 = 2048;
/// The server may be some connections behind. A leak of those that vanish would be over 200.
const DESCRIPTOR_SLACK: i64 = 30;
/// A short run would end while code is still being compiled and eden is still finding its size.
const WITHOUT_WARM_UP: [&str; 2] = ["-Xint", "-Xmn2m"];

const REQUEST: &[u8] = b"GET /quote HTTP/1.1\r\nHost: localhost\r\n\r\n";

struct Client {
    stream: TcpStream,
    /// How much of a request it has sent.
    sent: usize,
}

impl Client {
    fn connect(port: u16) -> Client {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let mut client = Client { stream, sent: 0 };
        client.ask();
        client
    }

    fn send_up_to(&mut self, end: usize) {
        self.stream.write_all(&REQUEST[self.sent.min(end)..end]).unwrap();
        self.sent = self.sent.max(end) % REQUEST.len();
    }

    fn ask(&mut self) {
        self.send_up_to(REQUEST.len());
        let (mut reply, mut size) = ([0; 512], 0);
        while !reply[..size].ends_with(b"}") {
            size += Some(self.stream.read(&mut reply[size..]).unwrap()).filter(|&count| count > 0).unwrap();
        }
        assert!(reply.starts_with(b"HTTP/1.1 200"), "{}", String::from_utf8_lossy(&reply));
    }
}

fn kilobytes(report: &str, label: &str) -> i64 {
    report.split_once(label).map_or(0, |(_, rest)| rest.split_once("KB").unwrap().0.parse().unwrap())
}

fn soak(name: &str, service: &Service, length: Duration) {
    // The JDK's server would otherwise close connections itself, beyond the first 200 idle ones.
    let options = [
        "-XX:NativeMemoryTracking=detail",
        "-XX:-PrintNMTStatistics",
        "-Dsun.net.httpserver.maxIdleConnections=2000",
    ];
    let options = [&options[..], if length.is_zero() { &WITHOUT_WARM_UP[..] } else { &[] }].concat();
    let running = Running::start(&mut service.on_vm(&options));
    let (port, pid) = (running.first_line().trim().parse().unwrap(), running.pid());
    let jcmd = |words: &str| finish(vm(["jcmd", &pid]).args(words.split(' '))).success();
    let mut clients: Vec<Client> = (0..CONNECTIONS).map(|_| Client::connect(port)).collect();

    // After each round: RSS, the descriptors, and the part of RSS that has no name.
    let (start, mut rounds) = (Instant::now(), Vec::<[i64; 3]>::new());
    while rounds.len() < LEAST_ROUNDS || start.elapsed() < length {
        let round = rounds.len();
        for (turn, client) in (round / STRIDE..).zip(clients.iter_mut().skip(round % STRIDE).step_by(STRIDE))
        {
            match turn % (3 * STRIDE) {
                0 => client.send_up_to(REQUEST.len() / 2),
                // Closing with a reply unread resets the connection.
                way @ (1 | 2) => {
                    client.send_up_to(REQUEST.len() / way);
                    *client = Client::connect(port);
                }
                _ => client.ask(),
            }
        }
        jcmd(COMMANDS[round % COMMANDS.len()]);
        check_report(&jcmd("VM.native_memory summary scale=B")).unwrap();
        let report = jcmd("VM.native_memory resident");
        let unnamed = ["Remainder", "Untracked mappings"]
            .map(|part| kilobytes(&report, &format!("{part} (resident=")).abs());
        let descriptors = std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count();
        rounds.push([kilobytes(&report, "rss="), descriptors as i64, unnamed.iter().sum()]);
        if round >= LEAST_ROUNDS {
            std::thread::sleep(PAUSE);
        }
    }
    let quarters: Vec<_> = rounds.chunks(rounds.len() / 4).collect();
    let least =
        |quarter: usize, figure: usize| quarters[quarter].iter().map(|round| round[figure]).min().unwrap();
    let [rss, descriptors, unnamed] = [0, 1, 2].map(|figure| [1, 3].map(|quarter| least(quarter, figure)));
    println!(
        "{name}, {} rounds: RSS {rss:?} KB, descriptors {descriptors:?}, unexplained {unnamed:?} KB",
        rounds.len()
    );
    assert!(rss[1] < rss[0] + SLACK_KB && descriptors[1] <= descriptors[0] + DESCRIPTOR_SLACK, "{rounds:?}");
    assert!(rss[1] > 0 && unnamed[1] * 50 < rss[1], "{}", jcmd("VM.native_memory resident"));

    running.signal("TERM");
    let finished = running.finish();
    assert_eq!((finished.status, &*finished.stderr), (Some(143), ""));
}

#[test]
fn memory_and_descriptors_stay_flat_and_explained() {
    let Some(jdk) = Jdk::all().pop().filter(|jdk| jdk.version >= 21) else { return };
    let length =
        Duration::from_secs(std::env::var("SOAK_SECONDS").map_or(0, |seconds| seconds.parse().unwrap()));
    let wanted = std::env::var("SOAK_SERVICE").unwrap_or_default();
    for name in Service::NAMES.into_iter().filter(|name| name.contains(&wanted)) {
        Service::build(name, &jdk).inspect(|service| soak(name, service, length));
    }
}
