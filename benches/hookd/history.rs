//! What the history costs: a checkpoint, a long session, and the space for its copies.

use serde_json::json;

use crate::common::Sandbox;
use crate::events;
use crate::measure::{Bar, Case, Figure, medians, medians_of, seconds};

pub(crate) const CASES: &[Case] = &[
    ("checkpoint", checkpoints),
    ("start", session_start),
    ("session", long_session),
    ("store", stored_once),
];

const SCRIPT: &str = "python3 generate.py";
/// How many events [`ordinary_turn`] sends.
const EVENTS_PER_TURN: usize = 10;

fn checkpoints() -> Vec<Figure> {
    let mut figures = beside_git_status(2_000, 200, Bar::AtMost(1.6));
    figures.extend(beside_git_status(50_000, 20, Bar::AtMost(1.3)));
    figures
}

fn beside_git_status(files: usize, rounds: usize, bar: Bar) -> Vec<Figure> {
    let sandbox = events::repository(files);
    for number in 0..10 {
        sandbox.file(format!("notes/{number}.txt"), format!("draft {number}"));
    }
    let at_prompt = |_| {
        let prompt = events::prompt(&sandbox);
        seconds(|| events::send(&sandbox, &prompt))
    };
    let after_command = |round: usize| {
        events::send(&sandbox, &events::shell(&sandbox, "PreToolUse", SCRIPT));
        sandbox.file("generated.txt", round.to_string());
        let after = events::shell(&sandbox, "PostToolUse", SCRIPT);
        seconds(|| events::send(&sandbox, &after))
    };
    let at_stop = |_| {
        events::send(&sandbox, &events::prompt(&sandbox));
        let stop = events::stop(&sandbox);
        seconds(|| events::send(&sandbox, &stop))
    };
    let status = |_| git_status(&sandbox);
    let cases: [(&str, &dyn Fn(usize) -> f64); 3] = [
        ("a prompt", &at_prompt),
        ("the end of a command that wrote a file", &after_command),
        ("a stop that changed nothing", &at_stop),
    ];
    let mut figures = Vec::new();
    for (what, event) in cases {
        let (ours, git) = medians_of(rounds, event, status);
        let millis = git * 1e3;
        let what = format!("{what} in {files} files, to one `git status` ({millis:.1} ms)");
        figures.push(Figure::new(what, ours / git, "x", bar));
    }
    figures
}

fn git_status(sandbox: &Sandbox) -> f64 {
    let mut git = sandbox.command(sandbox.bin.join("git"));
    seconds(|| assert!(git.arg("status").output().unwrap().status.success()))
}

/// Besides its checkpoint, it waits to hear which tools the project uses, and whether they work.
fn session_start() -> Vec<Figure> {
    let sandbox = events::repository(2_000);
    let start = |round: usize| {
        let fields = json!({"session_id": format!("session-{round}"), "source": "startup"});
        let payload = sandbox.payload("SessionStart", &fields);
        seconds(|| events::send(&sandbox, &payload))
    };
    let (ours, git) = medians_of(30, start, |_| git_status(&sandbox));
    let millis = ours * 1e3;
    let what = format!("a session's start in 2000 files ({millis:.0} ms), to one `git status`");
    vec![Figure::new(what, ours / git, "x", Bar::AtMost(6.0))]
}

/// Every event of it must pass in silence, so it also shows that such a turn brings no notice.
fn ordinary_turn(sandbox: &Sandbox, turn: usize) {
    events::send(sandbox, &events::prompt(sandbox));
    events::write(sandbox, "d0/0.json", &format!("[{turn}]"));
    events::run(sandbox, "git diff --stat", || ());
    events::run(sandbox, SCRIPT, || {
        sandbox.file("generated.txt", turn.to_string())
    });
    events::write(sandbox, "d0/1.json", &format!("[{turn}]"));
    events::send(sandbox, &events::stop(sandbox));
}

fn long_session() -> Vec<Figure> {
    const ROUNDS: usize = 20;
    let after_events = |events: usize| {
        let sandbox = events::repository(200);
        for turn in 0..events / EVENTS_PER_TURN {
            ordinary_turn(&sandbox, turn);
        }
        sandbox
    };
    let long = after_events(3_000);
    // A short session stays short only if each round has one of its own.
    let short: Vec<Sandbox> = (0..ROUNDS + 3).map(|_| after_events(30)).collect();
    let (late, early) = medians(
        ROUNDS,
        |round| ordinary_turn(&long, 1_000 + round),
        |round| ordinary_turn(&short[round], 1_000),
    );
    let what = "a turn after 3,000 events, to one after 30";
    vec![Figure::new(what, late / early, "x", Bar::AtMost(1.1))]
}

fn stored_once() -> Vec<Figure> {
    const SIZE: usize = 20 << 20;
    let sandbox = events::repository(200);
    sandbox.file("data.bin", vec![7; SIZE]);
    for turn in 0..50 {
        ordinary_turn(&sandbox, turn);
    }
    let mut stored = 0;
    for entry in walkdir::WalkDir::new(sandbox.base.join("state")) {
        stored += std::fs::metadata(entry.unwrap().path()).unwrap().len();
    }
    let what = "all state after 50 turns, to one untracked file of 20 MiB";
    let ratio = stored as f64 / SIZE as f64;
    vec![Figure::new(what, ratio, "x", Bar::AtMost(1.1))]
}
