//! What a checkpoint needs from git besides its status. Each part is asked for again only when the
//! files in which git keeps it have changed, so most checkpoints run git once.

use serde::{Deserialize, Serialize};

use crate::base::files::Stamp;
use crate::git::{HeadMove, Unwatched};
use crate::outcome::Broken;
use crate::project::Project;

/// So many of the reflog's newest entries mark the place up to which it has been read. One would
/// not do: `HEAD` can make the same move twice in a second.
const LANDMARK_LENGTH: usize = 6;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct GitNotes {
    pub unwatched: Unwatched,
    /// The newest stashes.
    pub stashes: Vec<String>,
    /// The newest entries of the reflog, the newest first.
    landmark: Vec<HeadMove>,
    stamps: GitStamps,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct GitStamps {
    index: Option<Stamp>,
    reflog: Option<Stamp>,
    stashes: Option<Stamp>,
}

impl GitNotes {
    /// The notes as they are now, and the moves of `HEAD` since the `earlier` ones, oldest first.
    pub(super) fn renew(
        project: &Project,
        head: Option<&str>,
        earlier: Option<&Self>,
    ) -> Result<(Self, Option<Vec<HeadMove>>), Broken> {
        let Some(git) = project.git() else {
            return Ok((Self::default(), Some(Vec::new())));
        };
        let mut notes = earlier.cloned().unwrap_or_default();
        let stamps = GitStamps::read(project);
        if stamps.index != notes.stamps.index {
            notes.unwatched = git.unwatched()?;
            // A sparse checkout marks every file that it leaves out, and those may be very many.
            let is_there = |name: &String| project.path(name).symlink_metadata().is_ok();
            notes.unwatched.files.retain(|name, _| is_there(name));
        }
        if stamps.stashes != notes.stamps.stashes {
            notes.stashes = git.stashes()?;
        }
        let mut moves = Some(Vec::new());
        if stamps.reflog != notes.stamps.reflog && head.is_some() {
            let log = git.head_moves()?;
            moves = moves_since(&notes.landmark, &log);
            notes.landmark = log.into_iter().take(LANDMARK_LENGTH).collect();
        }
        notes.stamps = stamps;
        Ok((notes, moves))
    }
}

impl GitStamps {
    fn read(project: &Project) -> Self {
        let own = project.git_dir.clone().unwrap_or_default();
        let common = project.common_dir().unwrap_or_default();
        // With reftable, one list of tables changes with every ref and reflog.
        let tables = "reftable/tables.list";
        Self {
            index: Stamp::of(&own.join("index")),
            reflog: Stamp::of(&own.join("logs/HEAD")).or_else(|| Stamp::of(&own.join(tables))),
            stashes: Stamp::of(&common.join("logs/refs/stash"))
                .or_else(|| Stamp::of(&common.join(tables))),
        }
    }
}

/// `None` if the `log`, which has the newest first, no longer holds the landmark.
fn moves_since(landmark: &[HeadMove], log: &[HeadMove]) -> Option<Vec<HeadMove>> {
    let count = if landmark.is_empty() {
        log.len()
    } else {
        log.windows(landmark.len())
            .position(|window| window == landmark)?
    };
    Some(log[..count].iter().rev().cloned().collect())
}
