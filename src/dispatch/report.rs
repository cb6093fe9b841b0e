//! All that the hooks said about one event, and the one decision that it comes to.

use super::wording;
use crate::base::digest;
use crate::check::{HookResult, Notes};
use crate::event::Moment;
use crate::journal::{Held, Touched, fingerprint};
use crate::outcome::{Broken, BrokenKind, Decision, Failure, Outcome, Stance};
use crate::policy::{Hook, Response};
use crate::project::Project;
use crate::secret;

/// The most paths that one record lists.
const MOST_PATHS: usize = 50;
/// A larger file is not read for its digest.
const LARGEST_DIGESTED: u64 = 4 << 20;

#[derive(Default)]
pub(crate) struct EventReport {
    /// One for each work tree, and so for each record in a journal.
    pub visits: Vec<Visit>,
    /// The visit that [`EventReport::add`] adds to.
    pub current: usize,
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
}

pub(crate) struct Visit {
    pub project: Project,
    pub paths: Vec<Touched>,
    pub checks: Vec<HookResult>,
}

pub(crate) struct Objection {
    pub hook: String,
    pub response: Response,
    pub failure: Failure,
}

impl EventReport {
    pub(crate) fn enter(&mut self, project: &Project) {
        self.current = self
            .visits
            .iter()
            .position(|visit| visit.project == *project)
            .unwrap_or_else(|| {
                self.visits.push(Visit {
                    project: project.clone(),
                    paths: Vec::new(),
                    checks: Vec::new(),
                });
                self.visits.len() - 1
            });
    }

    /// Lists a path in the journal, with a digest of what it holds now if `digest` is set.
    pub(crate) fn touch(&mut self, project: &Project, name: &str, digest: bool) {
        self.enter(project);
        let paths = &mut self.visits[self.current].paths;
        let path = project.path(name);
        if paths.len() < MOST_PATHS {
            let fit = || {
                path.metadata()
                    .is_ok_and(|found| found.is_file() && found.len() <= LARGEST_DIGESTED)
            };
            let content = (digest && fit() && !secret::is_credential_path(&path))
                .then(|| std::fs::read(&path).ok());
            paths.push(Touched {
                path: name.into(),
                digest: content.flatten().map(digest::of),
            });
        }
    }

    /// Takes in a hook's answer, all of which counts.
    pub(crate) fn add(&mut self, hook: &Hook, ran: HookResult) {
        self.object(hook, &ran);
        self.record(ran);
    }

    /// Takes in the failures of a hook's answer.
    pub(crate) fn object(&mut self, hook: &Hook, ran: &HookResult) {
        for outcome in &ran.outcomes {
            let Outcome::Fail(failure) = outcome else {
                continue;
            };
            match self
                .objections
                .iter_mut()
                .find(|known| known.hook == hook.id)
            {
                Some(Objection { failure: known, .. }) => {
                    known.findings.extend_from_slice(&failure.findings);
                    if !known.advice.contains(&failure.advice) {
                        known.advice = format!("{}\n{}", known.advice, failure.advice);
                    }
                }
                None => self.objections.push(Objection {
                    hook: hook.id.clone(),
                    response: hook.action,
                    failure: failure.clone(),
                }),
            }
        }
    }

    /// Takes in a hook's answer for the journal, and its troubles for telling.
    pub(crate) fn record(&mut self, ran: HookResult) {
        for outcome in &ran.outcomes {
            if let Outcome::Broken(broken) = outcome {
                self.trouble(&ran.hook, broken);
            }
        }
        let Some(visit) = self
            .visits
            .get_mut(self.current)
            .filter(|_| !ran.outcomes.had_nothing_to_check())
        else {
            return;
        };
        match visit.checks.iter_mut().find(|known| known.hook == ran.hook) {
            Some(known) => {
                known.outcomes.extend(ran.outcomes);
                known.took += ran.took;
            }
            None => visit.checks.push(ran),
        }
    }

    /// A part of hookd itself gave no verdict.
    pub(crate) fn broken(&mut self, part: &str, broken: Broken) {
        self.record(HookResult {
            hook: part.into(),
            outcomes: broken.into(),
            took: std::time::Duration::ZERO,
        });
    }

    /// Once for an event, however many of its files could not be written.
    pub(crate) fn lost_state(&mut self, error: &std::io::Error) {
        const PART: &str = "the journal and the stop checks";
        if !self.troubles.iter().any(|(part, _)| part == PART) {
            let remedy = "Make that folder writable, or set `HOOKD_HOME` to one that is.";
            self.trouble(
                PART,
                &Broken::new(
                    BrokenKind::State,
                    format!("hookd cannot keep its state: {error}"),
                    remedy,
                ),
            );
        }
    }

    pub(crate) fn mistake(&mut self, mistake: String) {
        if !self.mistakes.contains(&mistake) {
            self.mistakes.push(mistake);
        }
    }

    pub(crate) fn add_notes(&mut self, notes: Notes) {
        for (known, new) in [
            (&mut self.notes.to_user, notes.to_user),
            (&mut self.notes.to_agent, notes.to_agent),
        ] {
            let fresh: Vec<String> = new
                .into_iter()
                .filter(|note| !known.contains(note))
                .collect();
            known.extend(fresh);
        }
    }

    /// The gravest response that a failure asks for.
    pub(crate) fn response(&self) -> Option<Response> {
        self.objections
            .iter()
            .map(|objection| objection.response)
            .max()
    }

    /// What came of the failures, for the journal.
    pub(crate) fn held(&self, moment: Moment) -> Option<Held> {
        match self.response() {
            Some(Response::Ask) if moment == Moment::BeforeTool => Some(Held::Asked),
            Some(Response::Ask | Response::Block) => Some(Held::Blocked),
            Some(Response::Warn) => self.released.or(Some(Held::Warned)),
            None => self.released,
        }
    }

    /// The keys of what this event tells in full for the first time.
    pub(crate) fn untold(&self, told: &[String]) -> Vec<String> {
        let troubles = self.troubles.iter().map(|(hook, broken)| key(hook, broken));
        troubles
            .chain(self.mistakes.iter().map(digest::of))
            .filter(|key| !told.contains(key))
            .collect()
    }

    /// `told` holds the keys of what the session has already heard in full.
    pub(crate) fn decide(&self, moment: Moment, told: &[String]) -> Decision {
        let mut to_agent = Vec::new();
        let mut to_user = Vec::new();
        for (hook, broken) in &self.troubles {
            let in_full = !told.contains(&key(hook, broken));
            to_agent.push(wording::trouble_for_agent(hook, broken, in_full));
            to_user.push(wording::trouble_for_user(hook, broken, in_full));
        }
        if !self.mistakes.is_empty() {
            let in_full = self
                .mistakes
                .iter()
                .any(|mistake| !told.contains(&digest::of(mistake)));
            to_agent.push(wording::mistakes(&self.mistakes, in_full));
            to_user.push(wording::mistakes(&self.mistakes, in_full));
        }
        let (warnings, holding): (Vec<&Objection>, Vec<&Objection>) = self
            .objections
            .iter()
            .partition(|objection| objection.response == Response::Warn);
        if !warnings.is_empty() {
            to_agent.push(wording::warnings(&warnings));
            to_user.push(wording::warnings(&warnings));
        }
        to_agent.extend(
            self.notes
                .to_agent
                .iter()
                .map(|note| format!("hookd: {note}")),
        );
        to_user.extend(
            self.notes
                .to_user
                .iter()
                .map(|note| format!("hookd: {note}")),
        );

        let to_user = wording::joined(&to_user, wording::LIMIT);
        if holding.is_empty() {
            let to_agent = wording::joined(&to_agent, wording::LIMIT).filter(|_| !moment.is_stop());
            return Decision {
                stance: Stance::Proceed,
                to_agent,
                to_user,
            };
        }
        let mut aside = wording::joined(&to_agent, wording::LIMIT / 3);
        let room = wording::LIMIT - aside.as_ref().map_or(0, |aside| aside.chars().count() + 2);
        let mut text = wording::block(&holding, moment, self.closing.as_deref(), room);
        if let Some(aside) = aside.take_if(|_| moment.is_stop()) {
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

    fn trouble(&mut self, hook: &str, broken: &Broken) {
        if !self
            .troubles
            .iter()
            .any(|(known, earlier)| known == hook && earlier.cause == broken.cause)
        {
            self.troubles.push((hook.into(), broken.clone()));
        }
    }
}

fn key(hook: &str, broken: &Broken) -> String {
    digest::of_all([hook, &fingerprint::of(&broken.cause)])
}
