//! Whether the entries that a host loads would start hookd for every event and tool, and wait for
//! its answer.

use std::path::Path;

use serde_json::Value;

use super::Survey;
use crate::base::text;
use crate::event::Moment;
use crate::host::settings::Handler;
use crate::host::{Scope, adapter, launch, moment_in, registrar, tools_at};
use crate::outcome::{Broken, BrokenKind};
use crate::process;

pub(crate) fn check(survey: &mut Survey) {
    let mut faults = Vec::new();
    let mut warnings = Vec::new();
    let is_alone = !survey
        .handlers()
        .any(|(_, handler)| can_start(survey, &handler));
    for (source, handler) in survey.handlers() {
        let name = &source.name;
        let again = format!(
            "Run `{}` to register it afresh.",
            source.scope.init(survey.host)
        );
        if let Some(fault) = entry_fault(survey, &handler) {
            faults.push(Broken::new(
                BrokenKind::Config,
                format!("hookd's `{}` entry in `{name}` {fault}", handler.event),
                again,
            ));
        } else if let Some(program) =
            launch::program(handler.value).filter(|_| !can_start(survey, &handler))
        {
            if program == "hookd" {
                let cause = format!("`{name}` names `hookd`, which is not on PATH");
                let list = if is_alone { &mut faults } else { &mut warnings };
                list.push(Broken::new(
                    BrokenKind::Missing,
                    cause,
                    "Put hookd's folder on the PATH that the agent is started with.",
                ));
            } else {
                faults.push(Broken::new(
                    BrokenKind::Missing,
                    format!("`{name}` names `{program}`, which is missing or is no program"),
                    again,
                ));
            }
        }
    }
    let scope = survey
        .handlers()
        .next()
        .map_or(Scope::Local, |(source, _)| source.scope);
    let again = format!("Run `{}` to register it afresh.", scope.init(survey.host));
    faults.extend(
        gaps(survey)
            .into_iter()
            .map(|gap| Broken::new(BrokenKind::Config, gap, &again)),
    );
    if faults.is_empty() && misses_mcp_tools(survey) {
        let cause = format!(
            "{} does not show hookd the calls to MCP tools",
            survey.host.title()
        );
        warnings.push(Broken::new(BrokenKind::Config, cause, &again));
    }
    faults.dedup();
    warnings.dedup();
    survey.faults.extend(faults);
    survey.warnings.extend(warnings);
}

/// A registration by an earlier release leaves them out.
fn misses_mcp_tools(survey: &Survey) -> bool {
    let adapter = adapter(survey.host);
    let example = adapter.mcp_names().example();
    !survey.handlers().any(|(_, handler)| {
        moment_in(adapter.events(), handler.event) == Moment::BeforeTool
            && adapter.selects(handler.entry, &example)
    })
}

/// The events and tools for which no entry would be called.
fn gaps(survey: &Survey) -> Vec<String> {
    let adapter = adapter(survey.host);
    let title = survey.host.title();
    let mut absent = Vec::new();
    let mut gaps = Vec::new();
    for &(event, moment) in adapter.events() {
        let entries: Vec<_> = survey
            .handlers()
            .filter(|(_, handler)| handler.event == event)
            .collect();
        let subjects = if moment == Moment::SessionStart {
            vec!["startup"]
        } else {
            tools_at(adapter, moment)
        };
        let is_missed = |subject: &&str| {
            !entries
                .iter()
                .any(|(_, handler)| adapter.selects(handler.entry, subject))
        };
        let missed: Vec<_> = subjects.into_iter().filter(is_missed).collect();
        if entries.is_empty() {
            absent.push(event);
        } else if !missed.is_empty() {
            gaps.push(format!(
                "hookd's matcher for {title}'s `{event}` leaves out {}",
                text::list(&missed, 9)
            ));
        }
    }
    if !absent.is_empty() {
        gaps.insert(
            0,
            format!(
                "hookd is not registered for {title}'s {}",
                text::list(&absent, 9)
            ),
        );
    }
    gaps
}

/// Why one of hookd's entries would not do its job. It reads on from the entry's name.
fn entry_fault(survey: &Survey, handler: &Handler) -> Option<String> {
    let adapter = registrar(survey.host);
    let &(_, moment) = adapter
        .events()
        .iter()
        .find(|(event, _)| *event == handler.event)?;
    if let Some(fault) = adapter.entry_fault(handler) {
        return Some(format!("is dropped, because {fault}"));
    }
    if handler.value["async"] == true || handler.value["asyncRewake"] == true {
        return Some("runs in the background, where it can hold nothing".to_owned());
    }
    if handler.value.get("if").is_some() {
        return Some("has an `if`, which hides calls from it".to_owned());
    }
    let seconds = adapter.timeout_seconds(handler.value)?;
    (seconds < moment.registered_timeout().as_secs_f64()).then(|| {
        format!("is ended after {seconds} s, before hookd's own deadline, and nobody would be told")
    })
}

pub(crate) fn can_start(survey: &Survey, handler: &Handler) -> bool {
    // A path with a variable in it is for the host to work out.
    let is_there = |program: String| {
        program.contains('$') || process::find(Path::new(&program), &[], &survey.cwd).is_some()
    };
    launch::program(handler.value).is_none_or(is_there)
}

/// Plain names are exact, anything else is a pattern, and a pattern that does not compile matches
/// nothing.
pub(crate) fn matches(matcher: &Value, subject: &str) -> bool {
    match matcher.as_str().unwrap_or_default() {
        "" | "*" => true,
        names
            if names
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_|, ".contains(c)) =>
        {
            names.split(['|', ',']).any(|name| name.trim() == subject)
        }
        pattern => regex::Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(subject)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn matchers_select_as_the_hosts_do() {
        for matcher in [
            json!(null),
            json!(""),
            json!("*"),
            json!("Write|Edit"),
            json!("Write, Edit"),
            json!("^Ed.*"),
        ] {
            assert!(matches(&matcher, "Edit"), "{matcher}");
        }
        for matcher in [
            json!("edit"),
            json!("Ed"),
            json!("NotebookEdit"),
            json!("Edit|("),
        ] {
            assert!(!matches(&matcher, "Edit"), "{matcher}");
        }
    }
}
