//! A person's leave for one blocked action: a random code that expires, and frees that action once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Dispatch;
use super::work_tree::WorkTree;
use crate::base::{clock, digest, files, store, text};
use crate::event::Action;
use crate::journal::{self, Held};
use crate::outcome::{Broken, BrokenKind, Finding};
use crate::policy::Response;
use crate::state;

/// How long a code, and then the leave that it gave, lasts.
const LIFE_MILLIS: u64 = 3_600_000;
const NOTE: &str = "consented";

#[derive(Serialize, Deserialize)]
struct Request {
    at: u64,
    /// A digest of the action and where it was to happen.
    action: String,
    /// For the person to read.
    what: String,
}

/// What the person has agreed to in this turn, which the stop does not raise again.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Consented {
    /// Hook, path and rule.
    findings: Vec<(String, Option<String>, String)>,
    /// Digests of commands, and the files that those went on to change.
    commands: Vec<String>,
    paths: Vec<String>,
}

impl Consented {
    pub(crate) fn of(tree: &WorkTree) -> Self {
        tree.turn.recall(NOTE)
    }

    /// `guards` is whether the hook is one that could have blocked the action.
    pub(crate) fn covers(&self, hook: &str, guards: bool, finding: &Finding) -> bool {
        self.findings
            .iter()
            .any(|(id, path, rule)| id == hook && *path == finding.path && *rule == finding.rule)
            || (guards
                && finding
                    .path
                    .as_ref()
                    .is_some_and(|path| self.paths.contains(path)))
    }

    pub(crate) fn overruled(&self, hook: &str) -> bool {
        self.findings.iter().any(|(id, ..)| id == hook)
    }
}

/// Gives leave for the action that a code stands for, and says what that is.
pub(crate) fn grant(code: &str) -> Result<String, Broken> {
    let code = code.trim().to_ascii_lowercase();
    let asked = path(&format!("asked-{}", digest::of(&code)))?;
    let request = store::load::<Request>(&asked)
        .cached()
        .filter(is_fresh)
        .ok_or_else(|| {
            Broken::new(
                BrokenKind::Input,
                format!("no blocked action has the code `{}`", text::cut(&code, 40)),
                "A code works once, within an hour. Have the agent try again, and use the new \
                 code.",
            )
        })?;
    store::save(
        &path(&format!("granted-{}", request.action))?,
        &Request {
            at: clock::now(),
            action: String::new(),
            what: String::new(),
        },
    )?;
    files::remove(&asked)?;
    Ok(request.what)
}

/// The code, if the whole prompt is `hookd allow CODE`.
pub(crate) fn code_in_prompt(prompt: &str) -> Option<&str> {
    let mut words = prompt.trim().trim_matches('`').split_whitespace();
    match (words.next(), words.next(), words.next(), words.next()) {
        (Some("hookd"), Some("allow"), code, None) => code,
        _ => None,
    }
}

impl Dispatch<'_> {
    /// Lets a blocked action through if the person has given leave, and otherwise says how they
    /// can.
    pub(super) fn apply_consent(&mut self, tree: &WorkTree, action: &Action) {
        let Some(response) = self
            .report
            .response()
            .filter(|&response| response != Response::Warn && self.trace.is_none())
        else {
            return;
        };
        let mut hasher = DefaultHasher::new();
        (action, &self.event.cwd).hash(&mut hasher);
        let key = format!("{:016x}", hasher.finish());

        // Removing the file is what spends the leave, so two calls at once cannot both have it.
        let spend = |granted: PathBuf| {
            store::load(&granted)
                .cached()
                .as_ref()
                .is_some_and(is_fresh)
                && std::fs::remove_file(granted).is_ok()
        };
        let granted = path(&format!("granted-{key}")).is_ok_and(spend);
        // A question that the host puts to the person is as good: the action happens only if they
        // agree.
        if granted || response == Response::Ask {
            self.note_consent(tree, action);
        }
        if granted {
            self.report.objections.clear();
            self.report.released = Some(Held::Allowed);
            return;
        }
        let ask = || {
            let code = digest::random(4)?;
            let request = Request {
                at: clock::now(),
                action: key,
                what: describe(tree, action),
            };
            store::save(&path(&format!("asked-{}", digest::of(&code)))?, &request).map(|()| code)
        };
        self.report.closing = self.report_state_error(ask()).map(|code| {
            format!(
                "If this is really wanted, ask the user to run `hookd allow {code}` or to send it \
                 as their next prompt."
            )
        });
    }

    /// After a command that the person agreed to: the files that it changed are agreed to as well.
    pub(super) fn note_consented_changes(
        &mut self,
        tree: &WorkTree,
        command: &str,
        names: &[String],
    ) {
        if !names.is_empty() && Consented::of(tree).commands.contains(&digest::of(command)) {
            self.report_state_error(tree.turn.note(NOTE, |consented: &mut Consented| {
                consented.paths.extend_from_slice(names)
            }));
        }
    }

    fn note_consent(&mut self, tree: &WorkTree, action: &Action) {
        let noted = tree.turn.note(NOTE, |consented: &mut Consented| {
            for objection in &self.report.objections {
                let each = objection.failure.findings.iter();
                consented.findings.extend(each.map(|finding| {
                    (
                        objection.hook.clone(),
                        finding.path.clone(),
                        finding.rule.clone(),
                    )
                }));
            }
            if let Action::Shell { command, .. } = action {
                consented.commands.push(digest::of(command));
            }
        });
        self.report_state_error(noted);
    }
}

fn describe(tree: &WorkTree, action: &Action) -> String {
    match action {
        Action::Shell { command, .. } => {
            format!(
                "the command `{}`",
                text::one_line(&journal::storable_command(command))
            )
        }
        Action::Read(read) => format!("reading {}", tree.project.name(&read.path)),
        Action::Edit(edits) => {
            let names: Vec<_> = edits
                .iter()
                .map(|edit| tree.project.name(&edit.path))
                .collect();
            format!("the edit to {}", text::list(&names, 5))
        }
        Action::Tool { name, .. } => format!("the call to `{name}`"),
        Action::Other => "the tool call".into(),
    }
}

fn is_fresh(request: &Request) -> bool {
    request.at + LIFE_MILLIS > clock::now()
}

fn path(name: &str) -> io::Result<PathBuf> {
    Ok(state::CONSENT.path()?.join(format!("{name}.json")))
}
