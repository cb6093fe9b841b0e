//! Feeds the comparison from two commits, for the work of a loop's task.

use super::change::{ProjectView, with_unix_line_endings};
use super::compare::compare;
use super::finding::{Certainty, Differences};
use super::{committed, reverts};
use crate::base::text;
use crate::git::Git;
use crate::outcome::{Broken, Outcome};

struct Commit<'c> {
    git: &'c Git,
    id: &'c str,
}

/// Judges all that differs between two commits.
pub(crate) fn between_commits(git: &Git, from: &str, to: &str) -> Vec<Outcome> {
    match differences(git, from, to) {
        Ok(found) => found.outcomes(Certainty::Likely),
        Err(broken) => vec![broken.into()],
    }
}

fn differences(git: &Git, from: &str, to: &str) -> Result<Differences, Broken> {
    let changes = committed::changes(git, from, to)?;
    let project = Commit { git, id: to };
    let mut found = compare(&changes, &project)?;
    reverts::excuse(git, from, &changes, &project, &mut found)?;
    Ok(found)
}

impl ProjectView for Commit<'_> {
    fn read(&self, path: &str) -> Result<Option<String>, Broken> {
        let bytes = self.git.show(self.id, path)?;
        Ok(bytes.map(|bytes| with_unix_line_endings(&text::decode(&bytes))))
    }

    fn holding(&self, texts: &[&str]) -> Result<Vec<String>, Broken> {
        self.git.holding(Some(self.id), texts)
    }

    fn files(&self) -> Result<Vec<String>, Broken> {
        self.git.changed(None, self.id)
    }

    fn is_ignored(&self, path: &str) -> Result<bool, Broken> {
        Ok(!self.git.ignored(&[path])?.is_empty())
    }
}
