//! The selftest's side channel. A one-time token marks an event as a trial of one hook, keeps it
//! out of the journal, and brings back what that hook said, so that the selftest need not guess it
//! from the reply's wording.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::report::EventReport;
use crate::base::{digest, env, files, store};
use crate::outcome::Outcome;
use crate::state;

pub(crate) struct Trace {
    /// The only hook that runs.
    pub hook: String,
    token: String,
}

/// What the hook on trial made of an event.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Seen {
    /// Each finding's rule and message, and each note.
    pub said: Vec<String>,
    pub failed: bool,
    /// Cause and remedy.
    pub broken: Option<(String, String)>,
    pub skipped: Option<String>,
}

/// Makes a token for one event.
pub(crate) fn issue(hook: &str) -> io::Result<String> {
    let token = digest::random(16)?;
    store::save(&path(&token, "issued")?, &hook).map(|()| token)
}

/// What came of a token's event, or `None` if hookd never got it.
pub(crate) fn collect(token: &str) -> io::Result<Option<Seen>> {
    let seen = store::load(&path(token, "seen")?).cached();
    files::remove(&path(token, "seen")?)?;
    files::remove(&path(token, "issued")?).map(|()| seen)
}

impl Trace {
    /// Spends the token in the environment. With none, or a spent or made-up one, the event is an
    /// ordinary event.
    pub(super) fn claim() -> Option<Self> {
        let token = env::get(env::HOOKD_SELFTEST)?;
        let issued = path(&token, "issued").ok()?;
        let hook = store::load(&issued).cached()?;
        std::fs::remove_file(issued)
            .ok()
            .map(|()| Self { hook, token })
    }

    pub(super) fn finish(&self, report: &EventReport) {
        let findings = report
            .objections
            .iter()
            .flat_map(|objection| &objection.failure.findings);
        let said = findings.map(|finding| format!("{} {}", finding.rule, finding.message));
        let mut outcomes = report
            .visits
            .iter()
            .flat_map(|visit| &visit.checks)
            .flat_map(|ran| &ran.outcomes);
        let seen = Seen {
            said: said
                .chain(
                    report
                        .notes
                        .to_agent
                        .iter()
                        .chain(&report.notes.to_user)
                        .cloned(),
                )
                .collect(),
            failed: !report.objections.is_empty(),
            broken: report
                .troubles
                .first()
                .map(|(_, broken)| (broken.cause.clone(), broken.remedy.clone())),
            skipped: outcomes.find_map(|outcome| match outcome {
                Outcome::Skipped(reason) => Some(reason.to_string()),
                _ => None,
            }),
        };
        // With nothing to collect, the selftest fails the hook.
        let _ = path(&self.token, "seen").and_then(|path| store::save(&path, &seen));
    }
}

fn path(token: &str, stage: &str) -> io::Result<PathBuf> {
    Ok(state::SELFTEST
        .path()?
        .join(format!("{}.{stage}", digest::of(token))))
}
