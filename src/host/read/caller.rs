//! Which host sent a payload.
//!
//! The registration does not always tell, since several hosts run Claude Code's settings. Nor does
//! any one field: hosts add fields with each release, and copy each other's. So every host is held
//! against the whole payload, and the closest is taken.

use crate::event::{Moment, Origin};
use crate::host::adapter::Signature;
use crate::host::adapters::adapter;
use crate::host::fields::Fields;
use crate::host::scope::Via;
use crate::hosts::Host;

/// How well a host fits a payload. An earlier field outweighs all later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// A host that does not know the event would have hookd ignore it.
    knows_event: bool,
    /// The command came from a file that only this host reads.
    is_registered_for: bool,
    has_required_fields: bool,
    knows_tool: bool,
    owns_transcript: bool,
    /// The fields that it would send and are there, less those that are not.
    field_balance: i32,
}

pub(super) fn origin(payload: &Fields, via: Option<&str>) -> Origin {
    let registrar = via.and_then(Via::parse).map(|via| via.host.registrar());
    let mut best: Option<(Fit, Origin)> = None;
    for host in Host::with_hooks() {
        let adapter = adapter(host);
        let name = adapter.event_name(payload).unwrap_or_default();
        let origin = Origin {
            host,
            moment: adapter.moment(&name, payload),
            name,
        };
        let fit = fit(&origin, payload, registrar);
        // Of two that fit alike the earlier wins, and Claude Code is the first.
        if best.as_ref().is_none_or(|(best_fit, _)| fit > *best_fit) {
            best = Some((fit, origin));
        }
    }
    best.map(|(_, origin)| origin).expect("there are hosts")
}

/// The spelling in camel case goes with payloads that name no event.
pub(super) fn tool_name(payload: &Fields) -> Option<String> {
    if payload.has("hook_event_name") {
        payload.text("tool_name")
    } else {
        payload.any_text(&["tool_name", "toolName"])
    }
}

fn fit(origin: &Origin, payload: &Fields, registrar: Option<Host>) -> Fit {
    let host = origin.host;
    let adapter = adapter(host);
    let signature = adapter.signature();
    let name = origin.name.as_str();
    let mut events = adapter.events().iter().chain(adapter.synonyms());
    let transcript = payload.text("transcript_path");
    let owns_transcript = transcript.is_some_and(|path| ends_like(&path, signature.transcript));
    let transcript_fits =
        owns_transcript || !signature.needs_transcript || payload.is_null("transcript_path");
    let tool = tool_name(payload);
    Fit {
        knows_event: events.any(|(event, _)| *event == name)
            || adapter.other_events().contains(&name),
        is_registered_for: registrar == Some(host.registrar()) && host != Host::Claude,
        has_required_fields: transcript_fits
            && signature.required.iter().all(|key| payload.has(key)),
        knows_tool: tool.is_some_and(|tool| {
            host.tool_kind(&tool).is_some() || host.facts().mcp_names.includes(&tool)
        }),
        owns_transcript,
        field_balance: field_balance(&signature, origin.moment, payload),
    }
}

fn field_balance(signature: &Signature, moment: Moment, payload: &Fields) -> i32 {
    let for_moment = match moment {
        Moment::BeforeTool | Moment::AfterTool | Moment::AfterFailedTool => signature.with_tools,
        Moment::Stop | Moment::SubagentStop => signature.at_stop,
        _ => &[],
    };
    let expected = signature
        .required
        .iter()
        .chain(signature.usual)
        .chain(for_moment);
    expected
        .map(|key| if payload.has(key) { 1 } else { -1 })
        .sum()
}

/// Whether the last parts of a path are like those of a pattern. No glob is compiled for this, as
/// it runs on every event.
fn ends_like(path: &str, pattern: &str) -> bool {
    let mut parts = path.rsplit(['/', '\\']);
    !pattern.is_empty()
        && pattern.rsplit('/').all(|wanted| {
            let part = parts.next().unwrap_or_default();
            match wanted.split_once('*') {
                Some((start, end)) => part.starts_with(start) && part.ends_with(end),
                None => part == wanted,
            }
        })
}
