//! The `-XX:` flags, as one table. Parsing, `--help` and docs/options.md follow from it.

use std::fmt::Write;
use std::num::{NonZeroU32, NonZeroUsize};
use std::ops::RangeInclusive;

use anyhow::{Result, anyhow, bail, ensure};
use gc::Bytes;
use nmt::Level;

use super::settings::Settings;
use bytecode::suggest::nearest;

#[derive(Clone, Copy)]
enum Kind {
    Switch(fn(&mut Settings, bool)),
    Size(fn(&mut Settings, Bytes)),
    /// What the value looks like, and how it is applied.
    Value(&'static str, fn(&mut Settings, &str) -> Result<()>),
    /// A list of `name=value` after `:` or `=`, which may be left out. The flag may be repeated.
    List(fn(&mut Settings, &str)),
}

struct Flag {
    name: &'static str,
    kind: Kind,
    help: &'static str,
}

const fn switch(name: &'static str, set: fn(&mut Settings, bool), help: &'static str) -> Flag {
    Flag { name, kind: Kind::Switch(set), help }
}

const fn sized(name: &'static str, set: fn(&mut Settings, Bytes), help: &'static str) -> Flag {
    Flag { name, kind: Kind::Size(set), help }
}

const fn valued(
    name: &'static str,
    form: &'static str,
    set: fn(&mut Settings, &str) -> Result<()>,
    help: &'static str,
) -> Flag {
    Flag { name, kind: Kind::Value(form, set), help }
}

/// The options that are not `-XX:` flags, with what they do.
pub(super) const OPTIONS: &[(&str, &str)] = &[
    ("-Xms<size>", "Heap that is committed at the start and never given back."),
    (
        "-Xmx<size>",
        "The largest heap, 2M to 32G. By default a quarter of the memory that the process may use.",
    ),
    ("-Xmn<size>", "The young generation. By default its size follows the program."),
    (
        "-Xss<size>",
        "Each thread's stack of guest frames, 16K to 1G. By default 4M, of which only used pages are memory.",
    ),
    (
        "-Xlog:<selections>:<output>:<decorators>:<options>",
        "Logs the collector's work: `-Xlog:gc`, `-Xlog:gc*:file=gc.log:time`, `-Xlog:gc+tlab=trace`.",
    ),
    ("-Xint", "Interprets everything; `-Xmixed` undoes it."),
    ("-Xbatch", "A thread waits for the compilation that it has asked for."),
    ("-Xcomp", "Compiles each method at its first call, and waits for that."),
    ("-verbose:gc", "`-Xlog:gc`."),
    ("-Xloggc:<file>", "`-Xlog:gc` to a file, which is overwritten."),
    ("-D<name>=<value>", "Sets a property."),
    ("-ea", "Enables Java assertions; `-da` disables them."),
    ("-cp <path>", "Jars and folders of libraries for a Java program."),
    ("--main <class>", "The class that a Java program starts in, if there is a choice."),
];

#[rustfmt::skip]
const FLAGS: &[Flag] = &[
    valued("NativeMemoryTracking", "off|summary|detail", |it, text| level(text).map(|level| it.level = level),
        "Tracks native memory, and reports it on stderr at exit. Off by default."),
    switch("PrintNMTStatistics", |it, on| it.print_statistics = Some(on),
        "On, the report at exit goes to stdout, in bytes. Off, there is none."),
    valued("NMTStackDepth", "<frames>", |it, text| number(text, 1..=64).map(|depth| it.stack_depth = Some(depth as usize)),
        "Native frames in each site of a detail report, 1 to 64. By default 4."),
    valued("MallocLimit", "[<tag>:]<size>[:fatal|oom],…", |it, text| text.parse().map(|limit| it.malloc_limit = Some(limit)).map_err(Into::into),
        "Limits malloc in all, or for each tag. Needs tracking."),
    sized("MaxProcessMemory", |it, size| it.options.max_process_memory = Some(size),
        "The most resident memory of the whole process, or 0 for no limit. By default the cgroup's limit."),
    sized("MaxDirectMemorySize", |it, size| it.options.max_buffer_memory = given(size),
        "The most that live native buffers may hold. By default the largest heap."),

    sized("InitialHeapSize", |it, size| it.options.heap.initial_size = given(size), "`-Xms`."),
    sized("MaxHeapSize", |it, size| it.options.heap.max_size = Some(size), "`-Xmx`."),
    valued("MaxRAMPercentage", "<percent>", |it, text| percent(text).map(|share| it.options.heap.max_memory_percent = Some(share)),
        "Without `-Xmx`, the largest heap as a share of the memory that the process may use."),
    sized("MaxNewSize", |it, size| it.options.heap.young_size = given(size), "`-Xmn`."),
    sized("NewSize", |it, size| it.options.heap.young_size = it.options.heap.young_size.max(given(size)), "`-Xmn`, if it is larger."),
    valued("ThreadStackSize", "<kilobytes>", thread_stack_size, "`-Xss`."),
    valued("ActiveProcessorCount", "<number>", active_processors,
        "The processors that the program is told of and that thread pools are sized by. By default those that the process may run on, or its cgroup's quota rounded up."),

    valued("ParallelGCThreads", "<number>", |it, text| number(text, 0..=1024).map(|count| it.options.collector.threads = NonZeroUsize::new(count as usize)),
        "The most threads that share a collection. By default one for each processor up to 8, and 5 for each 8 beyond. They start when a collection first has work for them."),
    switch("UseSerialGC", |it, on| it.options.collector.serial = on, "One thread collects, whatever `ParallelGCThreads` says."),
    switch("UseParallelGC", |_, _| (), "Accepted: it is the default."),

    switch("UseTLAB", |it, on| it.options.heap.tlab.enabled = on,
        "Off, every object is cut from the shared eden."),
    sized("TLABSize", |it, size| it.options.heap.tlab.size = given(size), "Each thread's first TLAB."),
    sized("MinTLABSize", |it, size| it.options.heap.tlab.min_size = size, "The smallest TLAB. By default 2K."),
    switch("ResizeTLAB", |it, on| it.options.heap.tlab.resize = on,
        "Off, TLAB sizes no longer follow each thread's allocation rate."),
    valued("TLABWasteTargetPercent", "<percent>", |it, text| number(text, 1..=100).map(|value| it.options.heap.tlab.waste_target_percent = value),
        "The share of eden that may lie unused in TLABs at a collection. By default 1."),
    valued("TLABRefillWasteFraction", "<number>", |it, text| number(text, 1..=u32::MAX).map(|value| it.options.heap.tlab.refill_waste_fraction = value),
        "A TLAB is given up only when less than one part in this many is left. By default 64."),

    switch("UseCompiler", |it, on| it.options.compiler.enabled = on, "Off, as `-Xint`."),
    switch("BackgroundCompilation", |it, on| it.options.compiler.in_background = on, "Off, as `-Xbatch`."),
    valued("CompileThreshold", "<number>", |it, text| number(text, 0..=u32::MAX).map(|calls| it.options.compiler.call_threshold = calls),
        "The calls of a method that are interpreted before it is compiled. By default 3000."),
    valued("BackEdgeThreshold", "<number>", |it, text| number(text, 0..=u32::MAX).map(|rounds| it.options.compiler.loop_threshold = rounds),
        "The same for the rounds of a loop. By default 20000."),
    switch("TrackOrigins", |it, on| it.options.track_origins = on,
        "Off, `GC.retention` and `VM.resources` cannot say which line made an object, a thread or a file."),
    switch("DoEscapeAnalysis", |it, on| it.options.compiler.escape_analysis = on,
        "Off, compiled code allocates every object, even one that never leaves its method."),
    switch("PrintCompilation", |it, on| it.options.compiler.print = on, "Prints a line for each compilation."),
    sized("ReservedCodeCacheSize", |it, size| it.options.compiler.code_cache_size = size,
        "The most machine code, up to 1G. By default 64M. What finds no room is interpreted."),

    switch("PrintGC", |it, on| it.log.legacy.prints = on, "`-Xlog:gc`."),
    switch("PrintGCDetails", |it, on| it.log.legacy.prints_details = on, "`-Xlog:gc*`, to the file of `-Xloggc` if there is one."),
    switch("HeapDumpOnOutOfMemoryError", |it, on| it.options.dump_heap_on_out_of_memory = on,
        "Writes an HPROF file when the heap first runs out."),
    valued("HeapDumpPath", "<path>", |it, text| { it.options.heap_dump_path = Some(text.into()); Ok(()) },
        "That file, or its directory; `%p` is the process id. By default `java_pid%p.hprof`."),
    switch("ExitOnOutOfMemoryError", |it, on| it.options.exit_on_out_of_memory = on,
        "Ends the program with status 3 when the heap runs out."),

    switch("StressGC", |it, on| it.options.heap.stress = NonZeroU32::new(on.into()), "Collects at every allocation."),
    valued("StressGCInterval", "<number>", |it, text| number(text, 0..=u32::MAX).map(|every| it.options.heap.stress = NonZeroU32::new(every)),
        "Collects at every so many allocations of each thread."),
    switch("StressGCThreads", |it, on| it.options.collector.stress = on, "All of `ParallelGCThreads` share every collection, in tiny tasks."),
    switch("VerifyHeap", |it, on| it.options.heap.verify = on, "Checks the whole heap before and after each collection."),
    switch("VerifyBeforeGC", |it, on| it.options.heap.verify |= on, "`VerifyHeap`."),
    switch("VerifyAfterGC", |it, on| it.options.heap.verify |= on, "`VerifyHeap`."),

    Flag { name: "StartFlightRecording", kind: Kind::List(|it, text| it.options.flight_recordings.push(text.into())),
        help: "Records allocations, collections and native memory for `jfr`, as with `filename=run.jfr`." },
    valued("MethodTrace", "<file>", |it, text| { it.options.method_trace = Some(text.into()); Ok(()) },
        "Records every method entry and exit, for `vm trace` or dmtracedump."),
    switch("UsePerfData", |it, on| it.use_perf_data = on, "Off, there is no file for `jps` and `jstat`."),
    switch("PerfDisableSharedMem", |it, on| it.use_perf_data &= !on, "`-XX:-UsePerfData`."),
    switch("FlightRecorder", |_, _| (), "Accepted, and never required."),

    switch("DisableAttachMechanism", |it, on| it.disable_attach = on, "Makes no socket for `jcmd`."),
    switch("UnlockDiagnosticVMOptions", |_, _| (), "Accepted, and never required."),
    switch("UnlockExperimentalVMOptions", |_, _| (), "Accepted, and never required."),
];

/// Parts of the names of HotSpot's flags that have no like here, for which the nearest name would mislead.
const ABSENT: [(&[&str], &str); 3] = [
    (&["Metaspace", "ClassSpace", "PermSize"], "this VM has no Metaspace"),
    (&["Tiered", "CICompiler", "CodeHeap"], "this VM has one compiler, on one thread"),
    (
        &["G1", "ZGC", "Shenandoah", "ConcGC", "ConcMark", "GCPause", "ParallelRef", "ParallelOld"],
        "this VM has one collector, which stops the program",
    ),
];

/// `text` is what follows `-XX:`.
pub(super) fn apply(settings: &mut Settings, text: &str) -> Result<()> {
    let (sign, name, value) = parts(text);
    let Some(flag) = FLAGS.iter().find(|flag| flag.name == name) else {
        let absent = ABSENT.iter().find(|(parts, _)| parts.iter().any(|part| name.contains(part)));
        let advice = absent
            .map(|(_, reason)| format!("{reason}, so leave it out"))
            .or_else(|| Some(format!("did you mean {}?", nearest_spelling(text)?)))
            .unwrap_or("`vm run --help` lists them".into());
        bail!("unknown option -XX:{text}; {advice}");
    };
    let invalid = |problem| anyhow!("invalid option -XX:{text}: {problem}");
    let mut shown = text.to_owned();
    match (flag.kind, sign, value) {
        (Kind::Switch(set), Some(sign), None) => set(settings, sign == '+'),
        (Kind::Value(_, set), None, Some(value)) => set(settings, value).map_err(invalid)?,
        (Kind::List(set), None, value) => set(settings, value.unwrap_or_default()),
        (Kind::Size(set), None, Some(value)) => {
            let size = size(value).map_err(invalid)?;
            shown = format!("{name}={}", size.0);
            set(settings, size);
        }
        (Kind::Switch(_), ..) => bail!("malformed option -XX:{text}; write -XX:+{name} or -XX:-{name}"),
        _ => bail!("malformed option -XX:{text}; write {}", flag.form()),
    }
    // The last of two counts.
    let flags = &mut settings.options.flags;
    if !matches!(flag.kind, Kind::List(_)) {
        flags.retain(|earlier| earlier.strip_prefix("-XX:").is_none_or(|earlier| parts(earlier).1 != name));
    }
    flags.push(format!("-XX:{shown}"));
    Ok(())
}

/// The sign, the name and the value.
fn parts(text: &str) -> (Option<char>, &str, Option<&str>) {
    let sign = text.chars().next().filter(|first| "+-".contains(*first));
    let rest = &text[usize::from(sign.is_some())..];
    rest.split_once(['=', ':']).map_or((sign, rest, None), |(name, value)| (sign, name, Some(value)))
}

/// The valid option that is most like `-XX:` and this text.
pub(super) fn nearest_spelling(text: &str) -> Option<String> {
    let (sign, name, value) = parts(text);
    let name = nearest(name, FLAGS.iter().map(|flag| flag.name))?;
    let flag = FLAGS.iter().find(|flag| flag.name == name)?;
    Some(match (flag.kind, value) {
        (Kind::Switch(_), _) => format!("-XX:{}{name}", sign.unwrap_or('+')),
        (_, Some(value)) => format!("-XX:{name}={value}"),
        (_, None) => flag.form(),
    })
}

impl Flag {
    fn form(&self) -> String {
        match self.kind {
            Kind::Switch(_) => format!("-XX:±{}", self.name),
            Kind::Size(_) => format!("-XX:{}=<size>", self.name),
            Kind::List(_) => format!("-XX:{}[=<name>=<value>,…]", self.name),
            Kind::Value(form, _) => format!("-XX:{}={form}", self.name),
        }
    }
}

/// Every option's form, and what it does.
pub fn reference() -> impl Iterator<Item = (String, &'static str)> {
    let options = OPTIONS.iter().map(|&(form, help)| (form.to_owned(), help));
    options.chain(FLAGS.iter().map(|flag| (flag.form(), flag.help)))
}

pub(super) fn help() -> String {
    let mut text = "VM options, where a size is a number with an optional k, m, g or t:\n".to_owned();
    reference().for_each(|(form, help)| _ = writeln!(text, "  {form}\n        {}", help.replace('`', "")));
    text + "\nExamples:
  vm run examples/trees.vasm -XX:NativeMemoryTracking=summary
  vm run App.java -Xmx64m -cp lib.jar -- arg1 arg2"
}

pub(super) fn size(text: &str) -> Result<Bytes> {
    let unit = text.chars().last().and_then(|last| "kmgt".find(last.to_ascii_lowercase()));
    let (digits, shift) = unit.map_or((text, 0), |unit| (&text[..text.len() - 1], 10 * (unit + 1)));
    let is_number = !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
    ensure!(is_number, "a size is a whole number with an optional k, m, g or t, such as 64m");
    let bytes = digits.parse::<usize>().ok().and_then(|count| count.checked_mul(1 << shift));
    bytes.map(Bytes).filter(|bytes| bytes.0 <= 1 << 60).ok_or_else(|| anyhow!("the size is too large"))
}

/// Zero asks for the default.
fn given(size: Bytes) -> Option<Bytes> {
    (size.0 != 0).then_some(size)
}

fn number(text: &str, range: RangeInclusive<u32>) -> Result<u32> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| anyhow!("expected a whole number from {} to {}", range.start(), range.end()))
}

fn percent(text: &str) -> Result<f64> {
    let share = text.parse().ok().filter(|share| (0.0..=100.0).contains(share));
    share.ok_or_else(|| anyhow!("expected a number from 0 to 100"))
}

fn level(text: &str) -> Result<Level> {
    let known = [Level::Off, Level::Summary, Level::Detail];
    let level = known.into_iter().find(|level| level.to_string().eq_ignore_ascii_case(text));
    level.ok_or_else(|| anyhow!("Syntax error, expecting -XX:NativeMemoryTracking=[off|summary|detail]"))
}

pub(super) fn stack_size(size: Bytes) -> Result<Bytes> {
    let (least, most) = vm::Options::STACK_SIZES.into_inner();
    ensure!(size.0 == 0 || (least..=most).contains(&size), "a stack is from {least} to {most}");
    Ok(size)
}

/// Zero and HotSpot's -1 ask for the default.
fn active_processors(settings: &mut Settings, text: &str) -> Result<()> {
    let count = if text == "-1" { 0 } else { number(text, 0..=i32::MAX as u32)? };
    settings.options.active_processors = NonZeroUsize::new(count as usize);
    Ok(())
}

fn thread_stack_size(settings: &mut Settings, kilobytes: &str) -> Result<()> {
    let size = stack_size(Bytes(size(kilobytes)?.0.saturating_mul(1024)))?;
    settings.options.stack_size = given(size).unwrap_or(vm::Options::default().stack_size);
    Ok(())
}
