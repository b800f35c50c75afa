//! Writes traces for the tests, in every layout.

use std::fmt::Write;

pub const ENTER: u32 = 0;
pub const EXIT: u32 = 1;
pub const UNWIND: u32 = 2;

/// Threads: `+` enters, `-` exits and `!` unwinds, each with a method and a time.
pub const EXAMPLE: &str = "+A.main@0 +A.f@10 +A.f@20 +B.g@30 !B.g@45 -A.f@50 -A.f@70 +B.g@80 +B.f@90 -B.f@100 \
                           | +B.f@100 -B.f@130";

#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub thread: u16,
    /// A place in `Trace::methods`, or past its end for a method that the key omits.
    pub method: usize,
    pub action: u32,
    pub time: u64,
}

#[derive(Clone)]
pub struct Trace {
    pub version: u16,
    /// Adds a wall clock that runs three times as fast.
    pub dual: bool,
    pub properties: String,
    /// Class, name and signature.
    pub methods: Vec<[String; 3]>,
    pub threads: u16,
    pub events: Vec<Event>,
}

impl Trace {
    fn empty() -> Self {
        Self {
            version: 3,
            dual: false,
            properties: String::new(),
            methods: vec![],
            threads: 0,
            events: vec![],
        }
    }

    /// See [`EXAMPLE`].
    pub fn parse(script: &str) -> Self {
        let mut trace = Self::empty();
        for words in script.split('|') {
            trace.threads += 1;
            for word in words.split_whitespace() {
                let (method, time) = word[1..].rsplit_once('@').unwrap();
                let (class, name) = method.rsplit_once('.').unwrap();
                let method = [class, name, "()V"].map(String::from);
                let place = trace.methods.iter().position(|known| *known == method).unwrap_or_else(|| {
                    trace.methods.push(method);
                    trace.methods.len() - 1
                });
                let action = "+-!".find(&word[..1]).unwrap() as u32;
                trace.events.push(Event {
                    thread: trace.threads,
                    method: place,
                    action,
                    time: time.parse().unwrap(),
                });
            }
        }
        trace
    }

    /// Interleaved threads with recursion, unwinding, ties, unlisted methods and frames left open.
    pub fn random(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut trace = Self { version: random.u16(1..=3), threads: random.u16(1..5), ..Self::empty() };
        trace.dual = trace.version == 3 && random.bool();
        for overload in 0..random.usize(1..20) {
            let (class, name) = (random.char('A'..='D'), random.choice(["f", "g", "<init>", "run"]).unwrap());
            trace.methods.push([format!("demo/{class}"), name.to_owned(), format!("(La{overload};)V")]);
        }
        let longest_gap = random.choice([2, 50, 100_000]).unwrap();
        let mut threads: Vec<_> = (0..trace.threads).map(|_| (random.u64(..100), Vec::new())).collect();
        // Short traces with short gaps are full of ties.
        let most_events = random.choice([40, 600]).unwrap();
        for _ in 0..random.usize(20..most_events) {
            let thread = random.u16(..trace.threads);
            let (time, stack) = &mut threads[usize::from(thread)];
            *time += random.u64(..=longest_gap);
            let (method, action) = match stack.pop_if(|_| random.bool()) {
                Some(method) => (method, if random.u8(..8) == 0 { UNWIND } else { EXIT }),
                None => (*stack.push_mut(random.usize(..trace.methods.len() + 2)), ENTER),
            };
            trace.events.push(Event { thread: thread + 1, method, action, time: *time });
        }
        trace
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = self.key(&self.methods).into_bytes();
        bytes.extend(self.header(self.version));
        bytes.extend(self.events.iter().flat_map(|event| self.record(event)));
        bytes
    }

    /// Names each thread and method just before its first record, as ART does.
    pub fn streaming_bytes(&self) -> Vec<u8> {
        let mut bytes = self.header(self.version | 0xF0);
        for (place, event) in self.events.iter().enumerate() {
            let earlier = &self.events[..place];
            if let Some(method) = self.methods.get(event.method)
                && earlier.iter().all(|other| other.method != event.method)
            {
                let line = method_line(event.method, method);
                bytes.extend([&[0, 0, 1][..], &(line.len() as u16).to_le_bytes(), line.as_bytes()].concat());
            }
            if earlier.iter().all(|other| other.thread != event.thread) {
                let name = thread_name(event.thread);
                let (id, length) = (event.thread.to_le_bytes(), (name.len() as u16).to_le_bytes());
                bytes.extend([&[0, 0, 2][..], &id, &length, name.as_bytes()].concat());
            }
            bytes.extend(self.record(event));
        }
        let key = self.key(&[]);
        bytes.extend([&[0, 0, 3][..], &(key.len() as u32).to_le_bytes(), key.as_bytes()].concat());
        bytes
    }

    /// Where the record at `place` is in [`Self::bytes`].
    pub fn offset_of(&self, place: usize) -> usize {
        self.key(&self.methods).len() + 32 + place * self.record(&self.events[0]).len()
    }

    fn key(&self, methods: &[[String; 3]]) -> String {
        let clock = if self.dual { "dual" } else { "wall" };
        let mut key = format!("*version\n{}\nclock={clock}\n{}*threads\n", self.version, self.properties);
        for thread in (1..=self.threads).rev() {
            writeln!(key, "{thread}\t{}", thread_name(thread)).unwrap();
        }
        key += "*methods\n";
        key.extend(methods.iter().enumerate().map(|(place, method)| method_line(place, method)));
        key + "*end\n"
    }

    fn header(&self, version: u16) -> Vec<u8> {
        let mut header = [&b"SLOW"[..], &version.to_le_bytes(), &[32], &[0; 25]].concat();
        if self.version == 3 {
            header[16] = if self.dual { 14 } else { 10 };
        }
        header
    }

    fn record(&self, event: &Event) -> Vec<u8> {
        let mut record = event.thread.to_le_bytes()[..if self.version == 1 { 1 } else { 2 }].to_vec();
        record.extend((method_id(event.method) | event.action).to_le_bytes());
        record.extend((event.time as u32).to_le_bytes());
        if self.dual {
            record.extend(((3 * event.time) as u32).to_le_bytes());
        }
        record
    }
}

fn method_id(place: usize) -> u32 {
    4 * (place as u32 + 1)
}

fn method_line(place: usize, [class, name, signature]: &[String; 3]) -> String {
    format!("{:#x}\t{class}\t{name}\t{signature}\tSource.java\t{}\n", method_id(place), place + 1)
}

fn thread_name(thread: u16) -> String {
    if thread == 1 { "main".to_owned() } else { format!("worker-{thread}") }
}
