//! The listener's loop. It serves every connection from one thread and never waits on any one of
//! them, so a client that stalls holds up nobody. Commands run one at a time.

use super::request::{MAX_REQUEST, Parsed, parse_request};
use super::{commands, socket_file};
use crate::os::{self, Credentials, Interest};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

/// When another connection arrives, the one that has been idle longest is dropped.
const MAX_CONNECTIONS: usize = 64;
const IDLE_LIMIT: Duration = Duration::from_secs(60);
/// How often the socket's file is looked for. `jcmd` takes longer than this to start.
const ROUND: Duration = Duration::from_millis(100);
/// Enough for a connection and the files that a report reads.
const SPARE_DESCRIPTORS: usize = 4;

struct Connection {
    stream: UnixStream,
    last_active: Instant,
    state: State,
}

enum State {
    Reading(Vec<u8>),
    Writing { reply: Vec<u8>, sent: usize },
}

/// Serves until `stopped` is closed, if there is one.
pub(super) fn serve(mut listener: UnixListener, stopped: Option<&UnixStream>) {
    let mut connections: Vec<Connection> = Vec::new();
    // Held while idle and given up for a client, so that a process that has run out can still answer.
    let mut spare: Vec<File> = Vec::new();
    let mut has_warned = false;
    loop {
        listener = socket_file::republish(|| spare.clear()).unwrap_or(listener);
        if connections.is_empty() {
            spare.extend((spare.len()..SPARE_DESCRIPTORS).map_while(|_| File::open("/dev/null").ok()));
        }
        let clients = connections.iter().map(|connection| (connection.stream.as_fd(), connection.interest()));
        let own = [listener.as_fd()].into_iter().chain(stopped.map(AsFd::as_fd));
        let ready = os::poll(clients.chain(own.map(|socket| (socket, Interest::Read))), ROUND);
        let (clients_ready, own_ready) = ready.split_at(connections.len());
        let polled = Instant::now();
        if own_ready.get(1) == Some(&true) {
            return;
        }
        let mut clients_ready = clients_ready.iter();
        connections.retain_mut(|connection| match clients_ready.next() {
            Some(true) => connection.advance(),
            _ => polled - connection.last_active < IDLE_LIMIT,
        });
        if own_ready[0] {
            spare.clear();
            match listener.accept() {
                Ok((stream, _)) => admit(stream, &mut connections),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Err(error) => {
                    if !std::mem::replace(&mut has_warned, true) {
                        os::log(format_args!("[warning][nmt] cannot accept a diagnostic command: {error}"));
                    }
                    // The socket stays readable, so polling at once would spin.
                    std::thread::sleep(ROUND);
                }
            }
        }
    }
}

fn admit(stream: UnixStream, connections: &mut Vec<Connection>) {
    let is_trusted =
        Credentials::of_peer(&stream).is_some_and(|peer| peer.user == 0 || peer == Credentials::own());
    if is_trusted && stream.set_nonblocking(true).is_ok() {
        if connections.len() == MAX_CONNECTIONS {
            connections.sort_by_key(|connection| connection.last_active);
            connections.remove(0);
        }
        connections.push(Connection {
            stream,
            last_active: Instant::now(),
            state: State::Reading(Vec::new()),
        });
    }
}

impl Connection {
    fn interest(&self) -> Interest {
        match self.state {
            State::Reading(_) => Interest::Read,
            State::Writing { .. } => Interest::Write,
        }
    }

    /// Does all that can be done without waiting, and returns whether there is more to do.
    fn advance(&mut self) -> bool {
        let outcome = self.exchange();
        self.last_active = Instant::now();
        outcome.is_err_and(|error| matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted))
    }

    fn exchange(&mut self) -> io::Result<()> {
        loop {
            match &mut self.state {
                State::Reading(request) => {
                    let room = MAX_REQUEST - request.len();
                    let outcome = (&self.stream).take(room as u64).read_to_end(request);
                    let Some((status, text)) = answer(request) else { return outcome.map(drop) };
                    self.state = State::Writing { reply: format!("{status}\n{text}").into_bytes(), sent: 0 };
                }
                State::Writing { reply, sent } if *sent == reply.len() => return Ok(()),
                State::Writing { reply, sent } => *sent += self.stream.write(&reply[*sent..])?,
            }
        }
    }
}

/// The status and text of the reply, once the request is whole.
fn answer(request: &[u8]) -> Option<(i32, String)> {
    const PROTOCOL_MISMATCH: i32 = 101;
    match parse_request(request) {
        Parsed::Incomplete => None,
        Parsed::UnknownVersion => Some((PROTOCOL_MISMATCH, String::new())),
        Parsed::Malformed(cause) => Some((-1, format!("Bad attach request: {cause}\n"))),
        Parsed::Complete(request) => {
            Some(commands::perform(&request).map_or_else(|text| (-1, text), |text| (0, text)))
        }
    }
}
