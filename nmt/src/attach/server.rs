//! The listener's loop. It serves every connection from one thread and never waits on any one of
//! them, so a client that stalls holds up nobody. Commands run one at a time.

use super::commands;
use super::request::{MAX_REQUEST, Parsed, parse_request};
use crate::os::{self, Credentials, Interest};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

/// When another connection arrives, the one that has been idle longest is dropped.
const MAX_CONNECTIONS: usize = 64;
const IDLE_LIMIT: Duration = Duration::from_secs(60);

struct Connection {
    stream: UnixStream,
    last_active: Instant,
    state: State,
}

enum State {
    Reading(Vec<u8>),
    Writing { reply: Vec<u8>, sent: usize },
}

pub(super) fn serve(listener: &UnixListener, stopped: &UnixStream) {
    let mut connections: Vec<Connection> = Vec::new();
    loop {
        let own = [stopped.as_fd(), listener.as_fd()].map(|socket| (socket, Interest::Read));
        let clients = connections.iter().map(|connection| (connection.stream.as_fd(), connection.interest()));
        let ready = os::poll(own.into_iter().chain(clients), (!connections.is_empty()).then_some(IDLE_LIMIT));
        let polled = Instant::now();
        if ready[0] {
            return;
        }
        let mut clients_ready = ready[2..].iter();
        connections.retain_mut(|connection| match clients_ready.next() {
            Some(true) => connection.advance(),
            _ => polled - connection.last_active < IDLE_LIMIT,
        });
        if ready[1] {
            accept(listener, &mut connections);
        }
    }
}

fn accept(listener: &UnixListener, connections: &mut Vec<Connection>) {
    let Ok((stream, _)) = listener.accept() else {
        // Out of descriptors, most likely. The socket stays readable, so polling at once would spin.
        return std::thread::sleep(Duration::from_millis(50));
    };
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
