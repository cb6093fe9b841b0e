//! What the guards ask of the history beyond a file's owner: whose a stash or a file that no
//! checkpoint lists is, which credential files there are, and what an undo would write.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::handiwork::Handiwork;
use super::undo::{Past, UndoLog, UndoRequest};
use super::view::Turn;
use crate::base::files::Stamp;
use crate::base::text;
use crate::outcome::Broken;
use crate::tree::{Content, NotKept};

const NANOS_PER_MILLI: u64 = 1_000_000;

/// What `hookd undo` would do to one file.
pub(crate) struct PlannedUndo {
    pub path: PathBuf,
    /// The file would be there afterwards.
    pub exists: bool,
    /// What it would hold, where that is text that may be looked at.
    pub text: Option<String>,
    /// It brings back what was destroyed, and was not the agent's.
    pub restores_loss: bool,
}

impl Turn {
    /// Whether a file outside the project, or in a folder that no checkpoint lists, is this agent's
    /// own work.
    pub(crate) fn is_own_unlisted(&self, path: &Path) -> bool {
        self.handiwork().includes(path)
    }

    /// Whether this agent ran a step in this work tree at some time in a range of milliseconds.
    pub(crate) fn was_at_work(&self, millis: &RangeInclusive<u64>) -> bool {
        let from = millis.start() * NANOS_PER_MILLI;
        let to = (millis.end() + 1) * NANOS_PER_MILLI - 1;
        self.handiwork().overlaps(&(from..=to))
    }

    /// Whether the changes that git first took out of a file after some time were all this agent's.
    pub(crate) fn shelved_only_own_work(&self, name: &str, since_millis: u64) -> bool {
        // With no history, nothing is known to be the agent's.
        let Ok(ledger) = self.ledger() else {
            return false;
        };
        let mut shelved = ledger.shelved.iter();
        let first = shelved.find(|work| work.name == name && work.at >= since_millis);
        let authorship = first.and_then(|work| work.authorship.as_ref());
        authorship.is_some_and(|it| !it.agents.is_empty() && ledger.is_only_by(it, &self.actor.id))
    }

    /// The files in which the person's uncommitted work may have gone into a commit during a turn, each
    /// with a time, in milliseconds, by which that commit was there.
    pub(crate) fn swept_work(&self) -> Vec<(String, u64)> {
        // With no history, no commit is known to be the agent's either.
        self.ledger().map_or(Vec::new(), |it| it.swept.clone())
    }

    /// Whether a file is too large to be copied, or lies in a folder that is.
    pub(crate) fn is_past_saving(&self, path: &Path) -> bool {
        let name = self.store.project().name(path);
        // Where the history is lost, the next step begins a new one.
        let checkpoint = self.ledger().ok().and_then(|it| it.checkpoint.as_ref());
        Stamp::of(path).is_some_and(|stamp| stamp.size > self.settings.caps.file)
            || checkpoint.is_some_and(|checkpoint| checkpoint.leaves_out(&name))
    }

    /// The uncommitted credential files that the last checkpoint came across.
    pub(crate) fn credential_files(&self) -> Result<Vec<PathBuf>, Broken> {
        let entries = self.ledger()?.checkpoint.iter().flat_map(|it| &it.files);
        Ok(entries
            .filter(|(_, entry)| entry.content.why_not_kept() == Some(NotKept::Credential))
            .map(|(name, _)| self.store.project().path(name))
            .collect())
    }

    pub(crate) fn plan_undo(&self, request: &UndoRequest) -> Result<Vec<PlannedUndo>, Broken> {
        let records = UndoLog::new(&self.store)?.read(self.settings.keep)?;
        let past = Past::new(&self.store, &records);
        let restorations = match request {
            UndoRequest::LastTurn => past.last_turn(),
            UndoRequest::Paths(names) => names.iter().flat_map(|it| past.for_path(it)).collect(),
            UndoRequest::Redo => past.last_undo().map_or(Vec::new(), |(_, plan)| plan),
        };
        let mut planned = Vec::new();
        for restoration in restorations {
            let mut undone = records
                .iter()
                .filter(|it| restoration.undoes.contains(&it.id));
            let restores_loss = undone.any(|record| {
                let mut changes = record.changes.iter();
                changes.any(|change| change.is_loss && change.name == restoration.name)
            });
            planned.push(PlannedUndo {
                path: self.store.project().path(&restoration.name),
                exists: restoration.target.exists(),
                text: self.text_of(&restoration.name, &restoration.target),
                restores_loss,
            });
        }
        Ok(planned)
    }

    fn text_of(&self, name: &str, content: &Content) -> Option<String> {
        if matches!(content, Content::Credential { .. }) {
            return None;
        }
        // The write is then judged as one whose text is not known, which is stricter.
        let version = self.store.load(name, content).ok()?;
        let bytes = version.bytes()?;
        (!text::is_binary(bytes)).then(|| text::decode(bytes).into_owned())
    }

    fn handiwork(&self) -> &Handiwork {
        self.handiwork.get_or_init(|| {
            // With no history or no records, nothing is known to be the agent's.
            let Ok(ledger) = self.ledger() else {
                return Handiwork::default();
            };
            let is_this_agent = |agent: &_| ledger.answers_for(&self.actor.id, agent);
            Handiwork::load(&self.store, is_this_agent).unwrap_or_default()
        })
    }
}
