//! The HTML pages, driven in a real browser.

use serde_json::{Value, json};
use trace::diff::Measure;
use trace::grouping::Grouping;
use trace::page;
use trace::profile::Profile;
use trace::view::{Named, View};

use crate::browser;
use crate::numbers::replay;
use crate::writer::{ENTER, EXAMPLE, Event, Trace};

const HELPERS: &str = r##"
    const all = selector => [...document.querySelectorAll(selector)];
    const names = () => all("#rows .row > .name").map(cell => cell.textContent);
    const click = (selector, text) => all(selector).find(one => one.textContent.includes(text)).click();
    const frames = () => all(".frame").map(frame => {
        const width = frame.getBoundingClientRect().width / frame.parentNode.clientWidth;
        return `${frame.offsetTop / 20} ${frame.textContent} ${Math.round(100 * width)}`;
    });
    const set = (selector, property, value, event) => {
        all(selector)[0][property] = value;
        all(selector)[0].dispatchEvent(new Event(event));
    };
    const seen = {};"##;

fn drive(html: &str, script: &str) -> Option<Value> {
    browser::evaluate(html, &format!("{HELPERS}{script}; return seen;"))
}

fn page_of(trace: &Trace) -> String {
    let mut html = Vec::new();
    page::profile(
        &mut html,
        Named { path: "t".as_ref(), replay: &replay(&trace.bytes()) },
        &View::ALL_METHODS,
    )
    .unwrap();
    String::from_utf8(html).unwrap()
}

fn diff_page_of(old: &Trace, new: &Trace) -> String {
    let replays = [old, new].map(|trace| replay(&trace.bytes()));
    let [old, new] = replays.each_ref().map(|replay| Named { path: "t".as_ref(), replay });
    let mut html = Vec::new();
    page::diff(&mut html, old, new, &View::ALL_METHODS).unwrap();
    String::from_utf8(html).unwrap()
}

#[test]
fn the_profile_page_sorts_zooms_searches_and_opens_rows() {
    let script = r##"
        seen.start = names();
        seen.frames = frames();
        click("th", "Inclusive");
        seen.descending = names();
        click("th", "Inclusive");
        seen.ascending = names()[0];
        click(".row button", "B.g");
        seen.relatives = all(".detail td tr").map(line => line.innerText);
        click(".detail button", "A.main");
        seen.followed = all(".open > .name")[0].textContent;
        click(".frame", "A.f");
        seen.zoomed = frames().slice(3);
        all("#reset")[0].click();
        set("#search", "value", "a.F", "input");
        seen.search = [names(), all(".frame.match").length, all("#flame-note")[0].textContent];
        set("#search", "value", "", "input");
        set("#thread", "selectedIndex", 2, "change");
        click("#tabs button", "Classes");
        seen.thread = [frames(), names().sort()];
        seen.fetched = performance.getEntriesByType("resource").length"##;
    let Some(seen) = drive(&page_of(&Trace::parse(EXAMPLE)), script) else { return };
    let expected = json!({
        "start": ["A.f ()V", "B.f ()V", "B.g ()V", "A.main ()V", "(toplevel)"],
        "frames": [
            "0 All threads 100", "1 1 main 77", "1 2 worker-2 23", "2 A.main 77", "2 B.f 23",
            "3 A.f 46", "3 B.g 15", "4 A.f 23", "4 B.f 8", "5 B.g 12",
        ],
        "descending": ["(toplevel)", "A.main ()V", "A.f ()V", "B.f ()V", "B.g ()V"],
        "ascending": "B.g ()V",
        "relatives": ["20 µs\t1 call\tA.main ()V", "15 µs\t1 call\tA.f ()V", "10 µs\t1 call\tB.f ()V"],
        "followed": "A.main ()V",
        "zoomed": ["3 A.f 100", "4 A.f 50", "5 B.g 25"],
        "search": [["A.f ()V"], 2, "46.2% of the time shown matches."],
        "thread": [["0 2 worker-2 100", "1 B.f 100"], ["(toplevel)", "B"]],
        "fetched": 0,
    });
    assert_eq!(seen, expected);
}

#[test]
fn names_stay_text() {
    let hostile = ["<init>", "<script>", "</script><script>window.ran=1</script>", "<!--<img src=x>&lt;\"'"];
    let mut trace = Trace::parse("+A.a@0 +A.b@40 +A.c@70 +A.d@90 -A.d@100");
    trace.methods.iter_mut().zip(hostile).for_each(|(method, name)| method[1] = name.to_owned());
    let script = r##"
        seen.names = names().slice(0, 4);
        seen.frames = all(".frame").slice(2).map(frame => frame.title);
        click(".row button", "<script>");
        seen.markup = [window.ran ?? 0, all("img, init").length]"##;
    let Some(seen) = drive(&page_of(&trace), script) else { return };
    let labels = hostile.map(|name| format!("A.{name} ()V"));
    assert_eq!(seen, json!({ "names": labels, "frames": labels, "markup": [0, 0] }));
}

#[test]
fn frames_open_at_the_start_hold_the_calls_before_their_exit() {
    let trace = Trace::parse("+A.a@0 -A.a@20 -A.b@50 +A.b@50 +A.a@60 -A.a@80 -A.b@80 -A.c@100");
    let Some(seen) = drive(&page_of(&trace), "seen.frames = frames().slice(2)") else { return };
    assert_eq!(seen["frames"], json!(["2 A.c 100", "3 A.b 80", "4 A.a 40"]));
}

#[test]
fn a_deep_recursion_is_drawn_a_part_at_a_time() {
    let mut trace = Trace::parse("+A.a@0");
    trace.events = (0..30_000).map(|time| Event { thread: 1, method: 0, action: ENTER, time }).collect();
    let script = r##"
        const deepest = () => all(".frame").at(-1);
        seen.first = [all(".frame").length, deepest().node.time];
        deepest().click();
        seen.zoomed = deepest().node.time"##;
    let Some(seen) = drive(&page_of(&trace), script) else { return };
    assert_eq!(seen, json!({ "first": [400, 29_602], "zoomed": 29_243 }));
}

#[test]
fn a_row_with_many_callees_lists_the_largest() {
    let calls = (1..=60).map(|n| format!(" +A.m{n}@{} -A.m{n}@{}", 100 * n, 101 * n));
    let trace = Trace::parse(&format!("+A.main@0{}", String::from_iter(calls)));
    let script = r##"
        click(".row button", "A.main");
        seen.caption = all("caption").at(-1).textContent;
        seen.last = all(".detail button").at(-1).textContent"##;
    let Some(seen) = drive(&page_of(&trace), script) else { return };
    assert_eq!(seen, json!({ "caption": "Calls (the 50 largest of 60)", "last": "A.m11 ()V" }));
}

#[test]
fn the_diff_page_puts_the_largest_changes_first_of_either_sign() {
    let new = Trace::parse("+A.main@0 +C.<init>@5 -C.<init>@35 -A.main@40");
    let script = r##"
        seen.changes = all(".row").map(row => row.cells[2].textContent);
        seen.first = names()[0]"##;
    let Some(seen) = drive(&diff_page_of(&Trace::parse(EXAMPLE), &new), script) else { return };
    assert_eq!(
        seen,
        json!({ "changes": ["−45", "−40", "+30", "−25", "−10", "0"], "first": "A.f ()Vonly in old" })
    );
}

#[test]
fn the_page_orders_by_calls_as_the_command_does() {
    let trace = Trace::parse(
        "+A.z@0 +A.z@1 +A.z@2 -A.z@3 -A.z@4 -A.z@5 +A.y@5 -A.y@9 +A.y@9 -A.y@20 +A.b@20 -A.b@21 +A.c@21 -A.c@90",
    );
    let replay = replay(&trace.bytes());
    let profile = Profile::new(&replay, &replay.threads, Grouping::Method);
    let ranks = profile.sorted(0..profile.rows.len(), Measure::Calls.getter());
    let Some(seen) = drive(&page_of(&trace), "click('th', 'Calls'); seen.names = names()") else { return };
    assert_eq!(seen["names"], Value::from_iter(ranks.iter().map(|&rank| profile.rows[rank].label.as_str())));
    assert_eq!(seen["names"][0], "A.z ()V");
}

#[test]
fn the_flame_graph_follows_the_keyboard_a_search_and_a_restored_chooser() {
    let calls = String::from_iter((1..60).map(|depth| format!(" +A.m{depth}@{depth}")));
    let trace =
        Trace::parse(&format!("+A.main@0{calls} +A.thin@60 -A.thin@61 -A.m59@90000 | +B.f@0 -B.f@10"));
    let script = r##"
        const graph = all("#flame")[0], view = all("#flame-window")[0];
        graph.focus();
        for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "Enter"]) graph.dispatchEvent(new KeyboardEvent("keydown", { key }));
        seen.zoomed = flame.focus.label;
        seen.hits = ["m50", "thin"].map(text => {
            set("#search", "value", text, "input");
            const top = all(".frame.match")[0].offsetTop - view.scrollTop;
            return top >= 0 && top < view.clientHeight;
        });
        all("#thread")[0].selectedIndex = 2;
        dispatchEvent(new Event("pageshow"));
        await new Promise(resolve => setTimeout(resolve, 10));
        seen.thread = frames()[1]"##;
    let Some(seen) = drive(&page_of(&trace), script) else { return };
    assert_eq!(seen, json!({ "zoomed": "A.m1 ()V", "hits": [true, true], "thread": "1 B.f 100" }));
}

#[test]
fn a_narrow_window_cuts_nothing_off() {
    let trace = Trace::parse(EXAMPLE);
    for page in [page_of(&trace), diff_page_of(&trace, &trace)] {
        let Some(cut_off) = browser::cut_off_when_narrow(&page) else { return };
        assert_eq!(cut_off, json!([]));
    }
}
