//! Programs that pass the verifier and are built to make the VM fail: to confuse its types, or to take
//! time or memory out of all proportion. None is timed; done the obvious way, each takes hours or gigabytes.

use std::ops::Range;

use tests::{Finished, MODES, finish, vm};

/// Well above what any of these needs, and well below what it would take if a guard were lost.
const MALLOC_LIMIT: &str = "-XX:MallocLimit=200m";

fn run(source: &str) -> Finished {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = folder.path().join("hostile.vasm");
    std::fs::write(&path, source).expect("the folder is writable");
    let flags = ["-XX:NativeMemoryTracking=summary", "-XX:-PrintNMTStatistics", MALLOC_LIMIT, "-Xmx64m"];
    let [interpreted, compiled @ ..] =
        MODES.map(|mode| finish(vm(["run"]).arg(&path).args(flags).args(mode)));
    let outcome =
        |run: &Finished| (run.status, run.stdout.clone(), run.stderr.lines().next().map(String::from));
    compiled.iter().for_each(|run| assert_eq!(outcome(run), outcome(&interpreted)));
    interpreted
}

fn each(range: Range<usize>, text: impl Fn(usize) -> String) -> String {
    range.map(text).collect()
}

/// A program whose `main` has these lines and then prints `done`.
fn program(classes: &str, members: &str, main: &str) -> String {
    format!(
        "{classes}\nclass Main\n{members}\nstatic method main()\nvar done: String\n{main}
        string done, \"done\"\nnative print(done)\nret\nend\nend"
    )
}

#[track_caller]
fn assert_finishes(classes: &str, members: &str, main: &str) {
    assert_eq!(run(&program(classes, members, main)).success(), "done");
}

#[test]
fn an_array_is_no_instance_of_a_class_that_is_named_like_its_interfaces() {
    for name in ["java.lang.Cloneable", "java.io.Serializable"] {
        let main = format!(
            "var holder: {name}[], numbers: int[]
            newarray holder, {name}, 1
            newarray numbers, int, 1
            astore holder, 0, numbers"
        );
        let message = run(&program(&format!("class {name}\nfield far: Object\nend"), "", &main)).failure();
        assert!(message.contains("java.lang.ArrayStoreException: [I"), "{message}");
    }
}

#[test]
fn many_registers_live_in_many_handlers_that_cover_many_calls() {
    const COUNT: usize = 3000;
    let main = [
        each(0..COUNT, |it| format!("var r{it}: Object\n")),
        "var thrown: Throwable\nstart:\n".into(),
        "call other()\n".repeat(COUNT),
        "stop:\njump finished\n".into(),
        each(0..COUNT, |it| format!("h{it}:\nnullcheck r{it}\n")),
        each(0..COUNT, |it| format!("catch Error from start to stop goto h{it} into thrown\n")),
        "finished:".into(),
    ];
    let too_long_to_inline = format!("static method other()\n{}ret\nend", "fence\n".repeat(200));
    assert_finishes("", &too_long_to_inline, &main.concat());
}

#[test]
fn the_cases_of_a_switch_count_toward_the_size_of_a_method() {
    let registers = each(0..16_000, |it| format!("var r{it}: int\n"));
    let cases = each(0..100_000, |it| format!(", {it}: next"));
    let message = run(&program("", "", &format!("{registers}switch r0{cases}\nnext:"))).failure();
    assert!(
        message.contains("instructions times registers and handlers are more than the limit"),
        "{message}"
    );
}

#[test]
fn a_long_text_or_switch_is_not_copied_to_every_caller() {
    let text = format!(
        "static method short()\nvar text: String\nstring text, \"{}\"\nret\nend",
        "x".repeat(1 << 19)
    );
    let cases = each(0..50_000, |it| format!(", {it}: next"));
    let switch =
        format!("static method short()\nvar key: int\nswitch key{cases}\nadd key, 1, 1\nnext:\nret\nend");
    for member in [text, switch] {
        assert_finishes("", &member, &"call short()\n".repeat(1000));
    }
}

#[test]
fn a_long_text_is_not_copied_to_every_end_of_a_loop() {
    let header =
        format!("var key: int\nheader:\nstring done, \"{}\"\nif.eq key, 0, exit\n", "x".repeat(1 << 19));
    let ends = each(0..1000, |it| format!("if.eq key, {it}, next{it}\njump header\nnext{it}:\n"));
    assert_finishes("", "", &format!("{header}{ends}exit:"));
}

#[test]
fn inlining_leaves_room_for_every_method() {
    const CALLERS: usize = 3000;
    let leaf =
        "static field flag: int\nstatic method level0()\nputstatic flag, 1\nputstatic flag, 2\nret\nend\n";
    let level = |it| {
        format!("static method level{it}()\n{}ret\nend\n", format!("call level{}()\n", it - 1).repeat(5))
    };
    let caller =
        |it| format!("static method m{it}(key: int)\nif.eq key, 0, out\ncall level4()\nout:\nret\nend\n");
    let members = [leaf.into(), each(1..5, level), each(0..CALLERS, caller)].concat();
    assert_finishes("", &members, &each(0..CALLERS, |it| format!("call m{it}(0)\n")));
}

#[test]
fn many_calls_of_a_method_that_many_classes_inherit() {
    let method = "method act()\nret\nend\nend\n";
    let chain = each(1..250, |it| format!("class C{it} extends C{}\nend\n", it - 1));
    let leaves = each(0..30_000, |it| format!("class Leaf{it} extends C249\nend\n"));
    let main = format!("var it: C0\nnew it, Leaf7\n{}", "call.virtual C0.act(it)\n".repeat(30_000));
    assert_finishes(&format!("class C0\n{method}class Other\n{method}{chain}{leaves}"), "", &main);
}

#[test]
fn a_class_that_inherits_a_method_from_very_many_interfaces() {
    const COUNT: usize = 40_000;
    let interface = |it| format!("interface I{it} extends I{}\nabstract method act()\nend\n", it - 1);
    let last = format!("interface Last extends I{}\nmethod act()\nret\nend\nend\n", COUNT - 1);
    let classes =
        format!("interface I0\nend\n{}{last}class C implements Last\nend", each(1..COUNT, interface));
    assert_finishes(&classes, "", "var it: I1\nnew it, C\ncall.virtual I1.act(it)");
}

#[test]
fn initialisers_that_need_each_other_too_deeply_overflow_the_guest_stack_only() {
    let deepest =
        format!("var it: Object, is: int\ninstanceof is, it, Runnable{}\nputstatic is, is", "[]".repeat(255));
    let class = |it| {
        format!(
            "class C{it}\nstatic field is: int\nstatic method <clinit>()\ninit C{}\nret\nend\nend\n",
            it + 1
        )
    };
    let last = |it| {
        format!("class C{it}\nstatic field is: int\nstatic method <clinit>()\n{deepest}\nret\nend\nend\n")
    };
    assert_finishes(&(each(0..510, class) + &last(510)), "", "init C0");
    let message = run(&program(&(each(0..5000, class) + &last(5000)), "", "init C0")).failure();
    assert!(message.contains("java.lang.StackOverflowError"), "{message}");
}

#[test]
fn the_largest_frames_overflow_the_stack_safely() {
    const COUNT: usize = 16_000;
    let sum = |it: usize| {
        format!(
            "call add(r{})\n",
            (it * 250..it * 250 + 250).map(|it| it.to_string()).collect::<Vec<_>>().join(", r")
        )
    };
    let members = format!(
        "static method add({}last: long)\nret\nend\nstatic method recurse()\n{}call recurse()\n{}ret\nend",
        each(0..249, |it| format!("p{it}: long, ")),
        each(0..COUNT, |it| format!("var r{it}: long\n")),
        each(0..COUNT / 250, sum),
    );
    let message = run(&program("", &members, "call recurse()")).failure();
    assert!(message.contains("java.lang.StackOverflowError"), "{message}");
}

#[test]
fn a_backtrace_that_the_program_made_up_is_cut_to_the_usual_length() {
    let main = "var error: Error, trace: int[]
        new error, Error
        newarray trace, int, 10_000_000
        put error, Throwable.backtrace, trace
        throw error";
    assert_eq!(run(&program("", "", main)).failure().lines().count(), 1 + 1024);
}
