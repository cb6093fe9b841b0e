//! How fast, and in how little memory, `hookd comply` reads a long history.

use std::fs::File;
use std::io::{BufWriter, Write};

use serde_json::json;

use crate::common::{Sandbox, text};
use crate::measure::{self, Bar, Case, Figure};

pub(crate) const CASES: &[Case] = &[("comply reads 500 MB of transcripts", transcripts)];

const SIZE: usize = 500_000_000;
/// Small records cost the most for their size, and these are as a real client wrote them.
const CAPTURED: &str = include_str!("../../tests/data/claude-transcript.jsonl");

/// The captured turn, then a test run with its output, a record of an unknown type and one that is
/// cut off.
fn turn() -> String {
    let input = json!({"command": "cd app && python3 -m pytest -q 2>&1 | tail -n 60"});
    let call = json!({"type": "tool_use", "id": "t", "name": "Bash", "input": input});
    let output = "tests/test_app.py::test_case[\"한글\"] PASSED\n".repeat(60);
    let result = json!({"type": "tool_result", "tool_use_id": "t", "content": output});
    let call = json!({"type": "assistant", "message": {"content": [call]}});
    let result = json!({"type": "user", "message": {"content": [result]}, "toolUseResult": {"stdout": output}});
    format!(
        "{CAPTURED}{call}\n{result}\n{{\"type\":\"from-the-future\"}}\n{{\"type\":\"user\",\"mess\n"
    )
}

fn transcripts() -> Vec<Figure> {
    let sandbox = Sandbox::new();
    // The turn breaks these two, and the command has to exit 0 to be measured.
    sandbox.configure("[comply]\ndisable = [\"plan-before-code\", \"test-first\"]\n");
    let path = sandbox.base.join("history.jsonl");
    let turn = turn();
    let turns = SIZE.div_ceil(turn.len());
    let mut file = BufWriter::new(File::create(&path).unwrap());
    (0..turns).for_each(|_| file.write_all(turn.as_bytes()).unwrap());
    file.flush().unwrap();

    let args = ["comply", "--json", "--transcript", text(&path)];
    let report = sandbox.run(measure::hookd(), &args, "").exits(0).json();
    assert_eq!(report["rules"][0]["kept"], turns);
    assert_eq!(
        report["skipped"],
        json!({"unknown": turns, "unreadable": turns})
    );

    let mut megabytes = 0.0;
    let seconds = measure::seconds(|| {
        megabytes = measure::peak_megabytes(sandbox.command(measure::hookd()).args(args), b"")
    });
    vec![
        Figure::new(
            "speed",
            (turns * turn.len()) as f64 / 1e6 / seconds,
            " MB/s",
            Bar::AtLeast(100.0),
        ),
        Figure::new("peak memory", megabytes, " MB", Bar::AtMost(100.0)),
    ]
}
