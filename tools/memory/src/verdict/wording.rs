//! A choice put into words: the finding, its evidence, the time left and the next step.

use super::choice::Choice;
use super::finding::{Cause, Verdict};
use super::suspects::{Rising, Suspect, has_collected};
use crate::history::{Run, SampledGrowth};
use crate::report::look::{Blocks, Kind, Look, part};
use crate::terminal::{duration, plural, signed_size, size};

/// What zlib allocates for a stream with the default settings.
const DEFLATER_BYTES: u64 = 262 << 10;
const INFLATER_BYTES: u64 = 7 << 10;

pub fn verdict(run: &Run, choice: &Choice) -> Verdict {
    let mut draft = Draft {
        run,
        pid: run.pid.map_or_else(|| "PID".to_owned(), |pid| pid.to_string()),
        verdict: Verdict {
            cause: Cause::Unknown,
            text: String::new(),
            evidence: Vec::new(),
            advice: String::new(),
            next: String::new(),
            subject: None,
            bytes_per_second: None,
            since_ms: None,
            seconds_to_limit: None,
        },
    };
    match choice {
        Choice::TooShort => draft.too_short(),
        Choice::Nothing(largest) => draft.nothing(largest.as_ref()),
        Choice::Uneven(suspect, rise) => {
            draft.say(
                Cause::Unknown,
                format!(
                    "{} has risen by {}, but too unevenly to tell a leak from a burst.",
                    suspect.name(),
                    size(*rise)
                ),
            );
            draft.watch_longer("Watch for longer:");
        }
        Choice::Rising(rising, others) => draft.rising(rising, others),
    }
    draft.verdict
}

struct Draft<'a> {
    run: &'a Run<'a>,
    pid: String,
    verdict: Verdict,
}

/// The looks at the start and at the end of a rise.
#[derive(Clone, Copy)]
struct Ends<'a> {
    first: &'a Look,
    last: &'a Look,
}

impl Draft<'_> {
    fn say(&mut self, cause: Cause, text: String) {
        (self.verdict.cause, self.verdict.text) = (cause, text);
    }

    fn cite(&mut self, fact: impl Into<String>) {
        self.verdict.evidence.push(fact.into());
    }

    /// `PID` in the command stands for the process's.
    fn advise(&mut self, advice: &str, command: &str) {
        (self.verdict.advice, self.verdict.next) = (advice.to_owned(), command.replace("PID", &self.pid));
    }

    fn watch_longer(&mut self, advice: &str) {
        self.advise(
            advice,
            "vm nmt watch PID -i 5s -d 30m -o run-PID.jsonl && vm nmt plot run-PID.jsonl -o run-PID.html",
        );
    }

    fn dump_heap(&mut self, advice: &str) {
        self.advise(
            &format!("{advice} A heap dump, which pauses the process, shows what holds them:"),
            "vm jcmd PID GC.heap_dump /tmp/heap-PID.hprof",
        );
    }

    fn compare_collections(&mut self) {
        self.advise("Force a collection before and after, and compare what is used:", "vm jcmd PID GC.run && vm jcmd PID GC.heap_info && sleep 30 && vm jcmd PID GC.run && vm jcmd PID GC.heap_info");
    }

    fn too_short(&mut self) {
        let last = self.run.last();
        match (last.look.as_ref().and_then(|look| look.parts.first()), last.largest_change(self.run.names)) {
            (Some(part), _) => self.say(Cause::Unknown, format!("One look cannot tell what grows. The largest part is {}, at {}.", part.name, size(part.resident))),
            (None, Some((tag, change))) => self.say(Cause::Unknown, format!("Since the baseline, {tag} has grown most, by {}. It takes three reports to tell steady growth.", size(change))),
            (None, None) => self.say(Cause::Unknown, "It takes at least three samples to tell steady growth.".to_owned()),
        }
        self.advise("Watch it for a while:", "vm nmt explain PID -d 20s");
    }

    fn nothing(&mut self, largest: Option<&(Suspect, u64)>) {
        self.say(Cause::None, "Nothing grows steadily.".to_owned());
        self.cite_rss(self.run.times[0]);
        if let Some((suspect, rise)) = largest {
            self.cite(format!(
                "{} rose by {}, but that has stopped, is slowing, or is too little to tell from a warm-up.",
                suspect.name(),
                size(*rise)
            ));
        }
        self.watch_longer("A slower leak takes a longer recording:");
    }

    fn cite_rss(&mut self, since: f64) {
        let points = self.run.points.iter().zip(&self.run.times).filter(|&(_, &time)| time >= since);
        let mut known = points.filter_map(|(point, time)| Some((point.resident?, time)));
        if let (Some((first, start)), Some((last, end))) = (known.next(), known.next_back()) {
            self.cite(format!(
                "RSS went from {} to {} in {}.",
                size(first),
                size(last),
                self.run.span(end - start)
            ));
        }
    }

    fn rising(&mut self, rising: &Rising, others: &[Rising]) {
        let run = self.run;
        let blank = Look::default();
        let [first, last] =
            run.looks_around(rising.since).map_or([&blank; 2], |ends| ends.map(|(_, look)| look));
        let ends = Ends { first, last };
        let rate = run.rate(rising.rate);
        self.verdict.cause = rising.suspect.cause(last.kind);
        self.verdict.subject = Some(rising.suspect.name().to_owned());
        self.verdict.bytes_per_second = run.is_timed().then_some(rising.rate as u64);
        self.cite_rss(rising.since);
        let span = format!("from {} to {}", size(rising.from), size(rising.to));
        match &rising.suspect {
            Suspect::LiveHeap { .. } | Suspect::OutsideTracker => {}
            Suspect::Direct | Suspect::Untracked => {
                self.cite(format!("Such blocks, resident or not, went {span}."))
            }
            suspect => self.cite(format!("{} went {span}.", suspect.name())),
        }
        match &rising.suspect {
            Suspect::LiveHeap { is_estimate } => self.live_heap(&rate, &span, *is_estimate, ends),
            Suspect::HeapPages => self.heap_pages(&rate, rising.since, ends),
            Suspect::Direct => self.direct(&rate, rising, ends),
            Suspect::Stacks => self.stacks(&rate, ends),
            Suspect::Metaspace => self.metaspace(&rate, ends),
            Suspect::Code => {
                self.verdict.text = format!("Compiled code grows, by {rate}.");
                self.advise("It stops at -XX:ReservedCodeCacheSize, unless classes are generated without end. See how full it is:", "vm jcmd PID Compiler.codecache");
            }
            Suspect::Tag(name) => self.tag(&rate, name, rising),
            Suspect::Untracked => self.untracked(&rate, rising, ends),
            Suspect::Retained => self.retained(&rate, ends),
            Suspect::Files => self.files(&rate, ends),
            Suspect::Anonymous => self.anonymous(&rate, ends),
            Suspect::Unread => {
                self.verdict.text = format!(
                    "Malloc's pool grows, by {rate}, but its blocks could not be read to tell a leak from freed memory."
                );
                self.ask_for_rights();
            }
            Suspect::OutsideTracker => {
                self.verdict.text = format!(
                    "RSS grows outside what the tracker counts, by {rate}: either committed pages are touched for the first time, or the memory is not tracked."
                );
                self.advise(
                    "These samples do not divide the RSS. A look at the live process does:",
                    "vm nmt explain PID -d 20s",
                );
            }
        }
        let late = rising.since - run.times[0];
        if late > (run.times[run.times.len() - 1] - run.times[0]) / 10.0
            && !matches!(rising.suspect, Suspect::LiveHeap { is_estimate: false })
        {
            self.verdict.text += &format!(" It began {} after the first sample.", run.span(late));
            self.verdict.since_ms = run.is_timed().then_some((rising.since * 1000.0) as i64);
        }
        let is_news =
            |it: &&Rising| it.rate >= rising.rate / 100.0 && it.suspect.name() != rising.suspect.name();
        let others = Vec::from_iter(
            others
                .iter()
                .filter(is_news)
                .take(4)
                .map(|it| format!("{} ({})", it.suspect.name(), run.rate(it.rate))),
        );
        if !others.is_empty() {
            self.cite(format!("Also rising: {}.", others.join(", ")));
        }
        self.time_left(rising, last);
    }

    fn time_left(&mut self, rising: &Rising, last: &Look) {
        let outer = match last.room.cgroup.and_then(|cgroup| cgroup.headroom().zip(cgroup.limit)) {
            Some((headroom, limit)) => {
                Some((headroom, format!("the cgroup's limit of {} is reached", size(limit))))
            }
            None => last.room.available.map(|bytes| (bytes, "the machine's memory is used up".to_owned())),
        };
        let heap_max = last.heap.map_or(0, |heap| heap.max);
        let limit = match rising.suspect {
            // The kernel drops a file's pages before it kills.
            Suspect::Files if !last.files.first().is_some_and(|(name, _)| is_shared_memory(name)) => None,
            Suspect::HeapPages => outer.filter(|&(room, _)| room < heap_max.saturating_sub(rising.to)),
            Suspect::LiveHeap { .. } => {
                let heap = (
                    heap_max.saturating_sub(rising.to),
                    format!("the heap's maximum of {} is reached", size(heap_max)),
                );
                let untouched = heap_max.saturating_sub(last.part(part::HEAP));
                outer.filter(|&(room, _)| room < untouched.min(heap.0)).or(Some(heap))
            }
            _ => outer,
        };
        if let Some((room, event)) = limit {
            let seconds = room as f64 / rising.rate;
            self.cite(format!("At this rate {event} in {}.", duration(seconds)));
            self.verdict.seconds_to_limit = Some(seconds as u64);
        }
    }

    fn live_heap(&mut self, rate: &str, span: &str, is_estimate: bool, Ends { first, last }: Ends) {
        self.verdict.text = format!("Live objects in the Java heap grow, by {rate}.");
        self.cite(match is_estimate {
            true => {
                format!("Reachable objects went {span}, as estimated by following references from outside.")
            }
            false => format!("What collections left in the heap went {span}."),
        });
        self.advise("Something keeps them. A histogram, which collects and pauses, names their classes; GC.heap_dump shows what holds them:", "vm jcmd PID GC.class_histogram");
        let [before, now] = [first, last].map(|look| look.heap.and_then(|heap| heap.old_activity));
        if !is_estimate && now.is_some() && before == now {
            self.say(Cause::Unknown, format!("The old generation fills, by {rate}, but it has not been collected to tell garbage from a leak."));
            self.compare_collections();
        }
    }

    fn heap_pages(&mut self, rate: &str, since: f64, Ends { first, last }: Ends) {
        self.verdict.text = format!(
            "No leak: pages of the Java heap are being touched for the first time, by {rate}, while its live data does not grow."
        );
        let (before, now) = (first.heap.unwrap_or_default(), last.heap.unwrap_or_default());
        let heaps = Vec::from_iter(
            self.run.looks().into_iter().filter(|&(time, _)| time >= since).filter_map(|(_, look)| look.heap),
        );
        let budget = format!(
            "It stops at the heap's maximum of {}. Budget for that or lower -Xmx; -XX:+AlwaysPreTouch makes RSS flat from the start. The heap's sizes:",
            size(now.max)
        );
        self.advise(&budget, "vm jcmd PID GC.heap_info");
        let rise = last.part(part::HEAP).saturating_sub(first.part(part::HEAP));
        if let (Some(before), Some(now)) = (before.reachable, now.reachable) {
            self.cite(format!(
                "Reachable objects went from {} to {}, as estimated by following references from outside.",
                size(before),
                size(now)
            ));
        } else if heaps.array_windows().any(|[earlier, later]| has_collected(earlier, later)) {
            self.cite("Collections ran, and what they left does not grow steadily.");
        } else if now.outside_eden.saturating_sub(before.outside_eden) < rise / 2 {
            self.verdict.text = format!(
                "Pages of the Java heap are being touched for the first time, by {rate}. That is no leak, unless the new objects survive."
            );
            self.cite("The new objects are all in eden, and no collection has tested them yet.");
        } else {
            self.say(
                Cause::Unknown,
                format!(
                    "The Java heap fills, by {rate}, but no collection has run to tell garbage from a leak."
                ),
            );
            self.compare_collections();
        }
    }

    fn direct(&mut self, rate: &str, rising: &Rising, ends: Ends) {
        // Every direct buffer of a JVM's has the same native site.
        let place =
            if ends.last.kind == Kind::Jvm { String::new() } else { self.place(Some("Other"), rising) };
        self.verdict.text = format!("Direct buffers grow, by {rate}{place}.");
        self.cite(match (ends.last.kind, ends.last.is_tracked) {
            (Kind::Jvm, true) => "They are the tracker's tag Other, which also counts Unsafe.allocateMemory and memory segments.",
            (Kind::Jvm, false) => "The new malloc blocks belong to buffer objects in the Java heap.",
            _ => "The VM counts them.",
        });
        self.cite_sizes(rising, ends);
        if ends.first.heap.zip(ends.last.heap).is_some_and(|(first, last)| !has_collected(&first, &last)) {
            self.cite("No collection ran meanwhile, and a dead buffer is freed only by one.");
        }
        self.dump_heap("Drop or pool the buffers; -XX:MaxDirectMemorySize caps them.");
    }

    fn stacks(&mut self, rate: &str, Ends { first, last }: Ends) {
        let named = largest_gain(&first.thread_names, &last.thread_names)
            .map(|(name, _)| format!(", mostly named {name}…"));
        self.verdict.text = match last.threads.saturating_sub(first.threads) {
            0 => format!("Thread stacks grow, by {rate}, as the same threads reach deeper."),
            _ => format!("Threads are started and do not end: their stacks grow by {rate}."),
        };
        self.cite(format!(
            "The number of threads went from {} to {}{}",
            first.threads,
            last.threads,
            named.as_deref().unwrap_or(".")
        ));
        let command = if last.kind.is_runtime() {
            "vm jcmd PID Thread.print"
        } else {
            "ps -T -o tid,etime,wchan,comm -p PID"
        };
        self.advise("Let them end, or use a bounded pool. See what they wait for:", command);
    }

    fn metaspace(&mut self, rate: &str, Ends { first, last }: Ends) {
        self.verdict.text = format!("Classes are loaded and not unloaded: metaspace grows by {rate}.");
        if let (Some(before), Some(now)) = (first.classes, last.classes) {
            self.cite(format!("The number of classes went from {before} to {now}."));
        }
        self.advise("Release the class loaders; -XX:MaxMetaspaceSize caps the growth. This names them, with a short pause:", "vm jcmd PID VM.classloader_stats");
    }

    fn tag(&mut self, rate: &str, name: &str, rising: &Rising) {
        let place = self.place(Some(name), rising);
        self.verdict.text = format!("{name} grows steadily, by {rate}{place}.");
        let kind = self.run.looks().last().map(|(_, look)| look.kind);
        let compare = |report| {
            format!(
                "vm jcmd PID VM.native_memory baseline && sleep 30 && vm jcmd PID VM.native_memory {report}"
            )
        };
        match kind {
            _ if self.run.points.iter().any(|point| point.profile.is_some()) => self.advise("See the whole stacks:", "vm jcmd PID VM.native_memory profile"),
            _ if self.run.points.iter().any(|point| point.sites.is_some()) => self.advise("See the whole stacks of the sites that grow:", &compare("detail.diff")),
            Some(Kind::Vm | Kind::Service) => self.advise("Sample its allocations, with no restart, and see the stacks that grow:", &format!("vm jcmd PID VM.native_memory sample=512k && {}", compare("profile.diff"))),
            _ => self.advise("Restart with -XX:NativeMemoryTracking=detail, or NMT=detail for a Rust service. Then this names the site:", &compare("detail.diff")),
        }
    }

    /// Such as `, mostly at grow`, or nothing. Sampled stacks are whole, so they go before a detail's sites.
    fn place(&mut self, tag: Option<&str>, rising: &Rising) -> String {
        // A function that has little of the growth is only the largest of the noise.
        let sampled = self.run.growing_function(tag, rising.since).filter(|it| it.rate > rising.rate / 10.0);
        if let Some(SampledGrowth { name, callers, estimated_bytes, .. }) = &sampled {
            let callers =
                String::from_iter(callers.iter().take(3).map(|caller| format!(", called by {caller}")));
            self.cite(format!(
                "By an estimate from samples, {} of the new blocks come from {name}{callers}.",
                size(*estimated_bytes)
            ));
        }
        let site = sampled.map(|it| (it.name, it.rate)).or_else(|| self.run.growing_site(tag?, rising.since));
        site.map_or_else(String::new, |(site, rate)| {
            format!(", {} at {site}", if rate > rising.rate / 2.0 { "mostly" } else { "fastest" })
        })
    }

    fn untracked(&mut self, rate: &str, rising: &Rising, ends @ Ends { first, last }: Ends) {
        let blank = Blocks::default();
        let [before, now] = [first, last].map(|look| look.malloc.as_ref().unwrap_or(&blank));
        let deflaters = now.deflaters.saturating_sub(before.deflaters);
        let inflaters = now.inflaters.saturating_sub(before.inflaters);
        // An inflater gets a window of 32 KB as well, once it is used.
        let is_zlib = deflaters * DEFLATER_BYTES + 5 * inflaters * INFLATER_BYTES
            > rising.to.saturating_sub(rising.from) / 2;
        let outside = if last.is_tracked { " outside NMT" } else { "" };
        let place = self.place(None, rising);
        self.verdict.text = match is_zlib {
            true => format!(
                "RSS grows{outside} in malloc, by {rate}: zlib streams are opened and not ended{place}."
            ),
            false => format!(
                "RSS grows{outside} in malloc, by {rate}: native code allocates blocks and does not free them{place}."
            ),
        };
        self.cite_sizes(rising, ends);
        if is_zlib {
            self.cite(format!(
                "zlib's streams went from {} to {} Deflaters, and from {} to {} Inflaters.",
                before.deflaters, now.deflaters, before.inflaters, now.inflaters
            ));
        } else if (1..=8).contains(&last.libraries.len()) {
            self.cite(format!("The native libraries in the process are {}.", last.libraries.join(", ")));
        }
        if last.kind.is_runtime() && !last.is_tracked && now.direct.is_none() && !is_zlib && place.is_empty()
        {
            self.say(Cause::Unknown, format!("Live malloc blocks grow, by {rate}, but direct buffers could not be told from native code's own blocks."));
            return match last.is_readable {
                true => self.advise(
                    "Restart with -XX:NativeMemoryTracking=summary, and ask again:",
                    "vm nmt explain PID -d 20s",
                ),
                false => self.ask_for_rights(),
            };
        }
        if last.kind == Kind::Jvm && !last.is_tracked && !is_zlib {
            self.cite("They are not direct buffers. With NMT off, Unsafe and the JVM's own blocks cannot be ruled out.");
        }
        if is_zlib && last.kind.is_runtime() {
            self.dump_heap("Call end() on each Deflater or Inflater, or close the stream that owns it. No JVM flag limits this memory.");
        } else if !place.is_empty() {
            self.advise(
                "Free the blocks that are allocated there. See the whole stacks:",
                "vm jcmd PID VM.native_memory profile",
            );
        } else {
            self.advise("To name the function that allocates them, restart the process with LD_PRELOAD=libnmt_preload.so (it lies beside vm), and ask again:", "vm nmt explain PID -d 20s");
        }
    }

    fn cite_sizes(&mut self, rising: &Rising, Ends { first, last }: Ends) {
        let bytes = |look: &Look| {
            Vec::from_iter(
                look.malloc
                    .iter()
                    .flat_map(|it| &it.sizes)
                    .map(|&(size, count)| (size, size.saturating_mul(count))),
            )
        };
        let (before, now) = (bytes(first), bytes(last));
        if let Some((&block, gain)) =
            largest_gain(&before, &now).filter(|&(_, gain)| gain > rising.to.saturating_sub(rising.from) / 2)
        {
            self.cite(format!(
                "Most of it is about {} of {} each.",
                plural((gain / block.max(1)) as usize, "new block"),
                size(block)
            ));
        }
    }

    fn retained(&mut self, rate: &str, Ends { first, last }: Ends) {
        self.verdict.text = format!(
            "No leak: memory is freed, but glibc's malloc keeps the pages, and that grows by {rate}."
        );
        let [before, now] = [first, last].map(|look| {
            [part::UNTRACKED, part::TRACKED, part::DIRECT].iter().map(|name| look.part(name)).sum()
        });
        self.cite(format!("Live blocks changed by only {}. Those that lie between the freed ones keep the heaps from shrinking.", signed_size(crate::report::difference(before, now))));
        match last.kind {
            Kind::Jvm => self.advise("-XX:TrimNativeHeapInterval=5000 returns the pages for good. This does it now:", "vm jcmd PID System.trim_native_heap"),
            _ => self.advise("Call malloc_trim(0) now and then, or use an allocator that returns pages. This trims once, with a short pause:", "gdb -batch -p PID -ex 'call (int) malloc_trim(0)'"),
        }
    }

    fn files(&mut self, rate: &str, Ends { first, last }: Ends) {
        let gain = largest_gain(&first.files, &last.files);
        let rise = last.part(part::FILES).saturating_sub(first.part(part::FILES));
        let place = gain
            .map(|(name, gain)| format!(", {} {name}", if gain > rise / 2 { "mostly" } else { "such as" }));
        self.verdict.text =
            format!("Resident pages of mapped files grow, by {rate}{}.", place.unwrap_or_default());
        self.cite(match gain.is_some_and(|(name, _)| is_shared_memory(name)) {
            true => "That is shared memory, which the kernel cannot drop.",
            false => "They are file cache, which the kernel drops when memory is short, unless the file is on tmpfs.",
        });
        self.advise("Unmap what is no longer needed (in Java, drop the MappedByteBuffers), or read the file in place of mapping it. Count the mappings of each file:", "awk '$6 ~ /^\\// {print $6}' /proc/PID/maps | sort | uniq -c | sort -rn | head");
    }

    fn anonymous(&mut self, rate: &str, Ends { last, .. }: Ends) {
        let undecided = |doubt: &str| format!("Anonymous memory grows, by {rate}, but {doubt}.");
        if last.kind.is_runtime() && !last.answers {
            self.say(Cause::Unknown, undecided("the runtime does not say which of it is its heap"));
            self.advise("Find out why it does not answer:", "vm jcmd PID GC.heap_info");
        } else if let Some(library) = &last.other_malloc {
            self.say(
                Cause::Unknown,
                undecided(&format!(
                    "it may be the pool of {library}, whose blocks cannot be told from other mappings"
                )),
            );
            self.advise(
                "Restart with that allocator's own profiler, or with glibc's malloc, and ask again:",
                "vm nmt explain PID -d 20s",
            );
        } else if !last.is_readable && (last.kind != Kind::Jvm || last.malloc.is_none()) {
            self.say(
                Cause::Unknown,
                undecided("it could not be read to tell malloc's large blocks from other mappings"),
            );
            self.ask_for_rights();
        } else {
            self.verdict.text = format!(
                "Anonymous mappings outside malloc{} grow, by {rate}.",
                if last.answers { " and the runtime" } else { "" }
            );
            self.cite("Some code calls mmap itself: a library, or an allocator or collector that is built into the program.");
            self.advise(
                "See who maps them; this slows the process while it runs:",
                "timeout 10 strace -f -k -e trace=mmap,mremap -p PID",
            );
        }
    }

    fn ask_for_rights(&mut self) {
        self.advise(
            "Reading a process's memory takes the right to trace it:",
            "sudo vm nmt explain PID -d 20s",
        );
    }
}

fn is_shared_memory(name: &str) -> bool {
    ["/dev/shm/", "/memfd:", "/SYSV"].iter().any(|start| name.starts_with(start))
}

/// Of two lists of the largest amounts, the entry that has gained most.
fn largest_gain<'a, Key: PartialEq>(before: &[(Key, u64)], now: &'a [(Key, u64)]) -> Option<(&'a Key, u64)> {
    let earlier = |key| before.iter().find(|(other, _)| other == key).map_or(0, |&(_, amount)| amount);
    let gains = now.iter().map(|(key, amount)| (key, amount.saturating_sub(earlier(key))));
    gains.filter(|&(_, gain)| gain > 0).max_by_key(|&(_, gain)| gain)
}
