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

pub(crate) struct SelftestChannel {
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
    store::save(&path(&token, "issued")?, &hook)?;
    Ok(token)
}

/// What came of a token's event, or `None` if hookd never got it.
pub(crate) fn collect(token: &str) -> io::Result<Option<Seen>> {
    let seen = store::load(&path(token, "seen")?).intact();
    files::remove(&path(token, "seen")?)?;
    files::remove(&path(token, "issued")?)?;
    seen
}

impl SelftestChannel {
    /// Spends the token in the environment. With none, or a spent or made-up one, the event is an
    /// ordinary event.
    pub(super) fn claim() -> Option<Self> {
        let token = env::get(env::HOOKD_SELFTEST)?;
        // Whatever fails here, every hook runs.
        let issued = path(&token, "issued").ok()?;
        let hook = store::load(&issued).cached()?;
        std::fs::remove_file(issued).ok()?;
        Some(Self { hook, token })
    }

    pub(super) fn send(&self, report: &EventReport) {
        let mut seen = Seen {
            failed: !report.objections.is_empty(),
            ..Seen::default()
        };
        for objection in &report.objections {
            for finding in &objection.failure.findings {
                seen.said
                    .push(format!("{} {}", finding.rule, finding.message));
            }
        }
        seen.said.extend_from_slice(&report.notes.to_agent);
        seen.said.extend_from_slice(&report.notes.to_user);
        if let Some((_, broken)) = report.troubles.first() {
            seen.broken = Some((broken.cause.clone(), broken.remedy.clone()));
        }
        let results = report.visits.iter().flat_map(|visit| &visit.checks);
        seen.skipped =
            results
                .flat_map(|result| &result.outcomes)
                .find_map(|outcome| match outcome {
                    Outcome::Skipped(reason) => Some(reason.to_string()),
                    _ => None,
                });
        // With nothing to collect, the selftest fails the hook.
        let _ = path(&self.token, "seen").and_then(|path| store::save(&path, &seen));
    }
}

fn path(token: &str, stage: &str) -> io::Result<PathBuf> {
    let name = format!("{}.{stage}", digest::of(token));
    Ok(state::SELFTEST.path()?.join(name))
}
