//! The four model APIs, each as far as its client needs to carry out a step.

use serde_json::{Value, json};

use super::{Client, Step};

/// The conversation in a request, instructions first; `None` for a side request, such as a title.
pub(super) fn history(client: Client, request: &Value) -> Option<Vec<Value>> {
    let (instructions, messages) = match client {
        Client::Claude => ("system", "messages"),
        Client::Codex => ("instructions", "input"),
        Client::Gemini => ("systemInstruction", "contents"),
        _ => ("", "messages"),
    };
    let is_side_request = client != Client::Codex && offered_tools(request).is_empty();
    if is_side_request && !(client == Client::Claude && is_headless_prompt(request)) {
        return None;
    }
    let mut history = vec![request[instructions].clone()];
    history.extend_from_slice(request[messages].as_array()?);
    Some(history)
}

/// Claude Code may be started with no tools. Its side requests are those that ask for a fixed
/// format.
fn is_headless_prompt(request: &Value) -> bool {
    request["stream"] == true && request["output_config"]["format"].is_null()
}

fn offered_tools(request: &Value) -> &[Value] {
    request["tools"].as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn is_from_model(message: &Value) -> bool {
    matches!(message["role"].as_str(), Some("assistant" | "model"))
        || message["type"]
            .as_str()
            .is_some_and(|kind| kind.ends_with("_call"))
}

/// The readable text of messages in any of the formats.
pub(super) fn text_of<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    const KEYS: [&str; 7] = [
        "text",
        "content",
        "parts",
        "functionResponse",
        "response",
        "output",
        "error",
    ];
    let texts = values.into_iter().map(|value| match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => text_of(items.iter().collect::<Vec<_>>()),
        Value::Object(fields) => text_of(
            KEYS.iter()
                .filter_map(|key| fields.get(*key))
                .collect::<Vec<_>>(),
        ),
        _ => String::new(),
    });
    texts
        .filter(|text| !text.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

/// The server-sent events that make the model perform `step`.
pub(super) fn stream(client: Client, step: &Step, request: &Value, id: &str) -> String {
    let events = match client {
        Client::Claude => anthropic(step, request, id),
        Client::Codex => responses(step, request, id),
        Client::Gemini => gemini(step),
        _ => chat_completions(client, step, id),
    };
    let frames = events.iter().map(|event| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    });
    frames.collect::<Vec<_>>().concat()
}

/// The client's own name and arguments for a step.
fn tool_call(client: Client, step: &Step) -> (&str, Value) {
    use Client::{
        Claude, Codex, Copilot, CopilotByPatch, Gemini, Opencode1, Opencode2, Opencode2ByPatch,
        Qwen,
    };
    match (client, step) {
        (_, Step::Call { tool, input }) => (tool, input.clone()),
        (_, Step::Say(_) | Step::Refuse(_)) => unreachable!("this step calls no tool"),

        (Codex | CopilotByPatch, Step::Write { path, content }) => {
            patch(&format!("*** Add File: {path}\n{}", marked('+', content)))
        }
        (Codex | CopilotByPatch, Step::Edit { path, old, new }) => patch(&format!(
            "*** Update File: {path}\n@@\n{}{}",
            marked('-', old),
            marked('+', new)
        )),
        (Codex, Step::Read(path)) => ("exec_command", json!({"cmd": format!("cat '{path}'")})),
        (Codex, Step::Shell(command)) => ("exec_command", json!({"cmd": command})),

        (Claude, Step::Write { path, content }) => {
            ("Write", json!({"file_path": path, "content": content}))
        }
        (Claude, Step::Edit { path, old, new }) => (
            "Edit",
            json!({"file_path": path, "old_string": old, "new_string": new}),
        ),
        (Claude, Step::Read(path)) => ("Read", json!({"file_path": path})),
        (Claude, Step::Shell(command)) => ("Bash", json!({"command": command})),

        (Opencode1 | Opencode2 | Opencode2ByPatch, _) => opencode_call(client, step),

        (Qwen, Step::Edit { path, old, new }) => (
            "edit",
            json!({"file_path": path, "old_string": old, "new_string": new}),
        ),
        (Qwen, Step::Shell(command)) => (
            "run_shell_command",
            json!({"command": command, "is_background": false}),
        ),
        (Gemini | Qwen, Step::Write { path, content }) => {
            ("write_file", json!({"file_path": path, "content": content}))
        }
        (Gemini, Step::Edit { path, old, new }) => (
            "replace",
            json!({"file_path": path, "instruction": "Edit.", "old_string": old, "new_string": new}),
        ),
        (Gemini | Qwen, Step::Read(path)) => ("read_file", json!({"file_path": path})),
        (Gemini, Step::Shell(command)) => ("run_shell_command", json!({"command": command})),

        (Copilot, Step::Write { path, content }) => {
            ("create", json!({"path": path, "file_text": content}))
        }
        (Copilot, Step::Edit { path, old, new }) => (
            "edit",
            json!({"path": path, "old_str": old, "new_str": new}),
        ),
        (Copilot | CopilotByPatch, Step::Read(path)) => ("view", json!({"path": path})),
        (Copilot | CopilotByPatch, Step::Shell(command)) => (
            "bash",
            json!({"command": command, "description": "Run the command"}),
        ),
    }
}

fn opencode_call(client: Client, step: &Step) -> (&'static str, Value) {
    let (shell, path_key) = if client == Client::Opencode1 {
        ("bash", "filePath")
    } else {
        ("shell", "path")
    };
    match step {
        Step::Write { .. } | Step::Edit { .. } if client == Client::Opencode2ByPatch => (
            "patch",
            json!({"patchText": tool_call(Client::Codex, step).1}),
        ),
        Step::Write { path, content } => ("write", json!({path_key: path, "content": content})),
        Step::Edit { path, old, new } => (
            "edit",
            json!({path_key: path, "oldString": old, "newString": new}),
        ),
        Step::Read(path) => ("read", json!({path_key: path})),
        Step::Shell(command) => (shell, json!({"command": command})),
        Step::Call { .. } | Step::Say(_) | Step::Refuse(_) => {
            unreachable!("these are alike for all")
        }
    }
}

fn patch(body: &str) -> (&'static str, Value) {
    (
        "apply_patch",
        json!(format!("*** Begin Patch\n{body}*** End Patch\n")),
    )
}

fn marked(mark: char, text: &str) -> String {
    text.lines()
        .map(|line| format!("{mark}{line}\n"))
        .collect::<Vec<_>>()
        .concat()
}

fn anthropic(step: &Step, request: &Value, id: &str) -> Vec<Value> {
    let (block, delta, stop_reason) = if let Step::Say(text) = step {
        (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        )
    } else {
        let (name, input) = tool_call(Client::Claude, step);
        (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        )
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    vec![
        json!({"type": "message_start", "message": {
            "id": format!("msg_{id}"), "type": "message", "role": "assistant",
            "model": request["model"], "content": [], "stop_reason": null, "usage": usage,
        }}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "usage": usage, "delta": {"stop_reason": stop_reason}}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(step: &Step, request: &Value, id: &str) -> Vec<Value> {
    let item = if let Step::Say(text) = step {
        json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
    } else {
        let (mut name, mut input) = tool_call(Client::Codex, step);
        // Recent models reach every tool through a line of JavaScript.
        if !offered_tools(request)
            .iter()
            .any(|tool| tool["name"] == "exec_command")
        {
            (name, input) = ("exec", json!(format!("text(await tools.{name}({input}));")));
        }
        if input.is_string() {
            json!({"type": "custom_tool_call", "name": name, "call_id": id, "input": input})
        } else {
            json!({"type": "function_call", "name": name, "call_id": id, "arguments": input.to_string()})
        }
    };
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id}}),
    ]
}

fn gemini(step: &Step) -> Vec<Value> {
    let part = if let Step::Say(text) = step {
        json!({"text": text})
    } else {
        let (name, input) = tool_call(Client::Gemini, step);
        json!({"functionCall": {"name": name, "args": input}})
    };
    let content = json!({"role": "model", "parts": [part]});
    vec![json!({"candidates": [{"content": content, "finishReason": "STOP"}]})]
}

fn chat_completions(client: Client, step: &Step, id: &str) -> Vec<Value> {
    let (delta, finish) = if let Step::Say(text) = step {
        (json!({"role": "assistant", "content": text}), "stop")
    } else {
        let (name, input) = tool_call(client, step);
        let call = if input.is_string() {
            json!({"index": 0, "id": id, "type": "custom", "custom": {"name": name, "input": input}})
        } else {
            let function = json!({"name": name, "arguments": input.to_string()});
            json!({"index": 0, "id": id, "type": "function", "function": function})
        };
        (
            json!({"role": "assistant", "tool_calls": [call]}),
            "tool_calls",
        )
    };
    let chunk = |delta: Value, finish: Option<&str>| {
        json!({"id": id, "object": "chat.completion.chunk", "created": 0, "model": "scripted",
               "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})
    };
    vec![chunk(delta, None), chunk(json!({}), Some(finish))]
}
