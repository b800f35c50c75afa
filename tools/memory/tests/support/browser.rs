//! Opens a page in headless Chromium and returns the document as its scripts left it.
//!
//! The tests of the trace pages include this file too.

use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};
use std::{env, fs, io};

/// Keeps a run from touching the network or the user's own profile.
const QUIET_FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
];

/// Loads `html`, runs `script` as the body of an async function, and returns what it returns.
///
/// The script can click and type by dispatching events. The test fails if the script throws or the
/// page raises an error. `None` means that Chromium is not installed, which is a failure under CI.
pub fn evaluate(html: &str, script: &str) -> Option<serde_json::Value> {
    // The listener goes first, to hear errors from the page's own scripts. Percent-encoding takes
    // the answer through the serialised document unchanged.
    let listener = "<head><script>const pageErrors = []; \
                    addEventListener('error', event => pageErrors.push(event.message));</script>";
    assert!(html.contains("<head>"), "the page has no <head>");
    let page = format!(
        "{}<script>addEventListener('load', async () => {{
            let value = null;
            try {{ value = await (async () => {{ {script} }})(); }} catch (error) {{ pageErrors.push(error.stack); }}
            const answer = encodeURIComponent(JSON.stringify([pageErrors, value ?? null]));
            document.documentElement.setAttribute('data-test-answer', answer);
        }});</script>",
        html.replacen("<head>", listener, 1)
    );
    let document = dump_document(&page)?;
    let (_, rest) = document.split_once("data-test-answer=\"").expect("the test script never finished");
    let (encoded, _) = rest.split_once('"').expect("an attribute ends with a quote");
    let answer = percent_encoding::percent_decode_str(encoded).decode_utf8().expect("UTF-8");
    let (errors, value): (Vec<String>, _) = serde_json::from_str(&answer).expect("JSON");
    assert!(errors.is_empty(), "errors in the page: {errors:#?}");
    Some(value)
}

/// The text of each table cell that leaves a window 400 pixels wide, or is squeezed into a column of letters.
pub fn cut_off_when_narrow(html: &str) -> Option<serde_json::Value> {
    let script = format!(
        "const frame = Object.assign(document.createElement('iframe'), {{ width: 400, srcdoc: {} }});
        await new Promise(resolve => document.body.append(Object.assign(frame, {{ onload: resolve }})));
        const cells = [...frame.contentDocument.querySelectorAll('td')];
        const isCutOff = ({{ right, width, height }}) => right > 400 || (width > 0 && height > 2 * width);
        return cells.length ? cells.filter(cell => isCutOff(cell.getBoundingClientRect())).map(cell => cell.textContent) : null;",
        serde_json::to_string(html).expect("text").replace('<', "\\u003c")
    );
    evaluate("<head></head><body></body>", &script)
}

fn dump_document(html: &str) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    fs::write(&page, html).unwrap();

    let mut chromium = Command::new("chromium");
    chromium.args(QUIET_FLAGS).arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    // Chromium refuses to start its sandbox as root. A file just created is owned by this user.
    if fs::metadata(&page).unwrap().uid() == 0 {
        chromium.arg("--no-sandbox");
    }
    // Virtual time lets timers and animation frames run out however loaded the machine is.
    chromium.args(["--virtual-time-budget=10000", "--dump-dom"]).arg(&page).stdin(Stdio::null());
    let output = match chromium.output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound && env::var_os("CI").is_none() => {
            eprintln!("skipped: chromium is not installed");
            return None;
        }
        output => output.expect("cannot run chromium"),
    };
    assert!(output.status.success(), "chromium failed: {}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8(output.stdout).expect("UTF-8"))
}
