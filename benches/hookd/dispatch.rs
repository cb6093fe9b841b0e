//! What hookd itself costs: beside a program that does nothing, and in a very large repository.

use std::path::PathBuf;

use serde_json::json;

use crate::common::{Sandbox, tools};
use crate::events;
use crate::measure::{Bar, Case, Figure, hookd, medians, peak_megabytes};

pub(crate) const CASES: &[Case] = &[("dispatch", beside_nothing), ("scale", at_scale)];

const READ_ONLY: &str = "git log -5 | grep fix";

fn beside_nothing() -> Vec<Figure> {
    let sandbox = Sandbox::new();
    sandbox.with_eslint().with_ruff().ready();
    // Work in progress, which a step that may write has to look at first.
    for number in 0..10 {
        sandbox.file(format!("notes/{number}.txt"), "a draft");
    }
    sandbox.file(".env", "KEY=value").prompt();
    let nothing = build_nothing(&sandbox);
    let before = |command| events::shell(&sandbox, "PreToolUse", command);
    let read = json!({"file_path": sandbox.root.join("src/index.js")});
    let cases = [
        ("before a read-only command", before(READ_ONLY), 1.4),
        (
            "before a command that may write",
            before("git status --short && npm test | tail -20"),
            2.0,
        ),
        (
            "before a read",
            events::tool(&sandbox, "PreToolUse", "Read", read),
            1.4,
        ),
    ];
    let mut figures = Vec::new();
    for (what, payload, bar) in cases {
        let (ours, floor) = medians(
            1000,
            |_| events::send(&sandbox, &payload),
            |_| events::send_to(&nothing, &sandbox, &payload),
        );
        let millis = ours * 1e3;
        let what = format!("{what} ({millis:.2} ms), to a static program that does nothing");
        figures.push(Figure::new(what, ours / floor, "x", Bar::AtMost(bar)));
    }

    sandbox.file("a.json", "{}");
    let input = json!({"file_path": sandbox.root.join("a.json"), "content": "{}"});
    let edit = events::tool(&sandbox, "PostToolUse", "Write", input);
    let peak = peak_megabytes(sandbox.command(hookd()).arg("run"), edit.as_bytes());
    let what = "peak memory after an edit";
    figures.push(Figure::new(what, peak, " MB", Bar::AtMost(20.0)));
    figures
}

fn at_scale() -> Vec<Figure> {
    let small = events::repository(50);
    let large = events::repository(50_000);
    lengthen_journal(&large, 100_000);
    let compare = |what: &str, action: fn(&Sandbox, usize)| {
        let (in_large, in_small) = medians(
            200,
            |round| action(&large, round),
            |round| action(&small, round),
        );
        let what = format!("{what}, in 50,000 files to in 50");
        Figure::new(what, in_large / in_small, "x", Bar::AtMost(1.5))
    };
    vec![
        compare("an edit", |sandbox, round| {
            events::write(sandbox, "d0/0.json", &format!("[{round}]"))
        }),
        compare("a read-only command", |sandbox, _| {
            events::run(sandbox, READ_ONLY, || ())
        }),
    ]
}

fn lengthen_journal(sandbox: &Sandbox, entries: usize) {
    let mut projects = std::fs::read_dir(sandbox.base.join("state/projects")).unwrap();
    let project = projects.next().unwrap().unwrap();
    let journal = project.path().join("journal.jsonl");
    let first = std::fs::read_to_string(&journal).unwrap();
    std::fs::write(journal, first.repeat(entries)).unwrap();
}

fn build_nothing(sandbox: &Sandbox) -> PathBuf {
    const SOURCE: &str =
        "fn main() { std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).unwrap(); }";
    let source = sandbox.base.join("nothing.rs");
    let program = sandbox.base.join("nothing");
    std::fs::write(&source, SOURCE).unwrap();
    let mut rustc = std::process::Command::new(tools::system("rustc"));
    rustc.args(["-O", "-Ctarget-feature=+crt-static", "-Cstrip=symbols"]);
    rustc.arg("-o").arg(&program).arg(&source);
    assert!(rustc.status().unwrap().success());
    program
}
