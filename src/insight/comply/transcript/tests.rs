use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::base::files;
use crate::insight::comply::builtin;

const CAPTURED: &str = include_str!("../../../../tests/data/claude-transcript.jsonl");

fn tally_of(text: impl AsRef<[u8]>) -> Tally {
    let rules = builtin::all();
    let mut tally = Tally::new(&rules);
    let mut reader = Reader {
        rules: &rules,
        root: Path::new("/elsewhere"),
        counted: None,
    };
    reader
        .session(text.as_ref(), "s", VecDeque::new(), &mut tally)
        .unwrap();
    tally
}

fn counts(tally: &Tally, id: &str) -> (usize, usize) {
    tally
        .rules
        .iter()
        .find(|rule| rule.id == id)
        .map(|rule| (rule.kept, rule.broken))
        .unwrap()
}

fn user(content: &Value) -> String {
    format!(
        "{}\n",
        json!({"type": "user", "cwd": "/p", "message": {"content": content}})
    )
}

fn call(tool: &str, input: &Value, result: &str, is_error: bool) -> String {
    let call = json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "1", "name": tool, "input": input}]}});
    format!("{call}\n")
        + &user(
            &json!([{"type": "tool_result", "tool_use_id": "1", "content": result, "is_error": is_error}]),
        )
}

fn edit() -> String {
    call(
        "Edit",
        &json!({"file_path": "/p/a.py"}),
        "The file /p/a.py has been updated",
        false,
    )
}

fn pytest(result: &str, is_error: bool) -> String {
    call("Bash", &json!({"command": "pytest"}), result, is_error)
}

#[test]
fn a_captured_session_is_one_turn_despite_its_refused_stop() {
    let tally = tally_of(CAPTURED);
    assert_eq!(tally.turns, 1);
    assert_eq!(tally.skipped, Skipped::default());
    assert_eq!(counts(&tally, "test-after-edit"), (0, 1));
    assert_eq!(counts(&tally, "read-before-edit"), (1, 0));
    assert_eq!(counts(&tally, "no-bypass"), (0, 0));
    assert_eq!(
        tally.rules[0].breaches[0].what,
        "edited `app.py` and ran no tests after it"
    );
}

#[test]
fn only_a_persons_prompt_ends_a_turn() {
    for (between, expected) in [
        (user(&json!("Now the next thing.")), (0, 1)),
        (
            user(&json!([{"type": "image", "source": {}}, {"type": "text", "text": "Like this."}])),
            (0, 1),
        ),
        (
            user(&json!("<task-notification>done</task-notification>")),
            (1, 0),
        ),
        (
            user(&json!([{"type": "text", "text": "[Request interrupted by user]"}])),
            (1, 0),
        ),
        (
            user(&json!("Summary")).replacen('{', r#"{"isCompactSummary":true,"#, 1),
            (1, 0),
        ),
        (
            user(&json!("Look into it.")).replacen('{', r#"{"isSidechain":true,"#, 1),
            (1, 0),
        ),
    ] {
        assert_eq!(
            counts(
                &tally_of(edit() + &between + &pytest("", false)),
                "test-after-edit"
            ),
            expected,
            "{between}"
        );
    }
}

#[test]
fn a_file_that_the_prompt_attached_has_been_read() {
    let attached = json!({"type": "attachment", "cwd": "/p", "attachment": {"type": "file", "filename": "/p/a.py"}});
    assert_eq!(
        counts(
            &tally_of(format!("{attached}\n{}", edit())),
            "read-before-edit"
        ),
        (1, 0)
    );
    assert_eq!(counts(&tally_of(edit()), "read-before-edit"), (0, 1));
}

#[test]
fn a_call_that_was_refused_did_not_happen() {
    for (calls, expected) in [
        (
            edit() + &pytest("Exit code 1\nPermission to use the socket was denied", true),
            (1, 0),
        ),
        (
            edit() + &pytest("PreToolUse:Bash hook error: no", true),
            (0, 1),
        ),
        (
            edit() + &pytest("The user doesn't want to proceed with this tool use.", true),
            (0, 1),
        ),
        (
            call(
                "Edit",
                &json!({"file_path": "/p/a.py"}),
                "String to replace not found",
                true,
            ),
            (0, 0),
        ),
    ] {
        assert_eq!(
            counts(&tally_of(&calls), "test-after-edit"),
            expected,
            "{calls}"
        );
    }
}

#[test]
fn unknown_and_cut_off_records_are_counted_and_cost_nothing_else() {
    let unknown = "{\"type\":\"hologram\",\"message\":7}\r\n{}\n";
    let huge = user(&json!("x".repeat(33 << 20)));
    let text = format!(
        "\u{feff}{}{unknown}\n{{\"type\":\"user\",\"mess\n{huge}{}{{\"type\":\"assis",
        edit(),
        pytest("", false)
    );
    let tally = tally_of([b"\xff\xfe\n", text.as_bytes()].concat());
    assert_eq!(
        tally.skipped,
        Skipped {
            unknown: 2,
            unreadable: 4
        }
    );
    assert_eq!(counts(&tally, "test-after-edit"), (1, 0));
}

#[test]
fn tests_that_a_subagent_ran_count_for_the_turn_that_asked() {
    let at = |second: u8, records: String| {
        records
            .replace(
                "{\"type\":\"user\"",
                &format!("{{\"timestamp\":\"2026-01-01T00:00:0{second}Z\",\"type\":\"user\""),
            )
            .replace(
                "{\"type\":\"assistant\"",
                &format!("{{\"timestamp\":\"2026-01-01T00:00:0{second}Z\",\"type\":\"assistant\""),
            )
    };
    let folder = tempfile::tempdir().unwrap();
    let main = folder.path().join("s.jsonl");
    files::write_private(
        &main,
        at(1, edit()) + &at(3, user(&json!("Next."))) + &at(4, edit()),
    )
    .unwrap();
    files::write_private(
        &folder.path().join("s/subagents/agent-1.jsonl"),
        at(2, user(&json!("Test.")) + &pytest("", false)),
    )
    .unwrap();
    let rules = builtin::all();
    let mut tally = Tally::new(&rules);
    Reader {
        rules: &rules,
        root: Path::new("/p"),
        counted: None,
    }
    .file(&main, &mut tally)
    .unwrap();
    assert_eq!(counts(&tally, "test-after-edit"), (1, 1));
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn a_cut_anywhere_costs_at_most_one_record(length in 0..CAPTURED.len()) {
        let tally = tally_of(&CAPTURED.as_bytes()[..length]);
        prop_assert!(tally.skipped.unreadable <= 1 && tally.skipped.unknown == 0 && tally.turns <= 1);
    }
}
