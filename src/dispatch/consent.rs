//! A person's leave for one blocked action: a random code that expires, and frees that action once.
//!
//! Leave, and the answer to a question, count at the stop only if the call then ran, and only for
//! the findings that the person was shown.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::opening_policy;
use super::report::EventReport;
use super::work_tree::WorkTree;
use crate::base::{clock, digest, files, store, text};
use crate::event::{Action, Call, Finish};
use crate::journal::{self, Held};
use crate::outcome::{Broken, BrokenKind};
use crate::policy::Response;
use crate::project::Project;
use crate::state;
use crate::turn::{PendingConsent, Session};

/// How long a code, and then the leave that it gave, lasts.
const LIFE_MILLIS: u64 = 60 * 60 * 1000;
const CODE_BYTES: usize = 4;
/// Questions that were declined are never heard of again, so only the latest are remembered.
const MOST_PENDING: usize = 20;

#[derive(Serialize, Deserialize)]
struct Ticket {
    at: u64,
    /// A digest of the action and where it was to happen.
    action: String,
    /// For the person to read.
    what: String,
}

/// Gives leave for the action that a code stands for, and says what that is.
pub(crate) fn grant(code: &str) -> Result<String, Broken> {
    let code = code.trim().to_ascii_lowercase();
    let asked = asked_path(&code)?;
    let Some(ticket) = live_ticket(&asked) else {
        return Err(Broken::new(
            BrokenKind::Input,
            format!("no blocked action has the code `{}`", text::cut(&code, 40)),
            "A code works once, within an hour. Have the agent try again, and use the new code.",
        ));
    };
    let granted = Ticket {
        at: clock::now(),
        ..ticket
    };
    store::save(&granted_path(&granted.action)?, &granted)?;
    files::remove(&asked)?;
    Ok(granted.what)
}

/// Gives leave if the whole prompt is `hookd allow CODE`. A code inside a sentence gives none, since
/// the sentence may say "do not", but the person should not be left thinking that it did.
pub(super) fn read_prompt(prompt: &str, report: &mut EventReport) {
    if !prompt.contains("allow") {
        return;
    }
    let words: Vec<&str> = prompt.trim().trim_matches('`').split_whitespace().collect();
    if let ["hookd", "allow", code] = words[..] {
        match grant(code) {
            Ok(what) => {
                report.tell_user(format!("allowed once: {what}"));
                report.tell_agent(format!(
                    "the person allows this once, if you repeat it exactly: {what}"
                ));
            }
            Err(broken) => report.tell_user(format!("{}. {}", broken.cause, broken.remedy)),
        }
        return;
    }
    for pair in words.windows(2).filter(|pair| pair[0] == "allow") {
        let code = pair[1].trim_matches(|letter: char| !letter.is_ascii_alphanumeric());
        // Most such words are no code at all. This is only a hint, and allows nothing.
        if asked_path(code).is_ok_and(|path| live_ticket(&path).is_some()) {
            return report.tell_user(format!(
                "nothing was allowed. To allow it, send `hookd allow {code}` alone as a prompt, or \
                 run that in a terminal."
            ));
        }
    }
}

/// Lets a blocked call through if the person has given leave, and otherwise says how they can.
pub(super) fn apply(tree: &WorkTree, session: &mut Session, report: &mut EventReport, call: &Call) {
    let response = report.response();
    if response.is_none_or(|it| it == Response::Warn) || tree.request.selftest.is_some() {
        return;
    }
    let mut hasher = DefaultHasher::new();
    (&call.action, &tree.request.event.cwd).hash(&mut hasher);
    let action = format!("{:016x}", hasher.finish());

    let is_granted = spend(&action);
    if is_granted || response == Some(Response::Ask) {
        await_call(tree, session, report, call);
    } else {
        // An earlier question about the same call must not stand for this block.
        forget_call(session, report, call);
    }
    if is_granted {
        report.objections.clear();
        report.released = Some(Held::Allowed);
        return;
    }
    match issue_code(action, describe(&tree.project, &call.action)) {
        Ok(code) => {
            report.closing = Some(format!(
                "If this is really wanted, ask the user to run `hookd allow {code}` or to send it \
                 as their next prompt."
            ));
        }
        Err(error) => report.state_error(Err(error)),
    }
}

/// After a call that the person may have agreed to. `made` are the files that a command changed in
/// this work tree, which are agreed to for as long as they stay as it left them.
pub(super) fn note_ran(
    tree: &WorkTree,
    session: &mut Session,
    report: &mut EventReport,
    call: &Call,
    finish: &Finish,
    made: &[String],
) {
    // Some hosts report a call that was declined as one that failed, with no exit code.
    let has_run = finish.succeeded != Some(false) || finish.code.is_some();
    let Some(pending) = pending_for(session, call).filter(|_| has_run).cloned() else {
        return;
    };
    // With no history nothing is judged at the stop either.
    let changes = tree.turn.changes().unwrap_or_default();
    let stored = session.update(|state| {
        let consents = &mut state.consents;
        consents.findings.extend(pending.findings.iter().cloned());
        for changed in changes.iter().filter(|it| made.contains(&it.name)) {
            consents
                .files
                .insert(changed.name.clone(), changed.content.clone());
        }
    });
    report.state_error(stored);
    if pending.may_lower_policy {
        report.state_error(tree.remember_config());
    }
}

pub(super) fn forget_call(session: &mut Session, report: &mut EventReport, call: &Call) {
    if pending_for(session, call).is_some() {
        let key = call_key(call);
        let stored = session.update(|state| state.consents.pending.retain(|it| it.call != key));
        report.state_error(stored);
    }
}

fn await_call(tree: &WorkTree, session: &mut Session, report: &mut EventReport, call: &Call) {
    let mut pending = PendingConsent {
        call: call_key(call),
        findings: Vec::new(),
        may_lower_policy: false,
    };
    for objection in &report.objections {
        let findings = objection.failure.findings.iter();
        let hook = &objection.hook;
        pending
            .findings
            .extend(findings.map(|it| (hook.clone(), it.id())));
        // Agreeing to one change of the config agrees to none that came before it.
        pending.may_lower_policy |= hook == "tamper" && opening_policy::is_unchanged(tree);
    }
    let stored = session.update(|state| {
        let all = &mut state.consents.pending;
        all.retain(|earlier| earlier.call != pending.call);
        all.drain(..all.len().saturating_sub(MOST_PENDING - 1));
        all.push(pending.clone());
    });
    report.state_error(stored);
}

fn pending_for<'s>(session: &'s Session, call: &Call) -> Option<&'s PendingConsent> {
    let pending = &session.state.consents.pending;
    if pending.is_empty() {
        return None;
    }
    let key = call_key(call);
    pending.iter().find(|pending| pending.call == key)
}

/// The same before and after one call, and for no other call.
fn call_key(call: &Call) -> String {
    let mut hasher = DefaultHasher::new();
    call.id.hash(&mut hasher);
    match &call.action {
        // Afterwards an edit also says what its file held.
        Action::Edit(edits) => {
            for edit in edits {
                (&edit.path, &edit.change).hash(&mut hasher);
            }
        }
        action => action.hash(&mut hasher),
    }
    format!("{:016x}", hasher.finish())
}

/// Removing the file is what spends the leave, so two calls at once cannot both have it.
fn spend(action: &str) -> bool {
    granted_path(action)
        .is_ok_and(|path| live_ticket(&path).is_some() && std::fs::remove_file(path).is_ok())
}

fn issue_code(action: String, what: String) -> io::Result<String> {
    let code = digest::random(CODE_BYTES)?;
    let at = clock::now();
    store::save(&asked_path(&code)?, &Ticket { at, action, what })?;
    Ok(code)
}

fn describe(project: &Project, action: &Action) -> String {
    match action {
        Action::Shell { command, .. } => {
            let command = text::one_line(&journal::storable_command(command));
            format!("the command `{command}`")
        }
        Action::Read(read) => format!("reading {}", project.name(&read.path)),
        Action::Edit(edits) => {
            let names: Vec<_> = edits.iter().map(|it| project.name(&it.path)).collect();
            format!("the edit to {}", text::list(&names, 5))
        }
        Action::Tool { name, .. } => format!("the call to `{name}`"),
        Action::Other => "the tool call".into(),
    }
}

/// One that is damaged allows nothing.
fn live_ticket(path: &std::path::Path) -> Option<Ticket> {
    let ticket: Ticket = store::load(path).cached()?;
    (ticket.at + LIFE_MILLIS > clock::now()).then_some(ticket)
}

fn asked_path(code: &str) -> io::Result<PathBuf> {
    let name = format!("asked-{}.json", digest::of(code));
    Ok(state::CONSENT.path()?.join(name))
}

fn granted_path(action: &str) -> io::Result<PathBuf> {
    Ok(state::CONSENT
        .path()?
        .join(format!("granted-{action}.json")))
}
