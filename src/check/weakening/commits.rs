//! Feeds the comparison from two commits, for the work of a loop's task.

use super::change::{FileChange, ProjectView, with_unix_line_endings};
use super::compare::{compare, reads};
use super::finding::{Certainty, Differences};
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
    let mut names = git.changed(Some(from), to)?;
    names.retain(|name| reads(name));
    let wanted: Vec<_> = names
        .iter()
        .flat_map(|name| [(from, name.as_str()), (to, name.as_str())])
        .collect();
    let versions = git.show_all(&wanted)?;
    let mut changes = Vec::new();
    for (name, sides) in names.iter().zip(versions.chunks_exact(2)) {
        let before = sides[0].as_deref().map(text::decode);
        let after = sides[1].as_deref().map(text::decode);
        changes.push(FileChange::new(name, before.as_deref(), after.as_deref()));
    }
    compare(&changes, &Commit { git, id: to })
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
