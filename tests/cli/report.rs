//! `hookd report`, with its page opened in a real browser.

use std::sync::Mutex;

use hookd::testing::clock;
use serde_json::{Value, json};

use crate::common::{Sandbox, text, tools};
use crate::diagnose::state_file;

/// The report has no script, so a page around it takes the measurements and writes them into its
/// own body.
const PROBE: &str = r#"<!doctype html><body><script>
function measure(frame) {
  const page = frame.contentDocument, body = frame.contentWindow.getComputedStyle(page.body);
  const texts = (selector) => [...page.querySelectorAll(selector)].map((element) => element.innerText);
  document.body.textContent = "MEASURED" + encodeURIComponent(JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    background: body.backgroundColor, ink: body.color,
    foreign: page.querySelectorAll("img, script, iframe, a").length,
    bars: [...page.querySelectorAll(".lane i")].filter((bar) => bar.offsetHeight > 0 && bar.offsetWidth > 0).length,
    headline: texts("h1")[0],
    sections: Object.fromEntries([...page.querySelectorAll("section")].map((card) => [card.id, card.innerText])),
  })) + "MEASURED";
}
</script><iframe src="/report" width="WIDTH" height="800" onload="measure(this)"></iframe>"#;

/// Writes the report, and gives what Chromium makes of it. The page must ask for nothing more.
fn open(sandbox: &Sandbox, width: u32, dark: bool) -> Value {
    sandbox
        .hookd(&["report", "--output", "out/report.html"])
        .exits(0)
        .says(&["report.html"]);
    let report = sandbox.read("out/report.html");
    let probe = PROBE.replace("WIDTH", &width.to_string());
    assert!(!report.contains("http://"));
    assert!(!report.contains("https://"));
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let requests = Mutex::new(Vec::new());
    let flags = format!(
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync \
         --disable-component-update --no-proxy-server --blink-settings=preferredColorScheme={} --dump-dom http://{}/probe",
        u8::from(!dark),
        server.server_addr(),
    );
    let mut chromium = sandbox.command(tools::system("chromium"));
    // SAFETY: `geteuid` has no preconditions.
    chromium.args((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
    chromium.env("PATH", "/usr/bin:/bin").arg(format!(
        "--user-data-dir={}",
        text(&sandbox.base.join("browser"))
    ));
    chromium.args(flags.split_whitespace());
    let output = std::thread::scope(|scope| {
        scope.spawn(|| {
            for request in server.incoming_requests() {
                let page = if request.url() == "/report" {
                    &report
                } else {
                    &probe
                };
                requests.lock().unwrap().push(request.url().to_owned());
                let html: tiny_http::Header = "Content-Type: text/html".parse().unwrap();
                // The browser may leave without waiting for its icon.
                drop(
                    request
                        .respond(tiny_http::Response::from_data(page.as_bytes()).with_header(html)),
                );
            }
        });
        let output = assert_cmd::Command::from_std(chromium)
            .timeout(std::time::Duration::from_mins(5))
            .output();
        server.unblock();
        output.unwrap()
    });
    let mut requests = requests.into_inner().unwrap();
    requests.retain(|url| url != "/favicon.ico");
    assert_eq!(requests, ["/probe", "/report"], "{output:?}");
    let dom = String::from_utf8(output.stdout).unwrap();
    let page: Value =
        serde_json::from_slice(&percent_decode(dom.split("MEASURED").nth(1).unwrap())).unwrap();
    assert_eq!(&page["overflow"], &json!(0), "{page:#}");
    assert_eq!(&page["foreign"], &json!(0), "{page:#}");
    page
}

fn percent_decode(encoded: &str) -> Vec<u8> {
    let mut parts = encoded.split('%');
    let start = parts.next().unwrap().bytes();
    start
        .chain(parts.flat_map(|part| {
            [u8::from_str_radix(&part[..2], 16).unwrap()]
                .into_iter()
                .chain(part[2..].bytes())
        }))
        .collect()
}

#[track_caller]
fn shows(page: &Value, section: &str, words: &[&str]) {
    let shown = page["sections"][section]
        .as_str()
        .unwrap_or_else(|| panic!("no `{section}` in {page:#}"));
    assert!(
        words.iter().all(|word| shown.contains(word)),
        "not all of {words:?} in {shown}"
    );
}

/// From 0 for black to 255 for white.
fn brightness(colour: &Value) -> u32 {
    colour
        .as_str()
        .unwrap()
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|part| part.parse::<u32>().ok())
        .sum::<u32>()
        / 3
}

#[test]
fn with_no_data_the_page_claims_nothing() {
    let sandbox = Sandbox::new();
    let page = open(&sandbox, 360, false);
    assert_eq!(&page["headline"], &json!("No data, so no verdict"));
    assert_eq!(&page["bars"], &json!(0));
    shows(&page, "hooks", &["unproven", "syntax"]);
}

#[test]
fn the_page_shows_what_happened_in_light_and_dark_on_a_desk_and_a_phone() {
    let sandbox = Sandbox::new();
    let markup = "<img src=x onerror=alert(1)>";
    sandbox
        .configure("[hooks.absent]\nfiles = [\"*.py\"]\nrun = [\"no-such-program\"]\n")
        .ready();
    for number in 0..3 {
        sandbox.write(&format!("{}{number}.py", "long".repeat(40)), "a = 1\n");
        sandbox.write(&format!("{markup}.json"), "{");
        sandbox.write(&format!("{markup}.json"), &format!("[{number}]"));
        sandbox.ask_shell(&format!("git commit --no-verify -m {}", "long".repeat(40)));
        sandbox.failing_shell(
            &format!("pytest -k '{markup}'"),
            "FAILED a.py::test_a",
            || (),
        );
        sandbox.stop();
        sandbox.prompt();
    }
    for (width, dark) in [(1200, false), (360, true)] {
        let page = open(&sandbox, width, dark);
        let background = brightness(&page["background"]);
        let ink = brightness(&page["ink"]);
        assert!((background < 128) == dark, "{page:#}");
        assert!(background.abs_diff(ink) > 180, "{page:#}");
        assert_eq!(&page["headline"], &json!("The agent is failing"));
        assert_eq!(&page["bars"], &json!(3));
        shows(
            &page,
            "hooks",
            &["syntax", "alive", "absent", "could not run"],
        );
        shows(
            &page,
            "blocked",
            &["bypass", "git commit --no-verify", markup],
        );
        shows(&page, "issues", &[markup]);
        shows(&page, "regimes", &["What went wrong lately", markup]);
        shows(&page, "compliance", &["0 of 3"]);
        shows(&page, "time", &["After an edit", "ms"]);
    }
}

#[test]
fn a_long_history_stays_a_small_page() {
    let sandbox = Sandbox::new();
    sandbox.ready();
    let stop = |turn: u64| {
        let ts = clock::format(clock::now() - 5000 + turn);
        let paths: Vec<_> = (turn % 10 > 2)
            .then(|| json!({"path": "a.py"}))
            .into_iter()
            .collect();
        json!({"v": 1, "ts": ts, "session": "s", "host": "claude", "event": "Stop", "turn": turn.to_string(), "paths": paths})
    };
    let journal: String = (0..5000)
        .map(|turn| stop(turn).to_string() + "\n")
        .collect();
    sandbox.file(
        state_file(&sandbox, "journal.jsonl"),
        journal + "{\"v\": 1, \"t",
    );
    let page = open(&sandbox, 360, false);
    shows(&page, "regimes", &["63 turns", "turn 5000"]);
    let html = sandbox.read("out/report.html");
    assert!(html.len() < 40_000);
    assert!(html.contains("1 line that could not be read"));
}

#[test]
fn the_page_goes_to_state_unless_asked_and_a_bad_place_is_an_error() {
    let sandbox = Sandbox::new();
    let done = sandbox.hookd(&["report"]);
    assert_eq!(
        done.exits(0).stdout.trim(),
        text(&state_file(&sandbox, "report.html"))
    );
    sandbox
        .hookd(&["report", "--output", ".gitignore/report.html"])
        .exits(3)
        .says(&["could not write", "--output"]);
}
