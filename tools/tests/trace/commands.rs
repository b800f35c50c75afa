//! The tables, JSON and graphs of `profile`, `dump` and `diff`.

use serde_json::{Value, json};

use crate::Folder;
use crate::writer::{EXAMPLE, Trace};

fn folder() -> Folder {
    let new = Trace::parse("+A.main@0 +A.f@5 -A.f@10 +C.h@10 -C.h@40 -A.main@40");
    Folder::with(&[("old", &Trace::parse(EXAMPLE).bytes()), ("new", &new.bytes())])
}

#[test]
fn the_profile_is_an_aligned_table() {
    let expected = "\
old: 130 µs on the wall clock, 2 threads, 12 records

exclusive µs     %  inclusive µs      %  calls  recursive  method
          45  34.6            60   46.2      1          1  A.f ()V
          40  30.8            40   30.8      2          0  B.f ()V
          25  19.2            35   26.9      2          0  B.g ()V
          20  15.4           100   76.9      1          0  A.main ()V
           0   0.0           130  100.0      0          0  (toplevel)
";
    assert_eq!(folder().stdout("profile old"), expected);
}

#[test]
fn rows_show_their_callers_or_their_methods() {
    let callers = "
          25  19.2            35  26.9      2          0  B.g ()V
                              20            1               called by A.main ()V
                              15            1               called by A.f ()V
                              10            1               calls B.f ()V
";
    assert!(folder().stdout("profile old --callers --match b.G").ends_with(callers));
    let methods = "
          85  65.4           100  76.9      3          1  f
          45  34.6            60  46.2      1          1    A.f ()V
          40  30.8            40  30.8      2          0    B.f ()V
";
    assert!(folder().stdout("profile old --by name --sort calls --top 1").ends_with(methods));
}

#[test]
fn threads_can_be_listed_chosen_and_kept_apart() {
    let folder = folder();
    assert!(
        folder
            .stdout("profile old --threads")
            .ends_with("100  76.9   1  main\n     30  23.1   2  worker-2\n")
    );
    assert!(folder.stdout("profile old --per-thread").contains("Thread 2 worker-2: 30 µs"));
    let apart = folder.json("profile old --json --per-thread");
    for words in ["--thread 2", "--thread Worker-2"] {
        let chosen = folder.json(&format!("profile old --json {words}"));
        assert_eq!(chosen["total_us"], 30);
        assert_eq!(chosen["methods"], apart["threads"][1]["methods"]);
    }
    assert!(folder.error("profile old --thread nobody").contains("no thread has the id or name \"nobody\""));
}

#[test]
fn json_has_every_grouping_with_its_links() {
    let profile = folder().json("profile old --json");
    assert_eq!((&profile["format"], &profile["version"]), (&json!("vm-trace-profile"), &json!(1)));
    let expected = json!({
        "rank": 3, "label": "B.f ()V", "class": "B", "name": "f", "signature": "()V",
        "file": "Source.java", "line": 4,
        "exclusive_us": 40, "inclusive_us": 40, "calls": 2, "recursive_calls": 0,
        "callers": [
            { "rank": 0, "label": "(toplevel)", "calls": 1, "time_us": 30, "recursive": false },
            { "rank": 4, "label": "B.g ()V", "calls": 1, "time_us": 10, "recursive": false },
        ],
        "callees": [],
    });
    assert_eq!(profile["methods"][1], expected);
    assert_eq!(profile["classes"][1]["methods"], json!([3, 4]));
    assert_eq!(profile["names"][0]["exclusive_us"], 85);
}

#[test]
fn the_dump_is_indented_by_depth() {
    let trace = Trace::parse("+A.a@4294967295 +A.b@4294967296 !A.b@4294967297 | +A.a@3");
    let folder = Folder::with(&[("t", &trace.bytes())]);
    let lines: Vec<_> =
        folder.stdout("dump t --thread main").lines().skip(7).map(|line| line[17..].to_owned()).collect();
    assert_eq!(
        lines,
        [
            "1  4294967295  enter   A.a ()V",
            "1  4294967296  enter     A.b ()V",
            "1  4294967297  unwind    A.b ()V"
        ]
    );
    let record: Value = serde_json::from_str(folder.stdout("dump t --json").lines().nth(2).unwrap()).unwrap();
    let expected = json!({
        "offset": trace.offset_of(2), "thread": 1, "thread_name": "main", "time_us": 4_294_967_297_u64,
        "action": "unwind", "depth": 1, "method_id": 8, "class": "A", "name": "b", "signature": "()V",
    });
    assert_eq!(record, expected);
}

#[test]
fn the_diff_is_signed_and_includes_one_sided_methods() {
    let expected = "
old excl µs  new  change  old incl µs  new  change  old calls  new  change  method
         45    5     -40           60    5     -55          2    1      -1  A.f ()V
         40    -     -40           40    -     -40          2    -      -2  B.f ()V  (only in old)
          -   30     +30            -   30     +30          -    1      +1  C.h ()V  (only in new)
         25    -     -25           35    -     -35          2    -      -2  B.g ()V  (only in old)
         20    5     -15          100   40     -60          1    1       0  A.main ()V
          0    0       0          130   40     -90          0    0       0  (toplevel)
";
    assert!(folder().stdout("diff old new").ends_with(expected));
    let methods = &folder().json("diff old new --json")["methods"];
    let change = json!({ "exclusive_us": -40, "inclusive_us": -55, "calls": 0, "recursive_calls": -1 });
    assert_eq!(methods[0]["change"], change);
    assert_eq!((&methods[2]["old"], &methods[2]["new"]["calls"]), (&Value::Null, &json!(1)));
}

#[test]
fn the_diff_matches_by_name_and_warns_of_different_clocks() {
    let dalvik = Trace::parse("+p/A.f@0 -p/A.f@7").bytes();
    let art = Trace { dual: true, ..Trace::parse("+p.B.g@0 -p.B.g@0 +p.A.f@0 -p.A.f@9") }.bytes();
    let folder = Folder::with(&[("dalvik", &dalvik), ("art", &art)]);
    assert_eq!(
        folder.json("diff dalvik art --json --clock wall")["methods"][0]["change"]["exclusive_us"],
        20
    );
    assert!(
        String::from_utf8_lossy(&folder.run("diff dalvik art").stderr)
            .contains("thread-cpu clock is compared")
    );
}

#[test]
fn graphviz_shows_names_as_text() {
    let mut trace = Trace::parse("+A.<init>@0 +B.x@1 -B.x@9 +C.small@9 -C.small@10");
    trace.methods[1][1] = r#""];x[label=\N&lt;{|}"#.to_owned();
    let folder = Folder::with(&[("t", &trace.bytes())]);
    assert!(!folder.stdout("profile t --dot").contains("C.small"));
    folder.stdout("profile t -o calls.dot --threshold 10%");
    let Some(svg) = folder.peer("dot", "-Tsvg calls.dot") else { return };
    assert_eq!(svg.matches("class=\"node\"").count(), 4);
    assert!(svg.contains("A.&lt;init&gt;<") && svg.contains(r"B.&quot;];x[label=\N&amp;lt;{|}<"), "{svg}");
}

#[test]
fn control_characters_in_names_never_reach_the_terminal() {
    let folder = Folder::with(&[("t", &Trace::parse("+A.\x1b[2J@0 -A.\x1b[2J@1").bytes())]);
    assert!(folder.stdout("profile t").contains("A.\u{fffd}[2J"));
}

#[test]
fn requests_that_cannot_be_met_are_refused() {
    let folder = folder();
    for (words, cause) in [
        ("profile missing", "cannot open missing"),
        ("-o missing", "cannot open missing"),
        ("profile old --clock cpu", "the trace has no thread-cpu clock, only its wall clock"),
        ("profile old -o ./old", "is the trace being read"),
        ("-g old old", "is the trace being read"),
        ("profile old --json --html", "cannot be used with"),
        ("profile old --threshold 5", "applies to --dot only"),
        ("profile old --dot --threshold 101", "from 0 to 100"),
        ("diff old new -o changes.dot", "no call graph"),
    ] {
        assert!(folder.error(words).contains(cause), "{words}");
    }
    assert_eq!(folder.read("old"), Trace::parse(EXAMPLE).bytes());
}

#[test]
fn truncation_is_a_warning_from_every_command() {
    let bytes = Trace::parse(EXAMPLE).bytes();
    let overflowed =
        Trace { properties: "data-file-overflow=true\n".to_owned(), ..Trace::parse(EXAMPLE) }.bytes();
    let folder =
        Folder::with(&[("cut", &bytes[..bytes.len() - 3]), ("full", &overflowed), ("whole", &bytes)]);
    for words in ["profile cut", "profile full", "dump cut", "diff whole cut", "cut", "-o cut"] {
        let output = folder.run(words);
        assert!(
            output.status.success() && String::from_utf8_lossy(&output.stdout).contains("A.main"),
            "{words}"
        );
        assert!(String::from_utf8_lossy(&output.stderr).contains("the trace is truncated"), "{words}");
    }
}

#[test]
fn a_mismatched_exit_fails_and_spares_the_earlier_report() {
    let trace = Trace::parse("+A.a@0 +A.b@1 -A.a@2");
    let folder = Folder::with(&[("t", &trace.bytes()), ("report", b"earlier")]);
    let expected =
        format!("error: t: offset {}: thread 1: exit from A.a ()V while in A.b ()V\n", trace.offset_of(2));
    assert_eq!(folder.error("profile t -o report"), expected);
    assert_eq!(folder.read("report"), b"earlier");
    assert!(folder.stdout("dump t").ends_with("A.a ()V\n"));
}

#[test]
fn a_trace_can_come_through_a_pipe() {
    let trace = Trace::parse(EXAMPLE);
    for bytes in [trace.bytes(), trace.streaming_bytes()] {
        let folder = Folder::with(&[("t", &bytes)]);
        let piped = |words: &str| {
            let script = format!("cat t | \"$0\" trace {words}");
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_vm")]).current_dir(&folder.0).output().unwrap()
        };
        assert_eq!(String::from_utf8(piped("dump -").stdout).unwrap(), folder.stdout("dump t"));
        assert_eq!(String::from_utf8(piped("-").stdout).unwrap(), folder.stdout("t"));
        assert!(String::from_utf8(piped("diff - -").stderr).unwrap().contains("only one of the two"));
    }
}
