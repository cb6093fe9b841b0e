//! From a payload to an [`Event`]. This runs on every tool call.

mod fields;
mod mcp;
mod patch;
pub(crate) mod tool;

use std::path::{Path, PathBuf};

pub(crate) use self::fields::Fields;
use super::{ADAPTERS, Adapter, Unreadable, adapter};
use crate::base::{paths, text};
use crate::event::{Action, Body, Call, Event, Finish, Host, Moment, Origin, Stopping};
use crate::outcome::{Broken, BrokenKind};

/// Reads one payload. Its paths come out absolute, with links unresolved.
pub(crate) fn read(input: &[u8]) -> Result<Event, Unreadable> {
    let json = text::decode(input);
    let (payload, fault) = Fields::parse(&json);
    let origin = origin(&payload);
    let event = match fault {
        Some(_) if json.trim().is_empty() => Err("stdin is empty".to_owned()),
        Some(fault) => Err(format!(
            "stdin is not a JSON object ({})",
            text::cut(&fault.to_string(), 200)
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
pub(crate) fn guess_origin(start: &[u8]) -> Origin {
    origin(&Fields::parse(&text::decode(start)).0)
}

/// The registration does not tell who is calling, since several hosts run Claude Code's settings.
/// The payload does.
fn origin(payload: &Fields) -> Origin {
    let adapter = ADAPTERS
        .into_iter()
        .find(|each| each.recognises(payload))
        .unwrap_or(adapter(Host::Claude));
    let name = adapter.event_name(payload).unwrap_or_default();
    Origin {
        host: adapter.host(),
        moment: adapter.moment(&name, payload),
        name,
    }
}

fn event(payload: &Fields, mut origin: Origin) -> Result<Event, String> {
    let adapter = adapter(origin.host);
    let mut cwd = cwd(payload).ok_or("the payload names no folder, and the current one is gone")?;
    let body = match origin.moment {
        Moment::SessionStart => Body::SessionStart,
        Moment::Prompt => prompt(adapter, payload),
        Moment::BeforeTool => Body::BeforeTool(call(adapter, payload, &mut cwd)?),
        Moment::AfterTool | Moment::AfterFailedTool => {
            let mut call = call(adapter, payload, &mut cwd)?;
            let finish = match origin.moment {
                Moment::AfterTool => adapter.finish(payload, &mut call.action),
                _ => failure(payload),
            };
            if matches!(call.action, Action::Shell { .. }) && adapter.still_runs(payload) {
                call.background = true;
            }
            if finish.succeeded == Some(false) {
                origin.moment = Moment::AfterFailedTool;
            }
            Body::AfterTool(call, finish)
        }
        Moment::Stop | Moment::SubagentStop => Body::Stop(Stopping {
            last_message: payload.any_text(&["last_assistant_message", "prompt_response"]),
            background_work: !payload.objects("background_tasks").is_empty(),
        }),
        Moment::SettingsChange => payload
            .text("file_path")
            .and_then(|name| absolute(&name, &cwd))
            .map_or(Body::Other, Body::SettingsChange),
        Moment::Other => Body::Other,
    };
    let session = payload.any_text(adapter.session_keys()).unwrap_or_default();
    Ok(Event {
        origin,
        session,
        agent: payload.text("agent_id").filter(|id| !id.is_empty()),
        cwd,
        body,
    })
}

fn prompt(adapter: &dyn Adapter, payload: &Fields) -> Body {
    let text = payload.text("prompt").unwrap_or_default();
    let start = text.trim_start();
    if adapter
        .notices()
        .iter()
        .any(|notice| start.starts_with(notice))
    {
        Body::Notice(text)
    } else {
        Body::Prompt(text)
    }
}

fn call(adapter: &dyn Adapter, payload: &Fields, cwd: &mut PathBuf) -> Result<Call, String> {
    let Some(tool) = payload.any_text(&["tool_name", "toolName"]) else {
        // An event that is only ever about the shell holds the command itself.
        let action =
            tool::shell(payload, tool::NATIVE_DIALECT, cwd).ok_or("the payload names no tool")?;
        return Ok(Call {
            tool: "Shell".to_owned(),
            id: None,
            action,
            background: false,
        });
    };
    let key = if payload.has("toolArgs") {
        "toolArgs"
    } else {
        "tool_input"
    };
    let known = adapter.tools().iter().find(|(name, _)| *name == tool);
    let action = match known {
        Some(&(_, kind)) => tool::action(kind, payload, key, cwd).map_err(|lacking| {
            format!("the call to `{tool}` has no {lacking} that hookd can read")
        })?,
        None if adapter.mcp_names().includes(&tool) => mcp::action(&tool, &payload.json(key), cwd),
        None => Action::Other,
    };
    let background = matches!(action, Action::Shell { .. })
        && (matches!(known, Some((_, tool::Kind::Watch)))
            || tool::asks_for_background(&Fields::parse(&payload.json(key)).0));
    Ok(Call {
        background,
        tool,
        id: payload.text("tool_use_id"),
        action,
    })
}

fn failure(payload: &Fields) -> Finish {
    let error = payload
        .any_text(&["error", "error_message"])
        .unwrap_or_default();
    let (first, rest) = error.split_once('\n').unwrap_or((&error, ""));
    let code = first
        .strip_prefix("Exit code ")
        .and_then(|code| code.trim().parse().ok());
    let output = if code.is_some() { rest } else { &error }.to_owned();
    // A command that the person interrupted has not failed.
    Finish {
        succeeded: (!payload.is_true("is_interrupt")).then_some(false),
        code,
        output,
    }
}

fn cwd(payload: &Fields) -> Option<PathBuf> {
    let named = payload.text("cwd").filter(|name| !name.is_empty());
    let named = named.or_else(|| payload.texts("workspace_roots").into_iter().next());
    let path = named.map_or_else(|| PathBuf::from("."), |name| paths::native(&name));
    let path = if path.has_root() {
        path
    } else {
        std::path::absolute(path).ok()?
    };
    Some(paths::normalize(&path))
}

fn absolute(name: &str, cwd: &Path) -> Option<PathBuf> {
    (!name.is_empty()).then(|| paths::normalize(&cwd.join(paths::native(name))))
}
