//! From a payload to an [`Event`]. This runs on every tool call.

mod caller;
mod mcp;
mod patch;
mod path;
mod tool;

use std::path::PathBuf;

use super::adapter::CommandEnd;
use super::adapters::adapter;
use super::fields::Fields;
use crate::base::text;
use crate::event::{Action, Body, Call, Event, Finish, Moment, Origin, SessionOrigin, Stopping};
use crate::hosts::{self, Host, ShellKind, ToolKind};
use crate::outcome::{Broken, BrokenKind};

/// A parser's complaint can quote the input, which can be of any length.
const LONGEST_COMPLAINT: usize = 200;

/// Input that is not an event. `origin` is as much as could be made out, and decides the reply's
/// form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Unreadable {
    pub origin: Origin,
    pub broken: Broken,
}

/// Reads one payload, which came through the registration that `via` names. Its paths come out
/// absolute, with links unresolved.
pub(crate) fn read(input: &[u8], via: Option<&str>) -> Result<Event, Unreadable> {
    let json = text::decode(input);
    let (payload, fault) = Fields::parse(&json);
    let origin = caller::origin(&payload, via);
    let event = match fault {
        Some(_) if json.trim().is_empty() => Err("stdin is empty".to_owned()),
        Some(fault) => Err(format!(
            "stdin is not a JSON object ({})",
            text::cut(&fault.to_string(), LONGEST_COMPLAINT)
        )),
        None if origin.name.is_empty() => Err("the payload names no event".to_owned()),
        None => event(&payload, origin.clone()),
    };
    let remedy = "`hookd run` expects an agent's event. If an agent sent this one, update hookd \
                  and run `hookd selftest`.";
    event.map_err(|cause| Unreadable {
        origin,
        broken: Broken::new(BrokenKind::Input, cause, remedy),
    })
}

/// Who is asking, from the start of a payload that will not be read: it is too large, or hookd
/// crashed on it.
pub(crate) fn guess_origin(start: &[u8], via: Option<&str>) -> Origin {
    caller::origin(&Fields::parse(&text::decode(start)).0, via)
}

fn event(payload: &Fields, mut origin: Origin) -> Result<Event, String> {
    let host = origin.host;
    let mut cwd =
        path::cwd(payload).ok_or("the payload names no folder, and the current one is gone")?;
    let body = match origin.moment {
        Moment::SessionStart => Body::SessionStart(match payload.text("source").as_deref() {
            Some("clear" | "resume" | "compact" | "fork") => SessionOrigin::Continued,
            _ => SessionOrigin::New,
        }),
        Moment::Prompt => prompt(payload),
        Moment::BeforeTool => Body::BeforeTool(call(host, payload, &mut cwd)?),
        Moment::AfterTool | Moment::AfterFailedTool => {
            let mut call = call(host, payload, &mut cwd)?;
            let finish = finish(&origin, payload, &mut call);
            if finish.succeeded == Some(false) {
                origin.moment = Moment::AfterFailedTool;
            }
            Body::AfterTool(call, finish)
        }
        Moment::Stop | Moment::SubagentStop => Body::Stop(Stopping {
            last_message: payload.any_text(&["last_assistant_message", "prompt_response"]),
            background_work: payload
                .has("background_tasks")
                .then(|| !payload.objects("background_tasks").is_empty()),
        }),
        Moment::SettingsChange => {
            let file = payload
                .text("file_path")
                .and_then(|name| path::absolute(&name, &cwd));
            file.map_or(Body::Other, Body::SettingsChange)
        }
        Moment::Other => Body::Other,
    };
    Ok(Event {
        session: payload
            .any_text(adapter(host).session_keys())
            .unwrap_or_default(),
        agent: payload.text("agent_id").filter(|id| !id.is_empty()),
        origin,
        cwd,
        body,
    })
}

fn prompt(payload: &Fields) -> Body {
    let text = payload.text("prompt").unwrap_or_default();
    if hosts::is_notice(&text) {
        Body::Notice(text)
    } else {
        Body::Prompt(text)
    }
}

fn call(host: Host, payload: &Fields, cwd: &mut PathBuf) -> Result<Call, String> {
    let Some(tool) = caller::tool_name(payload) else {
        // An event that is only ever about the shell holds the command itself.
        let action = tool::shell_call(payload, ShellKind::PowerShellOnWindows, cwd);
        return Ok(Call {
            tool: "Shell".to_owned(),
            id: None,
            action: action.ok_or("the payload names no tool")?,
            background: false,
        });
    };
    let key = if payload.has("tool_input") {
        "tool_input"
    } else {
        "toolArgs"
    };
    let kind = host.tool_kind(&tool).or_else(|| patch_tool(&tool));
    let facts = host.facts();
    let action = match kind {
        Some(kind) => tool::action(kind, payload, key, cwd).map_err(|lacking| {
            format!("the call to `{tool}` has no {lacking} that hookd can read")
        })?,
        None if facts.mcp_names.includes(&tool) && !facts.other_tools.contains(&tool.as_str()) => {
            mcp::action(&tool, &payload.json(key), cwd)
        }
        None => Action::Other,
    };
    let background = matches!(action, Action::Shell { .. })
        && (matches!(kind, Some(ToolKind::Monitor(_)))
            || tool::asks_for_background(&Fields::parse(&payload.json(key)).0));
    Ok(Call {
        tool,
        id: payload.text("tool_use_id"),
        action,
        background,
    })
}

/// How a call ended. It also completes the call with what the result tells of it.
fn finish(origin: &Origin, payload: &Fields, call: &mut Call) -> Finish {
    let adapter = adapter(origin.host);
    if origin.moment == Moment::AfterFailedTool {
        return failure(payload);
    }
    if let Some(error) = adapter.error_in_result(payload) {
        return Finish::failed(error);
    }
    match &mut call.action {
        Action::Shell { .. } if origin.host.tool_kind(&call.tool).is_none() => {
            Finish::unknown(mcp::output(payload))
        }
        Action::Shell { .. } => match adapter.command_end(payload) {
            CommandEnd::Ended(finish) => finish,
            CommandEnd::StillRuns(output) => {
                call.background = true;
                Finish::unknown(output)
            }
        },
        Action::Edit(edits) => {
            if let [only] = edits.as_mut_slice() {
                only.previous = adapter.previous_text(payload);
            }
            Finish::DONE
        }
        Action::Read(_) | Action::Tool { .. } | Action::Other => Finish::DONE,
    }
}

/// From the event that some hosts keep for a tool that failed.
fn failure(payload: &Fields) -> Finish {
    let error = payload
        .any_text(&["error", "error_message"])
        .unwrap_or_default();
    let (first_line, rest) = error.split_once('\n').unwrap_or((&error, ""));
    let code = first_line
        .strip_prefix("Exit code ")
        .map(|code| code.trim().parse());
    let mut finish = match code {
        Some(Ok(code)) => Finish::exited(code, rest.to_owned()),
        _ if error.contains("\nExit Code: ") => super::shell_trailer::finish(&error),
        _ => Finish::failed(error),
    };
    // A command that the person interrupted has not failed.
    finish.succeeded = if payload.is_true("is_interrupt") {
        None
    } else {
        Some(false)
    };
    finish
}

/// Hosts take their patch tool from each other, so one is read whichever host seems to have sent it.
fn patch_tool(name: &str) -> Option<ToolKind> {
    let mut kinds = Host::with_hooks().filter_map(|host| host.tool_kind(name));
    kinds.find(|kind| matches!(kind, ToolKind::Patch))
}
