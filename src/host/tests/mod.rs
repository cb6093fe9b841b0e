//! Every host's payloads and replies. The payloads were captured from real clients, except those
//! named `*.docs.json`.

mod rows;

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use serde_json::{Value, json};

use super::scope::{Scope, Via};
use super::{guess_origin, reply};
use crate::event::{Action, Body, Change, Dialect, Edit, Event, Finish, Host, Moment, Origin};
use crate::outcome::{Decision, Stance};

fn folder(host: Host) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/data/payloads")
        .join(host.id())
}

fn sample(host: Host, name: &str) -> Value {
    serde_json::from_slice(&fs_err::read(folder(host).join(format!("{name}.json"))).unwrap())
        .unwrap()
}

fn read(input: &[u8]) -> Result<Event, super::read::Unreadable> {
    super::read(input, None)
}

fn event(payload: &Value) -> Event {
    read(payload.to_string().as_bytes()).unwrap()
}

fn action(payload: &Value) -> Action {
    event(payload).call().unwrap().action.clone()
}

fn edits(payload: &Value) -> Vec<Edit> {
    let Action::Edit(edits) = action(payload) else {
        panic!("no edit in {payload}")
    };
    edits
}

fn finish(payload: &Value) -> (Option<bool>, Option<i32>, String) {
    let Body::AfterTool(
        _,
        Finish {
            succeeded,
            code,
            output,
        },
    ) = event(payload).body
    else {
        panic!("{payload}")
    };
    (succeeded, code, output.trim().to_owned())
}

fn in_project(name: &str) -> PathBuf {
    Path::new("/home/dev/project").join(name)
}

fn with(mut payload: Value, fields: &Value) -> Value {
    payload
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    payload
}

#[test]
fn every_payload_is_read_as_its_own_hosts_and_at_its_own_moment() {
    for host in Host::with_hooks() {
        for entry in fs_err::read_dir(folder(host)).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_name().unwrap().to_str().unwrap();
            let event = read(&fs_err::read(&path).unwrap())
                .unwrap_or_else(|error| panic!("{name}: {error:?}"));
            let expected = match name.split(['-', '.']).collect::<Vec<_>>()[..] {
                ["stop", "aborted", ..] | ["empty", "prompt", ..] => Moment::Other,
                // Codex does not say that a command failed.
                ["post", _, "failed", ..] if host != Host::Codex => Moment::AfterFailedTool,
                ["post", ..] => Moment::AfterTool,
                ["pre" | "before", ..] => Moment::BeforeTool,
                ["stop", ..] => Moment::Stop,
                ["prompt", ..] => Moment::Prompt,
                ["session", "start", ..] => Moment::SessionStart,
                [first, ..] => Moment::USED
                    .into_iter()
                    .find(|it| it.name() == first)
                    .unwrap_or(Moment::Other),
                [] => unreachable!(),
            };
            assert_eq!(event.origin.host, host, "{}", path.display());
            assert_eq!(event.origin.moment, expected, "{}", path.display());
            assert!(!event.session.is_empty(), "{event:?}");
            assert!(event.cwd.starts_with(in_project("")), "{event:?}");
        }
    }
}

/// Every payload of a host, by its file's name.
fn samples(host: Host) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    for entry in fs_err::read_dir(folder(host)).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        found.push((name.clone(), sample(host, &name)));
    }
    found
}

#[test]
fn no_field_of_another_host_changes_what_a_payload_says() {
    // These say something when they are there, on any host that sends them.
    const MEANINGFUL: [&str; 9] = [
        "agent_id",
        "background_tasks",
        "cwd",
        "hook_event_name",
        "last_assistant_message",
        "prompt_response",
        "session_id",
        "tool_name",
        "tool_use_id",
    ];
    let mut fields = std::collections::BTreeSet::from(["new_field".to_owned()]);
    for (_, payload) in Host::with_hooks().flat_map(samples) {
        fields.extend(payload.as_object().unwrap().keys().cloned());
    }
    fields.retain(|field| !MEANINGFUL.contains(&field.as_str()));
    for host in Host::with_hooks() {
        let via = Via {
            host,
            scope: Scope::Local,
        }
        .text();
        for (name, payload) in samples(host) {
            let expected = event(&payload);
            // hookd registers for none of these, and Copilot's camel case names no event at all.
            if expected.body == Body::Other || payload.get("hook_event_name").is_none() {
                continue;
            }
            for field in fields.iter().filter(|field| payload.get(field).is_none()) {
                for value in [json!("x"), json!([]), Value::Null] {
                    let grown = with(payload.clone(), &json!({field: value})).to_string();
                    let found = super::read(grown.as_bytes(), Some(&via)).unwrap();
                    assert_eq!(found.body, expected.body, "{host:?} {name} {field}");
                    assert_eq!(found.session, expected.session, "{host:?} {name} {field}");
                    // Copilot's prompt with a transcript is VS Code's, field for field.
                    let is_twin = host == Host::Copilot
                        && field == "transcript_path"
                        && found.call().is_none();
                    assert!(
                        found.origin == expected.origin || is_twin,
                        "{host:?} {name} {field}"
                    );
                }
            }
        }
    }
}

#[test]
fn one_edit_reads_the_same_from_every_host() {
    for (host, name) in [
        (Host::Codex, "pre-edit"),
        (Host::Gemini, "pre-edit"),
        (Host::Copilot, "pre-edit.pascal"),
        (Host::Copilot, "pre-edit.camel"),
        (Host::Vscode, "pre-edit.docs"),
        (Host::Vscode, "pre-patch.docs"),
        (Host::Vscode, "pre-multi-edit.docs"),
    ] {
        let edit = edits(&sample(host, name)).remove(0);
        assert_eq!(edit.path, in_project("a.py"), "{name}");
        assert_eq!(
            edit.change.apply("x = 1\n"),
            Some("x = 2\n".into()),
            "{name}"
        );
    }
}

#[test]
fn a_patch_of_many_files_is_an_edit_to_each() {
    for (host, name) in [
        (Host::Codex, "post-patch-multi"),
        (Host::Copilot, "pre-patch-multi.pascal"),
    ] {
        let paths: Vec<_> = edits(&sample(host, name))
            .into_iter()
            .map(|edit| edit.path)
            .collect();
        assert_eq!(
            paths,
            ["new dir/b.py", "a.py", "sub/c.py", "old.py"].map(in_project)
        );
    }
    assert_eq!(
        edits(&sample(Host::Codex, "post-patch-from-shell"))[0].path,
        in_project("sub/h.py")
    );
    assert_eq!(
        edits(&sample(Host::Vscode, "post-multi-edit.docs"))[1].path,
        in_project("b.py")
    );
}

#[test]
fn what_a_file_held_before_is_kept_where_the_host_says() {
    let previous = |host, name| edits(&sample(host, name)).remove(0).previous;
    assert_eq!(
        previous(Host::Claude, "PostToolUse-Edit").as_deref(),
        Some("def f():\n    return 1\n")
    );
    assert_eq!(
        previous(Host::Gemini, "post-edit").as_deref(),
        Some("x = 1\n")
    );
    assert_eq!(previous(Host::Claude, "PostToolUse-Write"), None);
    assert_eq!(previous(Host::Gemini, "post-write"), None);
    assert_eq!(
        edits(&sample(Host::Claude, "PreToolUse-NotebookEdit"))[0].change,
        Change::Opaque("x = 2".into())
    );
}

#[test]
fn a_commands_result_is_told_only_as_far_as_the_host_knows_it() {
    for (host, name, succeeded, code, output) in [
        (
            Host::Claude,
            "PostToolUse-Bash",
            Some(true),
            Some(0),
            "hello",
        ),
        (
            Host::Claude,
            "PostToolUseFailure-Bash",
            Some(false),
            Some(3),
            "boom",
        ),
        (Host::Codex, "post-shell-failed", None, None, "oops"),
        (Host::Qwen, "post-shell", Some(true), Some(0), "hi"),
        (
            Host::Qwen,
            "post-shell-failed",
            Some(false),
            Some(3),
            "oops",
        ),
        (
            Host::Qwen,
            "post-shell-failed.old",
            Some(false),
            Some(3),
            "oops",
        ),
        (
            Host::Opencode,
            "post-shell-failed.v1",
            Some(false),
            Some(3),
            "oops",
        ),
        (Host::Gemini, "post-shell", Some(true), Some(0), "x = 2"),
        (
            Host::Gemini,
            "post-shell-failed",
            Some(false),
            Some(3),
            "oops",
        ),
        (
            Host::Copilot,
            "post-shell.camel",
            Some(true),
            Some(0),
            "x = 2",
        ),
        (
            Host::Copilot,
            "post-shell-failed.pascal",
            Some(false),
            Some(3),
            "oops",
        ),
        (
            Host::Cursor,
            "post-shell.docs",
            Some(true),
            Some(0),
            "x = 2",
        ),
    ] {
        assert_eq!(
            finish(&sample(host, name)),
            (succeeded, code, output.to_owned()),
            "{host:?} {name}"
        );
    }
    let launched = json!({"tool_response": {"stdout": "", "backgroundTaskId": "b1"}});
    assert_eq!(
        finish(&with(sample(Host::Claude, "PostToolUse-Bash"), &launched)).0,
        None
    );
}

#[test]
fn a_command_is_judged_in_its_own_folder_and_dialect() {
    let elsewhere = json!({"tool_input": {"command": "ls", "dir_path": "sub"}});
    assert_eq!(
        event(&with(sample(Host::Gemini, "pre-shell"), &elsewhere)).cwd,
        in_project("sub")
    );
    assert_eq!(
        event(&with(
            sample(Host::Cursor, "pre-write.docs"),
            &json!({"cwd": ""})
        ))
        .cwd,
        in_project("")
    );
    let powershell = with(
        sample(Host::Claude, "PreToolUse-Bash"),
        &json!({"tool_name": "PowerShell"}),
    );
    assert_eq!(
        action(&powershell),
        Action::Shell {
            command: "echo hello".into(),
            dialect: Dialect::PowerShell
        }
    );
}

#[test]
fn a_search_of_several_paths_shows_the_one_with_credentials() {
    let input = json!({"pattern": "KEY", "paths": ["a.py", ".env"], "output_mode": "content"});
    let payload = with(
        sample(Host::Copilot, "pre-shell.pascal"),
        &json!({"tool_name": "Grep", "tool_input": input}),
    );
    let Action::Read(read) = action(&payload) else {
        panic!()
    };
    assert_eq!(read.path, in_project(".env"));
    assert!(read.search.unwrap().shows_lines);
}

#[test]
fn news_of_background_work_is_no_prompt() {
    for (host, name, text) in [
        (
            Host::Claude,
            "UserPromptSubmit",
            "<task-notification>\n<task-id>a</task-id>",
        ),
        (
            Host::Copilot,
            "prompt.pascal",
            "<system_notification>\nAgent \"n\" has finished",
        ),
    ] {
        let notice = event(&with(sample(host, name), &json!({"prompt": text})));
        assert_eq!(notice.body, Body::Notice(text.into()));
        assert_eq!(notice.origin.moment, Moment::Prompt);
        let quoted = format!("What is {text}?");
        let prompt = event(&with(sample(host, name), &json!({"prompt": quoted})));
        assert_eq!(prompt.body, Body::Prompt(quoted));
    }
}

#[test]
fn a_stop_carries_the_last_message_and_whether_work_goes_on() {
    let stopping = |payload: &Value| match event(payload).body {
        Body::Stop(stopping) => stopping,
        other => panic!("{other:?}"),
    };
    for (host, name, expected) in [
        (Host::Claude, "Stop", Some("All done.")),
        (Host::Codex, "stop", Some("done")),
        (Host::Gemini, "stop", Some("done")),
        (Host::Copilot, "stop.pascal", None),
    ] {
        let stop = stopping(&sample(host, name));
        assert_eq!(stop.last_message.as_deref(), expected);
        assert_ne!(stop.background_work, Some(true));
    }
    let busy = json!({"background_tasks": [{"id": "b1", "type": "shell"}]});
    assert_eq!(
        stopping(&with(sample(Host::Claude, "Stop"), &busy)).background_work,
        Some(true)
    );
}

#[test]
fn a_command_that_goes_on_is_in_the_background() {
    let moved = "Command moved to background (PID: 7). Output hidden.";
    let started = "<command started in background with shellId: 0>";
    for (host, name, fields) in [
        (
            Host::Claude,
            "PreToolUse-Bash",
            json!({"tool_input": {"command": "a", "run_in_background": true}}),
        ),
        (
            Host::Claude,
            "PostToolUse-Bash",
            json!({"tool_response": {"backgroundTaskId": "b1"}}),
        ),
        (
            Host::Gemini,
            "post-shell",
            json!({"tool_response": {"llmContent": moved}}),
        ),
        (
            Host::Copilot,
            "pre-shell.pascal",
            json!({"tool_input": {"command": "a", "mode": "async"}}),
        ),
        (
            Host::Copilot,
            "post-shell.pascal",
            json!({"tool_result": {"text_result_for_llm": started}}),
        ),
    ] {
        let plain = sample(host, name);
        assert!(!event(&plain).call().unwrap().background, "{name}");
        assert!(
            event(&with(plain, &fields)).call().unwrap().background,
            "{name}"
        );
    }
}

#[test]
fn a_call_to_an_mcp_tool_is_heard_with_its_input() {
    for (host, name, tool) in [
        (Host::Claude, "PreToolUse-Bash", "mcp__db__query"),
        (Host::Codex, "pre-shell", "mcp__db__query"),
        (Host::Gemini, "post-shell", "mcp_db_query"),
        (Host::Copilot, "pre-shell.pascal", "db-query"),
        (Host::Cursor, "pre-shell.docs", "MCP:query"),
        (Host::Vscode, "pre-shell.docs", "mcp_db_query"),
    ] {
        let call = json!({"tool_name": tool, "tool_input": {"sql": "x"}});
        let expected = Action::Tool {
            name: tool.into(),
            input: r#"{"sql":"x"}"#.into(),
        };
        assert_eq!(action(&with(sample(host, name), &call)), expected);
    }
}

#[test]
fn a_copilot_subagent_belongs_to_its_parents_session_and_begins_no_turn() {
    let inside = json!({"session_id": "child", "agent_id": "child", "parent_agent_id": "parent"});
    assert_eq!(
        event(&with(sample(Host::Copilot, "prompt.pascal"), &inside)).body,
        Body::Other
    );
    let stop = event(&with(sample(Host::Copilot, "stop.pascal"), &inside));
    assert_eq!(stop.origin.moment, Moment::SubagentStop);
    assert_eq!(&*stop.session, "parent");
    assert_eq!(stop.agent.as_deref(), Some("child"));
}

#[test]
fn an_edit_whose_path_cannot_be_read_is_unreadable_in_its_hosts_form() {
    for (host, name, input) in [
        (Host::Claude, "PostToolUse-Write", json!({"file_path": 1})),
        (
            Host::Codex,
            "post-edit",
            json!({"command": "*** Begin Patch\n*** End Patch"}),
        ),
        (Host::Gemini, "post-write", json!({"file_path": ""})),
        (Host::Copilot, "post-edit.pascal", json!("no patch")),
        (Host::Cursor, "post-write.docs", json!(null)),
        (
            Host::Vscode,
            "post-multi-edit.docs",
            json!({"replacements": [{"oldString": "x"}]}),
        ),
    ] {
        let payload = with(sample(host, name), &json!({"tool_input": input}));
        let unreadable = read(payload.to_string().as_bytes()).unwrap_err();
        assert_eq!(unreadable.origin.host, host);
        assert_eq!(unreadable.origin.moment, Moment::AfterTool);
        assert!(
            unreadable.broken.cause.contains("no path"),
            "{unreadable:?}"
        );
    }
}

#[test]
fn marks_and_half_a_surrogate_pair_do_not_stop_a_payload_being_read() {
    let payload = sample(Host::Claude, "PreToolUse-Bash")
        .to_string()
        .replace("echo hello", r"echo 한 \ud83d");
    let event = read(format!("\u{feff}\u{feff}{payload}\r\n").as_bytes()).unwrap();
    assert!(
        matches!(&event.call().unwrap().action, Action::Shell { command, .. } if command.starts_with("echo 한 "))
    );
}

#[test]
fn the_start_of_a_payload_tells_who_is_asking() {
    for (host, name) in [
        (Host::Claude, "PostToolUse-Write"),
        (Host::Codex, "post-write"),
        (Host::Vscode, "post-write.docs"),
    ] {
        let payload = sample(host, name).to_string();
        let origin = guess_origin(
            &payload.as_bytes()[..payload.find("tool_input").unwrap() + 20],
            None,
        );
        assert_eq!(origin.host, host);
        assert_eq!(origin.moment, Moment::AfterTool);
    }
}

fn answer(host: Host, name: &str, stance: Stance) -> Value {
    let reply = reply(
        &event(&sample(host, name)).origin,
        &Decision {
            stance,
            ..Decision::SILENT
        },
    );
    assert_eq!(reply.code, 0);
    assert_eq!(&*reply.stderr, "");
    serde_json::from_str(&reply.stdout).unwrap()
}

#[test]
fn each_host_gets_the_one_form_that_it_obeys() {
    let specific = |event: &str, fields| json!({"hookSpecificOutput": with(json!({"hookEventName": event}), &fields)});
    let deny = json!({"permissionDecision": "deny", "permissionDecisionReason": "no"});
    let block = json!({"decision": "block", "reason": "no"});
    let context = json!({"additionalContext": "no"});
    for (host, name, expected) in [
        (
            Host::Codex,
            "pre-shell",
            specific("PreToolUse", deny.clone()),
        ),
        (
            Host::Codex,
            "post-edit",
            specific("PostToolUse", context.clone()),
        ),
        (Host::Codex, "stop", block.clone()),
        (Host::Gemini, "pre-shell", block.clone()),
        (
            Host::Gemini,
            "post-edit",
            specific("AfterTool", context.clone()),
        ),
        (Host::Gemini, "stop", block.clone()),
        (Host::Copilot, "pre-shell.camel", deny.clone()),
        (Host::Copilot, "post-edit.pascal", context.clone()),
        (Host::Copilot, "stop.pascal", block.clone()),
        (Host::Vscode, "pre-shell.docs", specific("PreToolUse", deny)),
        (
            Host::Vscode,
            "post-edit.docs",
            specific("PostToolUse", context),
        ),
        (Host::Vscode, "stop.docs", specific("Stop", block)),
        (
            Host::Cursor,
            "pre-shell.docs",
            json!({"permission": "deny", "agent_message": "no", "user_message": "no"}),
        ),
        (
            Host::Cursor,
            "post-write.docs",
            json!({"additional_context": "no"}),
        ),
        (Host::Cursor, "stop.docs", json!({"followup_message": "no"})),
    ] {
        assert_eq!(
            answer(host, name, Stance::Block("no".into())),
            expected,
            "{host:?} {name}"
        );
    }
}

#[test]
fn a_host_that_cannot_ask_the_person_denies() {
    let verdict = |host, name| {
        answer(host, name, Stance::Ask("why".into()))["hookSpecificOutput"]["permissionDecision"]
            .clone()
    };
    assert_eq!(
        [
            verdict(Host::Claude, "PreToolUse-Bash"),
            verdict(Host::Codex, "pre-shell")
        ],
        ["ask", "deny"]
    );
}

#[test]
fn claude_code_is_refused_by_exit_2_with_something_on_stdout() {
    let decision = Decision {
        stance: Stance::Block("no such file".into()),
        ..Decision::SILENT
    };
    let reply = reply(&event(&sample(Host::Claude, "Stop")).origin, &decision);
    assert_eq!(reply.code, 2);
    assert_eq!(&*reply.stdout, "{}\n");
    assert_eq!(&*reply.stderr, "no such file");
}

#[test]
fn news_holds_nothing_allows_nothing_and_restarts_no_agent() {
    let decision = Decision {
        stance: Stance::Proceed,
        to_agent: Some("FOR-AGENT".into()),
        to_user: Some("FOR-USER".into()),
    };
    for (host, moment) in
        Host::with_hooks().flat_map(|host| Moment::USED.map(|moment| (host, moment)))
    {
        let reply = reply(
            &Origin {
                host,
                moment,
                name: moment.name().into(),
            },
            &decision,
        );
        assert!(reply.code == 0, "{host:?} {reply:?}");
        assert!(
            (reply.stdout.clone() + &reply.stderr).contains("FOR-USER"),
            "{host:?} {reply:?}"
        );
        assert!(
            !["allow", "deny", "block", "null"]
                .iter()
                .any(|word| reply.stdout.contains(word)),
            "{reply:?}"
        );
        assert!(
            !(moment.is_stop() && reply.stdout.contains("FOR-AGENT")),
            "{host:?} {reply:?}"
        );
    }
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn a_command_comes_through_whole_and_a_cut_payload_never_does(command in ".*", cut in any::<prop::sample::Index>()) {
        let payload = with(sample(Host::Claude, "PreToolUse-Bash"), &json!({"tool_input": {"command": command}}));
        prop_assert_eq!(action(&payload), Action::Shell { command, dialect: Dialect::Posix });
        let bytes = payload.to_string().into_bytes();
        prop_assert!(read(&bytes[..cut.index(bytes.len())]).is_err());
    }
}
