//! `vm nmt show`, `diff` and `plot`, run as a user runs them.

#[path = "../memory/tests/support/reports.rs"]
mod reports;
#[path = "support/targets.rs"]
mod targets;

use std::fs::{self, File};
use std::process::Output;
use std::time::{Duration, UNIX_EPOCH};

use nmt::Scale;
use reports::{KB, MB, detail, summary};
use serde_json::{Value, json};
use targets::{fails_with, succeeds, text, vm};
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    fn nmt(&self, words: &str) -> Output {
        vm().arg("nmt").args(words.split(' ')).current_dir(self.0.path()).output().unwrap()
    }

    fn plot(&self, files: &str) -> String {
        succeeds(self.nmt(&format!("plot {files} -o page.html")));
        fs::read_to_string(self.0.path().join("page.html")).unwrap()
    }
}

#[track_caller]
fn cannot_compare(output: Output, message: &str) {
    assert!(output.status.code() == Some(2) && text(&output.stderr).contains(message), "{output:?}");
}

fn page_data(page: &str) -> Value {
    let (_, rest) = page.split_once("id=\"data\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn show_sorts_by_size_and_reads_standard_input() {
    let report = summary(&[("Code", MB), ("Other", 3 * MB)]).summary_text(Scale::KB);
    let folder = Folder::with(&[("report", &report)]);
    let table = "\
Tag     Committed    Share   Reserved
Other      3.0 MB    75.0%     3.0 MB
Code       1.0 MB    25.0%     1.0 MB
Total      4.0 MB   100.0%     4.0 MB
";
    assert_eq!(succeeds(folder.nmt("show report")), table);
    let input = File::open(folder.0.path().join("report")).unwrap();
    let json = succeeds(vm().args(["nmt", "show", "-", "--json"]).stdin(input).output().unwrap());
    assert_eq!(
        serde_json::from_str::<Value>(&json).unwrap()["total"],
        json!({"reserved": 4 * MB, "committed": 4 * MB})
    );
}

#[test]
fn show_says_which_report_it_took_and_what_is_missing() {
    let [first, last] = [MB, 2 * MB]
        .map(|bytes| detail(&[("Code", "load", MB), ("Other", "grow", bytes)], 0).to_text(Scale::KB));
    let folder = Folder::with(&[
        ("two", &format!("{first}{last}")),
        ("cut-summary", &format!("{first}{}", &last[..last.find("-                     Other").unwrap()])),
        ("cut-detail", &last[..last.find("grow").unwrap()]),
        ("off", "77:\nNative memory tracking is not enabled\n"),
        ("empty", ""),
    ]);
    let two = folder.nmt("show two");
    assert_eq!(text(&two.stderr), "note: two holds 2 reports; this is the last\n");
    assert!(succeeds(two).contains("Total      3.0 MB"));
    fails_with(folder.nmt("show cut-summary"), "is cut off: its tags lack 2.0 MB");
    assert!(succeeds(folder.nmt("show cut-summary --report 1")).contains("Total      2.0 MB"));
    let cut = folder.nmt("show cut-detail");
    assert!(text(&cut.stderr).contains("the detail after it is cut off"));
    assert!(succeeds(cut).contains("Total      3.0 MB"));
    fails_with(folder.nmt("show two --report 3"), "two has no report 3");
    fails_with(folder.nmt("show off"), "-XX:NativeMemoryTracking=summary");
    fails_with(folder.nmt("show empty"), "empty holds no native memory report");
    fails_with(folder.nmt("show absent"), "cannot read absent");
}

#[test]
fn diff_matches_sites_across_runs_and_gates_on_growth() {
    let old = detail(
        &[("Code", "load", 5 * MB), ("Other", "grow", MB), ("Same", "idle", MB), ("Gone", "once", MB)],
        0x1000,
    );
    let new = detail(
        &[
            ("Code", "load", 4 * MB),
            ("Other", "grow", 9 * MB),
            ("Same", "idle", MB),
            ("New", "fresh", 2 * MB),
        ],
        0x7000,
    );
    let folder = Folder::with(&[("old", &old.to_text(Scale::KB)), ("new", &new.to_json())]);
    let comparison: Value = serde_json::from_str(&succeeds(folder.nmt("diff old new --json"))).unwrap();
    let changes = |list: &str, name: &str| {
        let rows = comparison[list].as_array().unwrap().iter();
        Value::from_iter(
            rows.map(|row| json!([row.pointer(name), row["change"]["committed"].as_i64().unwrap() >> 20])),
        )
    };
    assert_eq!(
        changes("tags", "/tag"),
        json!([["Other", 8], ["New", 2], ["Same", 0], ["Code", -1], ["Gone", -1]])
    );
    assert_eq!(changes("sites", "/stack/0"), json!([["grow", 8], ["fresh", 2], ["load", -1], ["once", -1]]));

    assert!(
        succeeds(folder.nmt("diff old new --fail-over 8MB"))
            .contains("+8.0 MB (1.0 MB to 9.0 MB), Other\n    grow\n")
    );
    fails_with(folder.nmt("diff old new --fail-over 8191k"), "committed memory grew by 8.0 MB");
    succeeds(folder.nmt("diff new old --fail-over 0"));
    succeeds(folder.nmt("diff old new --fail-over 2m --tag new"));
    fails_with(folder.nmt("diff old new --fail-over 1.5m --tag new"), "\"New\" grew by 2.0 MB");
    cannot_compare(folder.nmt("diff old new --fail-over 1m --tag typo"), "neither report has the tag");
    cannot_compare(folder.nmt("diff old absent --fail-over 1m"), "cannot read absent");
    cannot_compare(folder.nmt("diff old new --fail-over 1m --rss"), "a report has no RSS");
}

#[test]
fn diff_gates_on_the_rss() {
    let explanation = |rss: u64| json!({"format": "nmt-explanation", "version": 1, "rss": rss}).to_string();
    let folder = Folder::with(&[("old", &explanation(100 * MB)), ("new", &explanation(130 * MB))]);
    assert!(
        succeeds(folder.nmt("diff old new --fail-over 30m --rss"))
            .contains("+30.0 MB (100.0 MB to 130.0 MB)")
    );
    fails_with(folder.nmt("diff old new --fail-over 29m --rss"), "RSS grew by 30.0 MB");
    cannot_compare(folder.nmt("diff old new --fail-over 29m"), "--rss gates on the RSS");
}

#[test]
fn diff_leaves_out_the_symbol_decoder_and_what_an_abridged_report_lacks() {
    let old = detail(&[("Code", "load", MB), ("Other", "grow", 8 * MB)], 0).to_text(Scale::KB);
    let new = detail(
        &[("Code", "load", MB), ("Internal", "ElfFile::load_tables()", 5 * MB), ("Other", "grow", 8 * MB)],
        0,
    );
    let abridged = format!("{}...\n", &old[..old.find("-                     Other").unwrap()]);
    let folder = Folder::with(&[("old", &old), ("new", &new.to_text(Scale::KB)), ("abridged", &abridged)]);
    let compared = folder.nmt("diff old new --fail-over 0");
    assert!(text(&compared.stderr).contains("symbol decoder") && !succeeds(compared).contains("Elf"));
    let compared = folder.nmt("diff abridged old");
    assert!(
        text(&compared.stderr).contains("the report is abridged") && !succeeds(compared).contains("Other")
    );
}

#[test]
fn a_difference_of_scale_is_not_growth() {
    let snapshot = summary(&[("Other", 5 * MB + 400 * KB)]);
    let folder = Folder::with(&[
        ("old", &snapshot.summary_text(Scale::MB)),
        ("new", &snapshot.summary_text(Scale::Bytes)),
    ]);
    succeeds(folder.nmt("diff old new --fail-over 0"));
    cannot_compare(folder.nmt("diff old new --fail-over 100k"), "too coarse");
}

#[test]
fn plot_takes_times_from_files_and_keeps_processes_apart() {
    let report =
        |pid: u32, bytes| format!("{pid}:\n{}", summary(&[("Other", bytes)]).summary_text(Scale::KB));
    let log = [report(1, MB), report(2, 5 * MB), report(1, 2 * MB)].concat();
    let folder =
        Folder::with(&[("a", &report(1, MB)), ("b", &report(1, 3 * MB)), ("log", &log), ("junk", "junk")]);
    for (name, second) in [("a", 100), ("b", 160)] {
        File::open(folder.0.path().join(name))
            .unwrap()
            .set_modified(UNIX_EPOCH + Duration::from_secs(second))
            .unwrap();
    }
    let runs = page_data(&folder.plot("b a"));
    assert_eq!((&runs[0]["times"], &runs[0]["committed"]), (&json!([100_000, 60_000]), &json!([MB, 2 * MB])));
    let page = folder.plot("log");
    let runs = page_data(&page);
    assert_eq!((&runs[0]["committed"], &runs[1]["committed"]), (&json!([MB, MB]), &json!([5 * MB])));

    fails_with(folder.nmt("plot a junk -o page.html"), "junk holds no native memory report");
    assert_eq!(fs::read_to_string(folder.0.path().join("page.html")).unwrap(), page);
    fails_with(folder.nmt("plot a b -o b"), "would replace its input");
    fails_with(folder.nmt("plot -o a b log"), "would replace the report a");
}
