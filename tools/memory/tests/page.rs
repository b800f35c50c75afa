//! The page of `vm nmt plot`, driven in a real browser.

#[path = "support/browser.rs"]
mod browser;
#[path = "support/reports.rs"]
mod reports;
#[path = "support/samples.rs"]
mod samples;

use std::fs;

use memory::report::json::sample_line;
use memory::report::look::part;
use memory::report::{Context, Heap, Report};
use nmt::snapshot::Frame;
use nmt::{Profile, Scale};
use reports::{KB, MB, detail, summary};
use serde_json::{Value, json};

const HELPERS: &str = "
    const words = node => node.innerText.trim().replace(/\\s+/g, ' ');
    const rows = id => [...byId(id).rows].slice(1).map(words);
    const drawn = () => new Promise(resolve => setTimeout(resolve, 50));
    const press = key => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }));
    const seen = {};";

fn drive(page: &str, script: &str) -> Option<Value> {
    browser::evaluate(page, &format!("{HELPERS}{script}; return seen;"))
}

/// The page for files with these contents, which are named by their numbers.
fn plot(contents: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let files = Vec::from_iter((0..contents.len()).map(|number| folder.path().join(number.to_string())));
    files.iter().zip(contents).for_each(|(file, text)| fs::write(file, text).unwrap());
    memory::plot::run(&files, &folder.path().join("page.html")).unwrap();
    fs::read_to_string(folder.path().join("page.html")).unwrap()
}

/// `main` calls `compress`, which holds `bytes`, and `parse`, which holds a third as many.
fn profile(bytes: u64) -> Profile {
    let mut profile = Profile::default();
    for (name, address) in ["main", "compress", "parse"].into_iter().zip(1..) {
        let mut frame = Frame::default();
        (frame.function, frame.address) = (Some(name.to_owned()), address);
        profile.frames.push(frame);
    }
    for (frame, bytes) in [(1, bytes), (2, bytes / 3)] {
        let mut stack = nmt::profile::SampledStack::default();
        (stack.tag, stack.frames, stack.site) = ("C Malloc".to_owned(), vec![frame, 0], Some(frame));
        stack.estimated_bytes = bytes as i64;
        profile.stacks.push(stack);
    }
    profile
}

/// Twenty samples, an hour's pause, and twenty more, in the last ten of which a leak runs.
fn late_leak() -> String {
    let sample = |second: u64| {
        let (mut look, leaked) = (samples::idle_jvm(), second.saturating_sub(3610) * 4 * MB);
        samples::grow(&mut look, part::UNTRACKED, MB + leaked);
        let mut sample = samples::sample(second, look);
        sample.context.profile = Some(profile(leaked * 3 / 4));
        sample_line(&sample)
    };
    (0..20).chain(3600..3620).map(sample).collect()
}

#[test]
fn the_page_names_the_leak_and_names_stay_text() {
    const TAG: &str = "</script><img src=x> @SCRIPT@";
    const FUNCTION: &str = "<!--<script>Vec<u8>::<init>";
    let sample = |second: u64| {
        let sites = [
            ("Java Heap", "expand", 0),
            (TAG, FUNCTION, second * 100 * KB),
            ("Saw", "churn", second % 7 * MB),
        ];
        let mut snapshot = detail(&sites, 0);
        reports::reserve(&mut snapshot, 0, 1 << 32, 256 * MB, 64 * MB, Default::default());
        let heap = Heap {
            used: MB,
            committed: 64 * MB,
            young_collections: 2 * second,
            full_collections: second / 60,
            phases: None,
            pause_microseconds: 500 * second,
        };
        let context = Context {
            pid: Some(7),
            program: Some("<b>app</b>".to_owned()),
            time_ms: Some(1_772_366_400_000 + 1000 * second as i64),
            resident: Some(30 * MB),
            heap: Some(heap),
            ..Context::default()
        };
        sample_line(&Report { context, ..Report::from_snapshot(snapshot) })
    };
    let page = plot(&[&(0..=120).map(sample).collect::<String>()]);
    let script = "
        const alarmPixels = () => {
            const canvas = byId('committed-chart').querySelector('canvas');
            const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
            return data.filter((red, at) => at % 4 === 0 && red === 0xe8 && data[at + 1] === 0x62).length;
        };
        const stacked = alarmPixels();
        byId('committed-legend').querySelector('button').click();
        await drawn();
        return {
            title: words(byId('title')),
            verdict: words(byId('verdict')),
            growing: rows('growing').length,
            map: rows('map'),
            collections: words(byId('collections-legend')),
            drawn_then_enlarged: stacked > 1000 && alarmPixels() > 3 * stacked,
            injected: document.querySelectorAll('img, b').length,
            fetched: performance.getEntriesByType('resource').length,
        };";
    let Some(seen) = drive(&page, script) else { return };
    let expected = json!({
        "title": "<b>app</b>",
        "verdict": format!("{TAG} grows steadily, by +5.9 MB/min, mostly at {FUNCTION}."),
        "growing": 2,
        "map": ["0x000100000000 Java Heap 256.0 MB 64.0 MB"],
        "collections": "Paused 60 ms in 2 min Full collections 2 Young collections 240",
        "drawn_then_enlarged": true,
        "injected": 0,
        "fetched": 0,
    });
    assert_eq!(seen, expected);
}

#[test]
fn a_late_leak_outside_the_tracker_is_drawn_with_its_stacks_and_the_pause_before_it() {
    let script = "
        seen.verdict = [words(byId('cause')), byId('verdict').className, words(byId('verdict'))];
        seen.parts = rows('parts');
        const chart = charts.get('parts');
        seen.gaps = chart.data[1].filter(bytes => bytes === null).length;
        seen.dated = /[A-Z][a-z]{2} \\d/.test(chart.axes[0]._values[0]);
        seen.flame = [...byId('flame').children].map(frame => `${frame.textContent} ${frame.style.width}`);
        byId('flame').firstChild.focus();
        for (const key of ['ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowRight']) press(key);
        seen.reached = words(byId('flame-status'))";
    let Some(seen) = drive(&plot(&[&late_leak()]), script) else { return };
    let text = "RSS grows in malloc, by +14.1 GB/h: native code allocates blocks and does not free them, mostly at \
                compress. It began 60 min after the first sample.";
    let expected = json!({
        "verdict": ["malloc-untracked", "growing", text],
        "parts": ["Malloc: untracked 37.0 MB +36.0 MB", "Program and libraries 30.0 MB 0", "Anonymous, unexplained 0 B 0"],
        "gaps": 1,
        "dated": true,
        "flame": ["All growth 100%", "C Malloc 100%", "main 100%", "compress 75%", "parse 25%"],
        "reached": "9.0 MB (25.0%), estimated: parse",
    });
    assert_eq!(seen, expected);
}

#[test]
fn a_chart_is_read_by_keyboard_in_exact_bytes_and_with_a_layer_hidden() {
    let script = "
        const top = () => Math.round(charts.get('parts').scales.y.max / 1.06 / 2 ** 20);
        byId('exact').click();
        await drawn();
        byId('parts-chart').focus();
        press('End');
        press('ArrowLeft');
        await drawn();
        seen.value = words(byId('parts-legend').children[1]);
        seen.tops = [top()];
        byId('parts-legend').querySelector('input').click();
        await drawn();
        seen.tops.push(top());
        press('+');
        await drawn();
        seen.zoomed = charts.get('parts').scales.x.max - charts.get('parts').scales.x.min < 2000";
    let Some(seen) = drive(&plot(&[&late_leak()]), script) else { return };
    assert_eq!(seen, json!({"value": "Malloc: untracked 34,603,008 B", "tops": [67, 30], "zoomed": true}));
}

#[test]
fn saved_reports_show_their_own_changes_peaks_sites_and_regions() {
    let mut now = detail(&[("Other", "grow", 5 * MB), ("Thread Stack", "spawn", 0)], 0);
    now.tags[0].malloc.peak.bytes = 9 * MB;
    let diff = now
        .diff_text(&detail(&[("Other", "grow", 2 * MB)], 0), Scale::KB)
        .replace("#1)", "#1) (peak=9216KB #1)");
    for start in [1 << 32, 2 << 32] {
        reports::reserve(&mut now, 1, start, MB, MB, Default::default());
    }
    now.tags[1].mmap = {
        let mut both = now.tags[1].mmap;
        (both.reserved, both.committed) = (2 * MB, 2 * MB);
        both
    };
    let script = "
        seen.detail = [rows('sites')[0], rows('map')];
        byId('runs').selectedIndex = 0;
        byId('runs').dispatchEvent(new Event('change'));
        seen.diff = [rows('tags')[0], rows('sites')[0], words(byId('figures'))]";
    let Some(seen) =
        drive(&plot(&[&format!("1:\n{diff}"), &format!("2:\n{}", now.to_text(Scale::KB))]), script)
    else {
        return;
    };
    let expected = json!({
        "detail": ["Other grow 5.0 MB", ["2 separate regions Thread Stack × 2 2.0 MB 2.0 MB"]],
        "diff": ["Other 5.0 MB +3.0 MB 9.0 MB 5.0 MB", "Other grow 5.0 MB +3.0 MB", "Committed 5.0 MB Since baseline +3.0 MB Reserved 5.0 MB"],
    });
    assert_eq!(seen, expected);
}

#[test]
fn logs_with_no_pids_are_processes_of_their_own() {
    let [one, other] =
        [MB, 7 * MB].map(|bytes| summary(&[("Other", bytes)]).summary_text(Scale::KB).repeat(3));
    let script = "seen.runs = runs.map(run => [run.title, run.committed.length, size(run.committed[0])])";
    let Some(seen) = drive(&plot(&[&one, &other]), script) else { return };
    assert_eq!(seen["runs"], json!([["0", 3, "1.0 MB"], ["1", 3, "7.0 MB"]]));
}

#[test]
fn a_narrow_window_cuts_nothing_off() {
    let report = reports::random(&mut fastrand::Rng::with_seed(1)).to_text(Scale::KB);
    let Some(cut_off) = browser::cut_off_when_narrow(&plot(&[&report])) else { return };
    assert_eq!(cut_off, json!([]));
}
