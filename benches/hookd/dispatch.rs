//! What hookd itself costs: beside a program that does nothing, and in a very large repository.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::{Sandbox, tools};
use crate::measure::{Bar, Case, Figure, hookd, medians, peak_megabytes};

pub(crate) const CASES: &[Case] = &[("dispatch", beside_nothing), ("scale", at_scale)];

fn beside_nothing() -> Vec<Figure> {
    let sandbox = Sandbox::new();
    sandbox.with_eslint().with_ruff().ready();
    let nothing = build_nothing(&sandbox);
    let mut figures = Vec::new();
    for (what, payload) in [
        (
            "before a command",
            before_shell(&sandbox, "git status --short && npm test | tail -20"),
        ),
        (
            "before a read",
            tool(
                &sandbox,
                "PreToolUse",
                "Read",
                json!({"file_path": sandbox.root.join("src/index.js")}),
            ),
        ),
    ] {
        let (ours, floor) = medians(
            1000,
            |_| send(&sandbox, &hookd(), &payload),
            |_| send(&sandbox, &nothing, &payload),
        );
        let what = format!(
            "{what} ({:.2} ms), to a static program that does nothing",
            ours * 1e3
        );
        figures.push(Figure::new(what, ours / floor, "x", Bar::AtMost(2.0)));
    }
    let edit = written(sandbox.file("a.json", "{}"), "a.json");
    let peak = peak_megabytes(sandbox.command(hookd()).arg("run"), edit.as_bytes());
    figures.push(Figure::new(
        "peak memory after an edit",
        peak,
        " MB",
        Bar::AtMost(20.0),
    ));
    figures
}

fn at_scale() -> Vec<Figure> {
    let small = repository(50, 0);
    let large = repository(50_000, 100_000);
    let edit = |sandbox: &Sandbox, round: usize| {
        let input =
            json!({"file_path": sandbox.root.join("d0/0.json"), "content": format!("[{round}]")});
        send(
            sandbox,
            &hookd(),
            &tool(sandbox, "PreToolUse", "Write", input),
        );
        send(
            sandbox,
            &hookd(),
            &written(sandbox.file("d0/0.json", format!("[{round}]")), "d0/0.json"),
        );
    };
    let look = |sandbox: &Sandbox, _| {
        for event in ["PreToolUse", "PostToolUse"] {
            send(
                sandbox,
                &hookd(),
                &tool(
                    sandbox,
                    event,
                    "Bash",
                    json!({"command": "git log -5 | grep fix"}),
                ),
            );
        }
    };
    let mut figures = Vec::new();
    for (what, action) in [
        ("an edit", &edit as &dyn Fn(&Sandbox, usize)),
        ("a read-only command", &look),
    ] {
        let (in_large, in_small) = medians(
            200,
            |round| action(&large, round),
            |round| action(&small, round),
        );
        figures.push(Figure::new(
            format!("{what}, in 50,000 files to in 50"),
            in_large / in_small,
            "x",
            Bar::AtMost(1.5),
        ));
    }
    for (size, sandbox, rounds) in [("50", &small, 200), ("50,000", &large, 20)] {
        let status = |_| {
            assert!(
                sandbox
                    .command(sandbox.bin.join("git"))
                    .arg("status")
                    .output()
                    .unwrap()
                    .status
                    .success()
            )
        };
        sandbox.commit().stop();
        for (what, event) in [
            ("a prompt", "UserPromptSubmit"),
            ("a stop that changed nothing", "Stop"),
        ] {
            let payload = sandbox.payload(event, &json!({"prompt": "Do the task."}));
            let (ours, git) = medians(rounds, |_| send(sandbox, &hookd(), &payload), status);
            figures.push(Figure::new(
                format!("{what} in {size} files, to one `git status`"),
                ours / git,
                "x",
                Bar::AtMost(2.0),
            ));
        }
    }
    figures
}

/// A committed repository whose journal already has this many entries.
fn repository(files: usize, entries: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 0..files {
        sandbox.file(
            format!("d{}/{number}.json", number / 100),
            format!("[{}]", number % 100),
        );
    }
    // git reads a file again on every scan while it is as young as the index.
    std::thread::sleep(std::time::Duration::from_secs(1));
    sandbox.ready();
    let project = std::fs::read_dir(sandbox.base.join("state/projects"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let journal = project.path().join("journal.jsonl");
    let first = std::fs::read_to_string(&journal).unwrap();
    std::fs::write(journal, first.repeat(entries + 1)).unwrap();
    sandbox
}

fn build_nothing(sandbox: &Sandbox) -> PathBuf {
    let source = sandbox.base.join("nothing.rs");
    let program = sandbox.base.join("nothing");
    std::fs::write(
        &source,
        "fn main() { std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).unwrap(); }",
    )
    .unwrap();
    let mut rustc = std::process::Command::new(tools::system("rustc"));
    rustc
        .args([
            "-O",
            "-Ctarget-feature=+crt-static",
            "-Cstrip=symbols",
            "-o",
        ])
        .args([&program, &source]);
    assert!(rustc.status().unwrap().success());
    program
}

/// Sends an event that must pass in silence.
fn send(sandbox: &Sandbox, program: &Path, payload: &str) {
    let mut command = sandbox.command(program);
    let mut child = command
        .args(["run", "--via", "local"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(payload.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(output.stdout.is_empty(), "{output:?}");
}

fn tool(sandbox: &Sandbox, event: &str, name: &str, input: Value) -> String {
    let mut fields = json!({"tool_name": name, "tool_use_id": "toolu_1"});
    fields["tool_input"] = input;
    sandbox.payload(event, &fields)
}

fn before_shell(sandbox: &Sandbox, command: &str) -> String {
    tool(sandbox, "PreToolUse", "Bash", json!({"command": command}))
}

fn written(sandbox: &Sandbox, name: &str) -> String {
    tool(
        sandbox,
        "PostToolUse",
        "Write",
        json!({"file_path": sandbox.root.join(name), "content": sandbox.read(name)}),
    )
}
