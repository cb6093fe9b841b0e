//! What `git stash` moves. Work from before the turn is not the agent's when it comes back; its own
//! stays its own.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::git::Git;
use crate::outcome::Broken;
use crate::project::Project;

/// Each stash costs a few runs of git, so only the newest are looked into.
const MOST: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stashes {
    /// The stashes that were there when the turn began. Their commits outlast a pop.
    older: Vec<String>,
    /// Files with changes from before the turn that a stash has moved in it.
    pub moved: BTreeSet<String>,
}

impl Stashes {
    /// A list that cannot be read is empty, which makes a popped file the agent's: checking too
    /// much is the safer mistake.
    pub(crate) fn of(project: &Project) -> Self {
        let log = project.common_dir().and_then(|git| {
            files::read_text(&git.join("logs/refs/stash"))
                .ok()
                .flatten()
        });
        let commits = log
            .iter()
            .flat_map(|log| log.lines().rev())
            .filter_map(|entry| entry.split(' ').nth(1));
        Self {
            older: commits.take(MOST).map(str::to_owned).collect(),
            moved: BTreeSet::new(),
        }
    }

    /// The files that a pop may bring without their being the agent's work.
    pub(crate) fn names(&self, git: &Git) -> Result<BTreeSet<String>, Broken> {
        let mut names = self.moved.clone();
        for stash in &self.older {
            let Some(base) = git.resolve(&format!("{stash}^1"))? else {
                continue;
            };
            names.extend(git.changed(Some(&base), stash)?);
            if let Some(untracked) = git.resolve(&format!("{stash}^3"))? {
                names.extend(git.changed(None, &untracked)?);
            }
        }
        Ok(names)
    }
}
