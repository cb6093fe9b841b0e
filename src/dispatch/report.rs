//! All that the hooks said about one event, and the one decision that it comes to.

use std::io;
use std::time::Duration;

use indexmap::IndexMap;

use super::objection::Objection;
use super::wording;
use crate::base::{digest, files};
use crate::check::{HookResult, Notes};
use crate::event::Moment;
use crate::journal::{Held, Touched, fingerprint};
use crate::outcome::{Broken, BrokenKind, Decision, Outcome, Stance};
use crate::policy::{Hook, Response};
use crate::project::Project;
use crate::project::runs::RunResult;
use crate::secret;

/// The most paths that one record lists.
const MOST_PATHS: usize = 50;
/// A larger file is not read for its digest.
const LARGEST_DIGESTED: u64 = 4 << 20;
/// What goes unchecked when state cannot be written.
const STATE: &str = "the journal and the stop checks";

#[derive(Default)]
pub(crate) struct EventReport {
    /// One for each work tree, and so for each record in a journal. The agent's own comes first.
    pub visits: Vec<Visit>,
    /// The failures that still count.
    pub objections: Vec<Objection>,
    /// The checks that gave no verdict, by hook.
    pub troubles: Vec<(String, Broken)>,
    /// Mistakes in the config or the arguments, despite which the hooks ran.
    pub mistakes: Vec<String>,
    pub notes: Notes,
    /// Follows the findings in a block.
    pub closing: Option<String>,
    /// What became of failures that no longer count.
    pub released: Option<Held>,
    pub runs_tests: bool,
    /// After a test run: how it went.
    pub tests: Option<RunResult>,
}

pub(crate) struct Visit {
    pub project: Project,
    pub paths: Vec<Touched>,
    pub checks: Vec<HookResult>,
}

impl EventReport {
    /// Says that the event came to a work tree.
    pub(super) fn visit(&mut self, project: &Project) {
        self.visit_mut(project);
    }

    /// Lists a path in the journal.
    pub(super) fn list_path(&mut self, project: &Project, name: &str) {
        self.list(project, name, || None);
    }

    /// Lists a path in the journal, with a digest of what it holds now.
    pub(super) fn list_path_with_digest(&mut self, project: &Project, name: &str) {
        self.list(project, name, || {
            let path = project.path(name);
            if secret::is_credential_path(&path) {
                return None;
            }
            // The digest only serves `diagnose`, which does without where there is none.
            let bytes = files::read_within(&path, LARGEST_DIGESTED).ok()??;
            Some(digest::of(bytes))
        });
    }

    /// Takes in a hook's answer, all of which counts.
    pub(super) fn add(&mut self, project: &Project, hook: &Hook, result: HookResult) {
        for outcome in &result.outcomes {
            if let Outcome::Fail(failure) = outcome {
                Objection::add_to(&mut self.objections, &hook.id, hook.action, failure);
            }
        }
        self.record(project, result);
    }

    /// Takes in a hook's answer for the journal, and its troubles for reporting.
    pub(super) fn record(&mut self, project: &Project, result: HookResult) {
        if result.outcomes.had_nothing_to_check() {
            return;
        }
        for broken in result.outcomes.broken() {
            self.trouble(&result.hook, broken);
        }
        let checks = &mut self.visit_mut(project).checks;
        match checks.iter_mut().find(|known| known.hook == result.hook) {
            Some(known) => {
                known.outcomes.extend(result.outcomes);
                known.took += result.took;
            }
            None => checks.push(result),
        }
    }

    /// A hook, or a part of hookd itself, gave no verdict.
    pub(super) fn broken(&mut self, project: &Project, hook: &str, broken: Broken) {
        let result = HookResult {
            hook: hook.into(),
            outcomes: broken.into(),
            took: Duration::ZERO,
        };
        self.record(project, result);
    }

    /// [`EventReport::broken`], for a trouble that no journal gets.
    pub(super) fn trouble(&mut self, hook: &str, broken: &Broken) {
        let mut known = self.troubles.iter();
        if !known.any(|(known, earlier)| known == hook && earlier.cause == broken.cause) {
            self.troubles.push((hook.into(), broken.clone()));
        }
    }

    /// Reports state that could not be kept, once for an event. Verdicts go on without it.
    pub(super) fn state_error(&mut self, result: io::Result<()>) {
        if let Err(error) = result
            && !self.troubles.iter().any(|(part, _)| part == STATE)
        {
            let broken = Broken::new(
                BrokenKind::State,
                format!("hookd cannot keep its state: {error}"),
                "Make that folder writable, or set `HOOKD_HOME` to one that is.",
            );
            self.trouble(STATE, &broken);
        }
    }

    pub(super) fn mistake(&mut self, mistake: String) {
        push_once(&mut self.mistakes, mistake);
    }

    pub(super) fn tell_user(&mut self, note: String) {
        push_once(&mut self.notes.to_user, note);
    }

    pub(super) fn tell_agent(&mut self, note: String) {
        push_once(&mut self.notes.to_agent, note);
    }

    pub(super) fn add_notes(&mut self, notes: Notes) {
        for note in notes.to_user {
            self.tell_user(note);
        }
        for note in notes.to_agent {
            self.tell_agent(note);
        }
    }

    /// The gravest response that a failure asks for.
    pub(super) fn response(&self) -> Option<Response> {
        self.objections.iter().map(|it| it.response).max()
    }

    /// What came of the failures, for the journal.
    pub(super) fn held(&self, moment: Moment) -> Option<Held> {
        match self.response() {
            Some(Response::Ask) if moment == Moment::BeforeTool => Some(Held::Asked),
            Some(Response::Ask | Response::Block) => Some(Held::Blocked),
            Some(Response::Warn) => self.released.or(Some(Held::Warned)),
            None => self.released,
        }
    }

    /// The keys of what this event reports in full for the first time.
    pub(super) fn untold(&self, told: &[String]) -> Vec<String> {
        let troubles = self.troubles.iter().map(|(hook, it)| trouble_key(hook, it));
        troubles
            .chain(self.mistakes.iter().map(digest::of))
            .filter(|key| !told.contains(key))
            .collect()
    }

    /// `told` holds the keys of what the session has already heard in full.
    pub(super) fn decide(&self, moment: Moment, told: &[String]) -> Decision {
        let asides = self.asides(told);
        let to_user = wording::joined(&asides.to_user, wording::LIMIT);
        let blocking: Vec<&Objection> = self
            .objections
            .iter()
            .filter(|objection| objection.response != Response::Warn)
            .collect();
        if blocking.is_empty() {
            // At a stop, a word to the agent would start it again.
            let to_agent = if moment.is_stop() {
                None
            } else {
                wording::joined(&asides.to_agent, wording::LIMIT)
            };
            return Decision {
                stance: Stance::Proceed,
                to_agent,
                to_user,
            };
        }

        let mut aside = wording::joined(&asides.to_agent, wording::LIMIT / 3);
        let aside_length = aside.as_ref().map_or(0, |it| it.chars().count() + 2);
        let room = wording::LIMIT - aside_length;
        let mut text = wording::block(&blocking, moment, self.closing.as_deref(), room);
        if moment.is_stop()
            && let Some(aside) = aside.take()
        {
            text = format!("{text}\n{aside}");
        }
        let stance = if self.held(moment) == Some(Held::Asked) {
            Stance::Ask(text)
        } else {
            Stance::Block(text)
        };
        Decision {
            stance,
            to_agent: aside,
            to_user,
        }
    }

    /// All that is said besides a block.
    fn asides(&self, told: &[String]) -> Notes {
        let mut asides = Notes::default();
        // Hooks that share a cause, as the guards do for a command that cannot be read, share a message.
        let mut by_cause: IndexMap<&str, Vec<&(String, Broken)>> = IndexMap::new();
        for trouble @ (_, broken) in &self.troubles {
            by_cause.entry(&broken.cause).or_default().push(trouble);
        }
        for alike in by_cause.values() {
            let (_, broken) = alike[0];
            let hooks: Vec<&str> = alike.iter().map(|(hook, _)| hook.as_str()).collect();
            let in_full = hooks
                .iter()
                .any(|hook| !told.contains(&trouble_key(hook, broken)));
            let hooks = hooks.join(", ");
            asides
                .to_agent
                .push(wording::trouble_for_agent(&hooks, broken, in_full));
            asides
                .to_user
                .push(wording::trouble_for_user(&hooks, broken, in_full));
        }
        let mut to_both = Vec::new();
        if !self.mistakes.is_empty() {
            let in_full = self
                .mistakes
                .iter()
                .any(|it| !told.contains(&digest::of(it)));
            to_both.push(wording::mistakes(&self.mistakes, in_full));
        }
        let warnings: Vec<&Objection> = self
            .objections
            .iter()
            .filter(|objection| objection.response == Response::Warn)
            .collect();
        if !warnings.is_empty() {
            to_both.push(wording::warnings(&warnings));
        }
        asides.to_agent.extend_from_slice(&to_both);
        asides.to_user.extend(to_both);
        let signed = |note: &String| format!("hookd: {note}");
        asides
            .to_agent
            .extend(self.notes.to_agent.iter().map(signed));
        asides.to_user.extend(self.notes.to_user.iter().map(signed));
        asides
    }

    fn list(&mut self, project: &Project, name: &str, digest: impl FnOnce() -> Option<String>) {
        let paths = &mut self.visit_mut(project).paths;
        if paths.len() < MOST_PATHS {
            paths.push(Touched {
                path: name.into(),
                digest: digest(),
            });
        }
    }

    fn visit_mut(&mut self, project: &Project) -> &mut Visit {
        let known = self.visits.iter().position(|it| it.project == *project);
        let index = known.unwrap_or(self.visits.len());
        if known.is_none() {
            self.visits.push(Visit {
                project: project.clone(),
                paths: Vec::new(),
                checks: Vec::new(),
            });
        }
        &mut self.visits[index]
    }
}

fn push_once(list: &mut Vec<String>, text: String) {
    if !list.contains(&text) {
        list.push(text);
    }
}

fn trouble_key(hook: &str, broken: &Broken) -> String {
    digest::of_all([hook, &fingerprint::of(&broken.cause)])
}
