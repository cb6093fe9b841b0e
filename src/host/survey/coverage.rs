//! Whether the entries that a host loads would start hookd for every event and tool, and wait for
//! its answer.

use std::path::Path;

use crate::base::text;
use crate::event::Moment;
use crate::host::adapter::moment_in;
use crate::host::adapters::adapter;
use crate::host::handler::{self, Handler};
use crate::host::launch;
use crate::host::loaded::{Loaded, Troubles};
use crate::host::scope::Scope;
use crate::hosts::Host;
use crate::outcome::{Broken, BrokenKind};
use crate::process;

/// Enough for all of a host's events or tools.
const MOST_LISTED: usize = 9;

pub(super) fn register_afresh(host: Host, scope: Scope) -> String {
    format!("Run `{}` to register it afresh.", scope.init(host))
}

pub(super) fn check(loaded: &Loaded, troubles: &mut Troubles) {
    check_entries(loaded, troubles);
    check_events(loaded, troubles);
    troubles.faults.dedup();
    troubles.warnings.dedup();
}

fn check_entries(loaded: &Loaded, troubles: &mut Troubles) {
    let own = loaded.own_handlers();
    let any_starts = own
        .iter()
        .any(|(_, handler)| missing_program(handler, &loaded.cwd).is_none());
    for (file, handler) in &own {
        let name = &file.name;
        let again = register_afresh(loaded.host, file.scope);
        if let Some(fault) = entry_fault(loaded.host, handler) {
            troubles.fault(
                format!("hookd's `{}` entry in `{name}` {fault}", handler.event),
                again,
            );
            continue;
        }
        match missing_program(handler, &loaded.cwd).as_deref() {
            None => {}
            Some("hookd") => {
                let list = if any_starts {
                    &mut troubles.warnings
                } else {
                    &mut troubles.faults
                };
                list.push(Broken::new(
                    BrokenKind::Missing,
                    format!("`{name}` names `hookd`, which is not on PATH"),
                    "Put hookd's folder on the PATH that the agent is started with.",
                ));
            }
            Some(program) => troubles.faults.push(Broken::new(
                BrokenKind::Missing,
                format!("`{name}` names `{program}`, which is missing or is no program"),
                again,
            )),
        }
    }
}

/// Finds the events and tools for which no entry would be called. What an earlier release did not
/// register for is only a warning.
fn check_events(loaded: &Loaded, troubles: &mut Troubles) {
    let host = loaded.host;
    let adapter = adapter(host);
    let title = host.title();
    let own = loaded.own_handlers();
    let again = register_afresh(
        host,
        own.first().map_or(Scope::Local, |(file, _)| file.scope),
    );
    let mut absent = Vec::new();
    let mut gaps = Vec::new();
    let mut added_later = Vec::new();
    for &(event, moment) in adapter.events() {
        let handlers: Vec<&Handler> = own
            .iter()
            .map(|(_, handler)| handler)
            .filter(|handler| handler.event == event)
            .collect();
        if handlers.is_empty() {
            absent.push(event);
            continue;
        }
        let is_selected = |subject: &str| {
            handlers
                .iter()
                .any(|handler| adapter.selects(handler, subject))
        };
        let mut missed = match moment {
            Moment::SessionStart => vec!["startup"],
            _ => launch::tools_at(host, moment),
        };
        missed.retain(|subject| !is_selected(subject));
        let (newer, older): (Vec<&str>, Vec<&str>) = missed
            .into_iter()
            .partition(|tool| adapter.tools_added_later().contains(tool));
        if !older.is_empty() {
            gaps.push(format!(
                "hookd's matcher for {title}'s `{event}` leaves out {}",
                text::list(&older, MOST_LISTED)
            ));
        }
        if moment == Moment::BeforeTool {
            added_later = newer;
            if !is_selected(&host.facts().mcp_names.example()) {
                added_later.push("MCP tools");
            }
        }
    }
    if !absent.is_empty() {
        gaps.insert(
            0,
            format!(
                "hookd is not registered for {title}'s {}",
                text::list(&absent, MOST_LISTED)
            ),
        );
    }
    if gaps.is_empty() && !added_later.is_empty() {
        let tools = text::list(&added_later, MOST_LISTED);
        troubles.warn(
            format!("hookd's registration with {title} leaves out {tools}"),
            &again,
        );
    }
    for gap in gaps {
        troubles.fault(gap, &again);
    }
}

/// Why one of hookd's entries would not do its job. It reads on from the entry's name.
fn entry_fault(host: Host, handler: &Handler) -> Option<String> {
    let adapter = adapter(host.registrar());
    let moment = moment_in(adapter.events(), handler.event);
    if moment == Moment::Other {
        return None;
    }
    if let Some(fault) = adapter.entry_fault(handler) {
        return Some(format!("is dropped, because {fault}"));
    }
    if handler.runs_in_background() {
        return Some("runs in the background, where it can block nothing".to_owned());
    }
    if handler.value.get("if").is_some() {
        return Some("has an `if`, which hides calls from it".to_owned());
    }
    let seconds = adapter.timeout_seconds(handler.value)?;
    (seconds < moment.registered_timeout().as_secs_f64()).then(|| {
        format!("is ended after {seconds} s, before hookd's own deadline, and nobody would be told")
    })
}

/// The path by which one of hookd's handlers names it, if nothing starts from there.
pub(super) fn missing_program(handler: &Handler, cwd: &Path) -> Option<String> {
    let program = handler::hookd_path(handler.value)?;
    // A path with a variable in it is for the host to work out.
    let is_there = program.contains('$') || process::find(Path::new(&program), &[], cwd).is_some();
    (!is_there).then_some(program)
}
