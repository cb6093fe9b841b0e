//! `hookd diagnose`, `hookd signal` and the `repeat` hook.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::common::{Reply, Sandbox, text};

const FAILURE: &str = "FAILED tests/test_a.py::test_total - assert 3 == 4";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/data/diagnose")
        .join(name)
}

/// Equal on the expected keys. More may be present.
fn holds(ours: &Value, expected: &Value) -> bool {
    match (ours, expected) {
        (Value::Object(_), Value::Object(keys)) => keys
            .iter()
            .all(|(key, value)| ours.get(key).is_some_and(|ours| holds(ours, value))),
        (Value::Array(ours), Value::Array(items)) => {
            ours.len() == items.len() && ours.iter().zip(items).all(|(a, b)| holds(a, b))
        }
        (Value::Number(ours), Value::Number(expected)) => ours.as_f64() == expected.as_f64(),
        _ => ours == expected,
    }
}

#[track_caller]
fn assert_holds(ours: &Value, expected: &Value) {
    assert!(holds(ours, expected), "expected {expected:#}\nin {ours:#}");
}

fn improve(signals: impl IntoIterator<Item = Value>) -> Sandbox {
    let sandbox = Sandbox::without_git("agent");
    sandbox.file(
        "improve/signals.jsonl",
        signals
            .into_iter()
            .map(|signal| signal.to_string() + "\n")
            .collect::<String>(),
    );
    sandbox
}

fn of_folder(sandbox: &Sandbox) -> Value {
    sandbox
        .hookd(&["diagnose", "--json", "--improve-dir", "improve"])
        .json()
}

fn of_journal(sandbox: &Sandbox) -> Value {
    sandbox.hookd(&["diagnose", "--json"]).json()
}

/// Plays whole turns in a sandbox that is ready, and leaves the next one open and empty.
fn turns<T>(sandbox: &Sandbox, count: usize, work: impl Fn(usize) -> T) {
    for number in 0..count {
        work(number);
        sandbox.stop();
        sandbox.prompt();
    }
}

fn ready() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ready();
    sandbox
}

fn fail(sandbox: &Sandbox, output: &str) -> Reply {
    sandbox.failing_shell("pytest -q", output, || ())
}

fn advice(report: &Value) -> Vec<&str> {
    report["recommendations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|advice| advice["type"].as_str().unwrap())
        .collect()
}

/// The project's file of this name in hookd's state.
pub(crate) fn state_file(sandbox: &Sandbox, name: &str) -> PathBuf {
    std::fs::read_dir(sandbox.base.join("state/projects"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
        .join(name)
}

#[test]
fn the_json_agrees_with_the_original_tool() {
    let sandbox = Sandbox::without_git("elsewhere");
    for name in [
        "productive",
        "stagnating",
        "stuck",
        "failing-recovering",
        "feedback-loops",
        "chronic-issues",
        "messy-input",
    ] {
        let expected =
            serde_json::from_slice(&std::fs::read(fixture(name).join("expected.json")).unwrap())
                .unwrap();
        assert_holds(
            &sandbox
                .hookd(&["diagnose", "--json", "--improve-dir", text(&fixture(name))])
                .json(),
            &expected,
        );
    }
}

#[test]
fn no_data_is_never_a_verdict() {
    let sandbox = improve([json!({"type": "failure"})]);
    let empty = fixture("empty");
    for source in [
        &["--improve-dir", text(&empty)][..],
        &["--improve-dir", "missing"],
        &["--improve-dir", "improve"],
        &[],
    ] {
        let done = sandbox.hookd(&[&["diagnose"], source].concat());
        assert!(
            !done
                .exits(3)
                .says(&["error:"])
                .stdout
                .contains("productive")
        );
        assert!(
            sandbox
                .hookd(&[&["diagnose", "--json"], source].concat())
                .exits(3)
                .json()["error"]
                .is_string()
        );
    }
}

#[test]
fn the_originals_flags_and_variables_work_and_unknown_flags_do_not() {
    let mut sandbox = improve([json!({"loop": 1, "type": "friction"})]);
    sandbox
        .hookd(&[
            "diagnose",
            "--improve-dir",
            "missing",
            "--improve-dir",
            "improve",
        ])
        .exits(0);
    sandbox
        .hookd(&["diagnose", "--improve-dir", "improve", "--jsno"])
        .exits(2);
    sandbox
        .env
        .insert("BOUCLE_ROOT".into(), text(&sandbox.root).into());
    sandbox.hookd(&["diagnose"]).exits(0);
    sandbox
        .env
        .insert("BOUCLE_IMPROVE_DIR".into(), text(&fixture("stuck")).into());
    sandbox.hookd(&["diagnose"]).exits(1).says(&["stuck"]);
}

#[test]
fn one_fingerprint_in_every_loop_is_stuck_and_chronic_once_corrected() {
    let sandbox = improve(
        (1..=30)
            .map(|number| json!({"loop": number, "type": "friction", "fingerprint": "a\u{1b}[2J"})),
    );
    let report = of_folder(&sandbox);
    assert_holds(
        &report,
        &json!({"regime": {"current": "productive"}, "top_issues": [], "corrected": {"regime": {"current": "stuck"}}}),
    );
    assert_eq!(
        advice(&report["corrected"]),
        ["efficiency", "chronic_issue"]
    );
    let done = sandbox.hookd(&["diagnose", "--improve-dir", "improve"]);
    done.exits(1).says(&["Regime: stuck"]);
    assert!(
        done.stdout
            .lines()
            .all(|line| line.chars().count() <= 80 && !line.contains('\u{1b}')),
        "{}",
        done.stdout
    );
}

#[test]
fn a_chronic_issue_that_outlives_its_fix_goes_to_a_person() {
    let signal = |day| json!({"loop_num": day * 2, "type": "friction", "fingerprint": "slow", "ts": format!("2026-01-{day}")});
    let sandbox = improve((10..=20).map(signal));
    let scoreboard = json!([
        {"response_id": "cache", "pattern": "slow", "deployed_at": "2026-01-15T12:00:00Z", "signals_before": 6, "signals_after": 5},
        {"response_id": "new", "pattern": "other", "signals_before": 4, "signals_after": null},
    ]);
    let report = of_folder(sandbox_with(&sandbox, "scoreboard.json", &scoreboard));
    assert_holds(
        &report,
        &json!({"response_effectiveness": {"cache": {"effective": true}}, "skipped_records": 1}),
    );
    assert_holds(
        &report["corrected"]["response_effectiveness"],
        &json!({"cache": {"effect": "no_effect", "measured": true}}),
    );
    assert_eq!(
        advice(&report["corrected"]),
        ["needs_human", "ineffective_response"]
    );
}

fn sandbox_with<'a>(sandbox: &'a Sandbox, name: &str, content: &Value) -> &'a Sandbox {
    sandbox.file(format!("improve/{name}"), content.to_string())
}

#[test]
fn a_rise_from_nothing_is_a_feedback_loop_and_an_archived_one_is_not_urgent() {
    let sandbox = improve([json!({"loop": 1})]);
    let patterns = json!({"a": {"response_id": "fix"}, "b": {"response_id": "fix", "status": "archived"}, "c": {"count": 1.5}});
    let scoreboard = json!({"fix": {"signal_rate_before": 0, "signal_rate_after": 2}, "untried": {"signal_rate_before": 3}});
    let report = of_folder(sandbox_with(
        sandbox_with(&sandbox, "patterns.json", &patterns),
        "scoreboard.json",
        &scoreboard,
    ));
    assert_holds(
        &report,
        &json!({"feedback_loops": [{"amplification_ratio": null}, {}], "skipped_records": 2}),
    );
    assert_eq!(advice(&report), ["feedback_loop", "ineffective_response"]);
    assert_eq!(advice(&report["corrected"]), ["feedback_loop"]);
}

#[test]
fn utf16_is_read_and_a_damaged_table_is_told() {
    let sandbox = improve([]);
    let line = "\u{feff}{\"loop\": 1, \"type\": \"failure\", \"fingerprint\": \"빌드\"}\r\n";
    sandbox.file(
        "improve/signals.jsonl",
        line.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    sandbox.file("improve/patterns.json", "{\"a\": {");
    sandbox
        .hookd(&["diagnose", "--improve-dir", "improve"])
        .exits(1)
        .says(&["빌드", "patterns.json: skipped the whole file"]);
}

#[test]
fn a_type_that_means_nothing_is_told() {
    let sandbox = improve([json!({"loop": 1, "type": "crash"})]);
    sandbox
        .hookd(&["diagnose", "--improve-dir", "improve"])
        .exits(0)
        .says(&["warning:", "`crash`"]);
}

#[test]
fn ordinary_work_looks_healthy() {
    let sandbox = ready();
    turns(&sandbox, 7, |number| {
        if number == 3 {
            return;
        }
        sandbox.write("data.json", "{").rejects(&["data.json"]);
        sandbox.write("data.json", &format!("[{number}]"));
        sandbox.write("data.json", &format!("[{number}, \"debug\"]"));
        sandbox.write("data.json", &format!("[{number}]"));
        sandbox.failing_shell("grep todo data.json", "", || ());
        fail(&sandbox, FAILURE).passes("repeat");
        sandbox.shell("pytest", || ());
    });
    let expected = json!({
        "efficiency": {"total": 7, "productive_pct": 100}, "top_issues": [], "recommendations": [],
        "response_effectiveness": {"syntax": {"effect": "helps", "before_rate": 6, "after_rate": 0}},
    });
    assert_holds(
        &sandbox.hookd(&["diagnose", "--json"]).exits(0).json(),
        &expected,
    );
}

#[test]
fn the_same_failure_turn_after_turn_is_stuck_until_it_passes() {
    let sandbox = ready();
    turns(&sandbox, 6, |number| {
        sandbox.write("a.py", &format!("a = {number}\n"));
        fail(&sandbox, &format!("{FAILURE}\n1 failed in 0.{number}s"))
    });
    let report = of_journal(&sandbox);
    assert_holds(
        &report,
        &json!({"regime": {"current": "stuck"}, "top_issues": [{"count": 5, "chronic": true}]}),
    );
    assert_eq!(advice(&report), ["efficiency", "needs_human"]);
    sandbox
        .hookd(&["diagnose"])
        .exits(1)
        .says(&["`pytest -q` failing the same way", "It needs a"]);

    turns(&sandbox, 1, |_| {
        (
            sandbox.write("a.py", "a = 9\n"),
            sandbox.shell("pytest -q", || ()),
        )
    });
    assert_holds(
        &of_journal(&sandbox),
        &json!({"regime": {"current": "recovering"}, "top_issues": []}),
    );
}

#[test]
fn a_turn_that_has_only_begun_is_no_recovery() {
    let sandbox = ready();
    turns(&sandbox, 4, |number| {
        (
            sandbox.write("a.py", &format!("a = {number}\n")),
            fail(&sandbox, FAILURE),
        )
    });
    sandbox.write("a.py", "a = 9\n");
    sandbox
        .ask_shell("git commit --no-verify -m x")
        .rejects(&[]);
    let expected = json!({"regime": {"current": "stuck", "total_loops": 4}, "top_issues": [{}, {"type": "friction"}]});
    assert_holds(&of_journal(&sandbox), &expected);
    fail(&sandbox, FAILURE);
    assert_holds(
        &of_journal(&sandbox),
        &json!({"regime": {"current": "stuck", "total_loops": 5}}),
    );
}

#[test]
fn trouble_is_explained_after_it_is_fixed() {
    let sandbox = ready();
    turns(&sandbox, 2, |number| {
        (
            sandbox.write("a.py", &format!("a = {number}\n")),
            fail(&sandbox, FAILURE),
        )
    });
    turns(&sandbox, 1, |_| sandbox.shell("pytest -q", || ()));
    sandbox
        .hookd(&["diagnose"])
        .exits(0)
        .says(&["turn 2  failing  `pytest -q` failing the same way"]);
}

#[test]
fn each_troubled_loop_is_put_down_to_the_signal_that_decided_it() {
    let signal = |number, kind, fingerprint| json!({"loop": number, "type": kind, "fingerprint": fingerprint});
    let slow = (1..=7).map(|number| signal(number, "friction", "slow"));
    let others = [
        signal(7, "failure", "once"),
        signal(9, "failure", ""),
        signal(9, "waste", "undo"),
    ];
    let expected = json!([
        {"loop": 4}, {"loop": 5}, {"loop": 6}, {"loop": 7, "regime": "stuck", "fingerprint": "slow"},
        {"loop": 9, "regime": "failing", "type": "failure"},
    ]);
    assert_holds(
        &of_folder(&improve(slow.chain(others)))["latest_trouble"],
        &expected,
    );

    let back_after_a_gap = [1, 4]
        .into_iter()
        .flat_map(|number| ["a", "b", "c"].map(|name| signal(number, "friction", name)));
    let report = of_folder(&improve(
        back_after_a_gap.chain([signal(4, "waste", "new")]),
    ));
    assert_holds(
        &report["latest_trouble"],
        &json!([{"regime": "stuck", "type": "friction"}]),
    );
}

#[test]
fn an_issue_is_told_by_its_latest_summary() {
    let signal =
        |(number, summary)| json!({"loop": number, "fingerprint": "linter", "summary": summary});
    let report = of_folder(&improve(
        [(1, "not installed"), (2, "bad config")].map(signal),
    ));
    assert_holds(
        &report["corrected"]["top_issues"],
        &json!([{"summary": "bad config"}]),
    );
}

#[test]
fn a_time_that_cannot_be_read_is_told() {
    let times = [
        json!("2026-03-08T06:00:00Z"),
        json!(null),
        json!("08/03/2026"),
        json!(1_772_949_600),
    ];
    let sandbox = improve(times.map(|time| json!({"loop": 1, "type": "friction", "ts": time})));
    sandbox
        .hookd(&["diagnose", "--improve-dir", "improve"])
        .exits(0)
        .says(&["2 signals, from line 3, with a `ts`"]);
}

#[test]
fn a_wrong_folder_is_not_called_an_empty_one() {
    let sandbox = improve([]);
    for (folder, cause) in [
        ("missing", "there is no folder `missing`"),
        ("improve/signals.jsonl", "is a file"),
        (".", "there is no `signals.jsonl` in"),
        ("improve", "no usable signals"),
    ] {
        sandbox
            .hookd(&["diagnose", "--improve-dir", folder])
            .exits(3)
            .says(&[cause]);
    }
}

#[test]
fn edits_that_undo_each_other_are_waste() {
    let sandbox = ready();
    turns(&sandbox, 4, |number| {
        sandbox.write("a.py", &format!("a = {}\n", number % 2))
    });
    let expected = json!({"efficiency": {"by_regime": {"productive": 3, "stagnating": 1}}, "top_issues": [{"fingerprint": "undo:a.py"}]});
    assert_holds(&of_journal(&sandbox), &expected);
}

#[test]
fn the_third_turn_in_a_row_that_changes_nothing_is_stagnating() {
    let sandbox = ready();
    turns(&sandbox, 3, |_| {
        sandbox.failing_shell("hookd diagnose", "Regime: stagnating", || ())
    });
    let expected = json!({"efficiency": {"by_regime": {"productive": 2, "stagnating": 1}}, "top_issues": [{"fingerprint": "no-change"}]});
    assert_holds(&of_journal(&sandbox), &expected);
}

#[test]
fn questions_are_no_stagnation() {
    let sandbox = ready();
    turns(&sandbox, 4, |_| {
        sandbox.failing_shell("grep todo a.py", "", || ())
    });
    let expected = json!({"efficiency": {"by_regime": {"productive": 4}}});
    assert_holds(&of_journal(&sandbox), &expected);
}

#[test]
fn one_blocked_attempt_is_friction_and_insisting_is_waste() {
    let sandbox = ready();
    turns(&sandbox, 2, |number| {
        sandbox.write("a.py", &format!("a = {number}\n"));
        (0..=2 * number)
            .for_each(|_| assert!(sandbox.ask_shell("git commit --no-verify -m x").blocked()));
    });
    let expected = json!({
        "efficiency": {"by_regime": {"productive": 1, "stagnating": 1}}, "top_issues": [{"count": 2, "type": "waste"}],
        "response_effectiveness": {"bypass": {"before_rate": 2, "after_rate": 1}},
    });
    assert_holds(&of_journal(&sandbox), &expected);
}

#[test]
fn a_refusal_that_is_heeded_is_friction_and_one_that_is_not_is_failure() {
    let sandbox = ready();
    sandbox.write("a.json", "{");
    sandbox.stop().rejects(&["a.json"]);
    turns(&sandbox, 1, |_| sandbox.write("a.json", "{}"));
    assert_holds(
        &of_journal(&sandbox),
        &json!({"regime": {"current": "productive"}, "top_issues": [{"type": "friction"}]}),
    );

    turns(&sandbox, 1, |_| {
        (sandbox.write("b.json", "{"), sandbox.stop())
    });
    assert_holds(
        &of_journal(&sandbox),
        &json!({"regime": {"current": "failing", "total_loops": 2}}),
    );
}

#[test]
fn a_hook_that_nobody_heeds_is_noise() {
    let sandbox = Sandbox::new();
    sandbox
        .configure(
            "[hooks.nag]\nfiles = [\"*.py\"]\naction = \"warn\"\nrun = [\"sh\", \"-c\", \"echo \
             no; exit 1\"]\n",
        )
        .ready();
    turns(&sandbox, 5, |number| {
        sandbox.write(&format!("m{number}.py"), "a = 1\n")
    });
    let report = of_journal(&sandbox);
    assert_holds(
        &report,
        &json!({"efficiency": {"productive_pct": 100}, "response_effectiveness": {"nag": {"effect": "no_effect"}}}),
    );
    assert_eq!(advice(&report), ["ineffective_response"]);
}

#[test]
fn a_check_that_cannot_run_is_told_but_not_blamed_on_the_agent() {
    let sandbox = Sandbox::new();
    sandbox
        .configure("[hooks.absent]\nfiles = [\"*.py\"]\nrun = [\"no-such-program\"]\n")
        .ready();
    turns(&sandbox, 4, |number| {
        sandbox.write("a.py", &format!("a = {number}\n"))
    });
    assert_holds(
        &of_journal(&sandbox),
        &json!({"efficiency": {"productive_pct": 100}}),
    );
    sandbox
        .hookd(&["diagnose"])
        .exits(1)
        .says(&["`absent` could not run", "no-such-program"]);
    assert_eq!(advice(&of_journal(&sandbox)), ["broken_hook"]);

    sandbox.configure("");
    assert_holds(&of_journal(&sandbox), &json!({"recommendations": []}));
}

#[test]
fn weeks_of_passes_with_no_proof_are_pointed_out() {
    let sandbox = ready();
    turns(&sandbox, 1, |_| sandbox.write("a.json", "{}"));
    assert!(advice(&of_journal(&sandbox)).is_empty());
    let aged = sandbox.journal().into_iter().map(|mut record| {
        record["ts"] = "2020-01-01T00:00:00Z".into();
        record.to_string() + "\n"
    });
    sandbox.file(
        state_file(&sandbox, "journal.jsonl"),
        aged.collect::<String>(),
    );
    sandbox
        .hookd(&["diagnose"])
        .exits(0)
        .says(&["`syntax`", "no proof"]);

    sandbox.hookd(&["selftest"]).exits(0).says(&["repeat"]);
    assert!(advice(&of_journal(&sandbox)).is_empty());
}

#[test]
fn a_recorded_signal_joins_its_turn_and_keeps_no_credential() {
    let sandbox = ready();
    let token = format!("ghp_{}", "aB3dE5fG7hJ9".repeat(3));
    turns(&sandbox, 1, |_| {
        sandbox
            .hookd(&[
                "signal",
                "Failure",
                &format!("deploy failed with {token}"),
                "deploy",
            ])
            .exits(0)
            .code
    });
    assert_holds(
        &of_journal(&sandbox),
        &json!({"regime": {"current": "failing"}, "top_issues": [{"fingerprint": "deploy"}]}),
    );
    let stored = sandbox.read(state_file(&sandbox, "signals.jsonl"));
    assert!(stored.contains("\"hookd_format\":1"), "{stored}");
    assert!(!stored.contains(&token), "{stored}");
    sandbox
        .hookd(&["signal", "falure", "typo"])
        .exits(2)
        .says(&["failure"]);
    sandbox.hookd(&["signal", "waste", " "]).exits(2);
}

#[test]
fn repeat_speaks_once_at_the_third_identical_failure() {
    let sandbox = ready();
    let attempt = |number| {
        fail(
            &sandbox,
            &format!("{FAILURE} in /tmp/pytest-{number}/a.db\n1 failed in {number}.1s"),
        )
    };
    (1..=2).for_each(|number| attempt(number).passes("repeat"));
    assert!(
        attempt(3)
            .proceeds()
            .to_agent()
            .contains("change your approach")
    );
    (4..=6).for_each(|number| attempt(number).skips("repeat"));
    assert!(
        !sandbox
            .read(state_file(&sandbox, "journal.jsonl"))
            .contains("test_total")
    );
}

#[test]
fn repeat_keeps_quiet_while_the_failure_changes_or_goes_away() {
    let sandbox = ready();
    (1..=4).for_each(|number| {
        fail(&sandbox, &format!("FAILED tests/test_a.py::test_{number}")).passes("repeat")
    });
    for _ in 0..2 {
        (0..2).for_each(|_| fail(&sandbox, FAILURE).passes("repeat"));
        sandbox.shell("pytest -q", || ()).is_silent();
    }
}

#[test]
fn repeat_says_so_when_it_cannot_count() {
    let sandbox = ready();
    fail(&sandbox, FAILURE).passes("repeat");
    let session = std::fs::read_dir(state_file(&sandbox, "turns"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    sandbox
        .remove(text(&session.join("repeat-main.json")))
        .file(session.join("repeat-main.json/in-the-way"), "");
    fail(&sandbox, FAILURE).is_broken("repeat");
}

#[test]
fn a_long_signal_is_kept_whole_or_said_to_be_cut() {
    let sandbox = Sandbox::new();
    let note = "The import failed again. ".repeat(40) + "The cause is the locale.";
    assert_eq!(
        sandbox.hookd(&["signal", "failure", &note]).exits(0).stderr,
        ""
    );
    let files = walkdir::WalkDir::new(sandbox.base.join("state"))
        .into_iter()
        .flatten();
    let signals = files
        .filter(|file| file.file_name() == "signals.jsonl")
        .last()
        .unwrap();
    assert!(sandbox.read(signals.path()).contains(&note));
    sandbox
        .hookd(&["signal", "failure", &note.repeat(20)])
        .exits(0)
        .says(&["was cut"]);
}

#[test]
fn a_pipe_a_huge_file_and_a_time_that_is_none_are_named() {
    let sandbox = Sandbox::new();
    let diagnose = ["diagnose", "--improve-dir", "."];
    let scoreboard = r#"[{"response_id": "a", "signals_after": 1, "deployed_at": "Monday"}]"#;
    sandbox
        .file("scoreboard.json", scoreboard)
        .file("signals.jsonl", r#"{"loop": 1}"#);
    sandbox.hookd(&diagnose).says(&["`Monday`, is not a time"]);
    let signals = std::fs::File::create(sandbox.root.join("signals.jsonl")).unwrap();
    signals.set_len(1 << 30).unwrap();
    sandbox
        .hookd(&diagnose)
        .exits(3)
        .says(&["holds over 512 MiB"]);
    let mkfifo = crate::common::tools::system("mkfifo");
    sandbox
        .remove("signals.jsonl")
        .run(mkfifo, &["signals.jsonl"], "")
        .exits(0);
    sandbox
        .hookd(&diagnose)
        .exits(3)
        .says(&["not a regular file"]);
}
