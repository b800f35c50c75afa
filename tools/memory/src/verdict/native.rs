//! The account of growth in malloc, or in mappings that no tracker knows.

use super::draft::{Draft, Ends, largest_gain};
use super::finding::Cause;
use super::series::Rising;
use super::suspects::has_collected;
use crate::report::look::{Blocks, Kind, Look, part};
use crate::report::{difference, sum};
use crate::terminal::{plural, signed_size, size};

/// What zlib allocates for a stream with the default settings, once it is used.
const DEFLATER_BYTES: u64 = 262 << 10;
const INFLATER_BYTES: u64 = 39 << 10;

impl Draft<'_> {
    pub fn direct(&mut self, rate: &str, rising: &Rising, ends: Ends) {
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

    pub fn untracked(&mut self, rate: &str, rising: &Rising, ends @ Ends { first, last }: Ends) {
        let blank = Blocks::default();
        let [before, now] = [first, last].map(|look| look.malloc.as_ref().unwrap_or(&blank));
        let deflaters = now.deflaters.saturating_sub(before.deflaters);
        let inflaters = now.inflaters.saturating_sub(before.inflaters);
        let is_zlib =
            sum([deflaters.saturating_mul(DEFLATER_BYTES), inflaters.saturating_mul(INFLATER_BYTES)])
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

    pub fn retained(&mut self, rate: &str, Ends { first, last }: Ends) {
        self.verdict.text = format!(
            "No leak: memory is freed, but glibc's malloc keeps the pages, and that grows by {rate}."
        );
        let [before, now] = [first, last]
            .map(|look| sum([part::UNTRACKED, part::TRACKED, part::DIRECT].map(|name| look.part(name))));
        self.cite(format!("Live blocks changed by only {}. Those that lie between the freed ones keep the heaps from shrinking.", signed_size(difference(before, now))));
        match last.kind {
            Kind::Jvm => self.advise("-XX:TrimNativeHeapInterval=5000 returns the pages for good. This does it now:", "vm jcmd PID System.trim_native_heap"),
            _ => self.advise("Call malloc_trim(0) now and then, or use an allocator that returns pages. This trims once, with a short pause:", "gdb -batch -p PID -ex 'call (int) malloc_trim(0)'"),
        }
    }

    pub fn files(&mut self, rate: &str, Ends { first, last }: Ends) {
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

    pub fn anonymous(&mut self, rate: &str, Ends { last, .. }: Ends) {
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
}

pub fn is_shared_memory(name: &str) -> bool {
    ["/dev/shm/", "/memfd:", "/SYSV"].iter().any(|start| name.starts_with(start))
}
