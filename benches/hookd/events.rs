//! Sending events with no more around them than a host has.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::common::Sandbox;
use crate::measure::hookd;

/// Sends an event that must pass in silence.
pub(crate) fn send(sandbox: &Sandbox, payload: &str) {
    send_to(&hookd(), sandbox, payload);
}

pub(crate) fn send_to(program: &Path, sandbox: &Sandbox, payload: &str) {
    let mut command = sandbox.command(program);
    command.args(["run", "--via", "local"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let input = child.stdin.take();
    input.unwrap().write_all(payload.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(output.stdout.is_empty(), "{output:?}");
}

pub(crate) fn tool(sandbox: &Sandbox, event: &str, name: &str, input: Value) -> String {
    let mut fields = json!({"tool_name": name, "tool_use_id": "toolu_1"});
    fields["tool_input"] = input;
    sandbox.payload(event, &fields)
}

pub(crate) fn shell(sandbox: &Sandbox, event: &str, command: &str) -> String {
    tool(sandbox, event, "Bash", json!({"command": command}))
}

pub(crate) fn prompt(sandbox: &Sandbox) -> String {
    sandbox.payload("UserPromptSubmit", &json!({"prompt": "Do the task."}))
}

pub(crate) fn stop(sandbox: &Sandbox) -> String {
    sandbox.payload("Stop", &json!({}))
}

/// The events before and after a write, and the write itself.
pub(crate) fn write(sandbox: &Sandbox, name: &str, content: &str) {
    let input = json!({"file_path": sandbox.root.join(name), "content": content});
    send(
        sandbox,
        &tool(sandbox, "PreToolUse", "Write", input.clone()),
    );
    sandbox.file(name, content);
    send(sandbox, &tool(sandbox, "PostToolUse", "Write", input));
}

/// The events before and after a command, whose effect comes between them.
pub(crate) fn run<T>(sandbox: &Sandbox, command: &str, effect: impl FnOnce() -> T) {
    send(sandbox, &shell(sandbox, "PreToolUse", command));
    effect();
    send(sandbox, &shell(sandbox, "PostToolUse", command));
}

/// A committed repository, with a hundred files to a folder, in which a turn has begun.
pub(crate) fn repository(files: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for number in 0..files {
        let name = format!("d{}/{number}.json", number / 100);
        sandbox.file(name, format!("[{}]", number % 100));
    }
    // git reads a file again on every scan while it is as young as the index.
    std::thread::sleep(std::time::Duration::from_secs(1));
    sandbox.ready();
    sandbox
}
