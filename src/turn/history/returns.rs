//! The person's content stays theirs when an agent takes it out of a file and puts it back, by way
//! of a patch, a copy or a stash that does not apply cleanly, and when an agent commits it.

use super::History;
use super::arrivals::{Cause, Transition};
use crate::base::clock;
use crate::tree::{Checkpoint, Content, FileChange, Standing};
use crate::turn::ledger::Authorship;
use crate::turn::undo::Moves;

/// What is set aside or swept up matters for a few steps, and every step reads the whole ledger.
const MOST_REMEMBERED: usize = 100;

impl History {
    /// `authorship` is the file's before this change, and gains the person if their work returns.
    pub(super) fn follow_persons_content(
        &mut self,
        transition: &Transition,
        moves: &Moves,
        authorship: &mut Authorship,
    ) {
        let Transition { change, cause } = transition;
        if *cause == Cause::Reverted || !change.after.exists() {
            if authorship.with_person && !moves.has_moved(&change.name) {
                self.note_departure(change);
            }
        } else if self.take_departed(change) {
            authorship.with_person = true;
            authorship.was_replaced = false;
        }
    }

    /// The agent owes the conflict that it brought about, and has written none of the lines in it.
    pub(super) fn return_stash_to_person(&mut self, name: &str) {
        let latest = self.ledger.shelved.iter().rfind(|work| work.name == name);
        let authorship = latest.and_then(|work| work.authorship.as_ref());
        if authorship.is_none_or(|it| it.with_person) {
            self.ledger.authors.remove(name);
        }
    }

    /// For a checkpoint with another `HEAD`. `git add -A` takes the person's work along, and that commit
    /// is then not the agent's to drop.
    pub(super) fn note_swept_work(&mut self, now: &Checkpoint) {
        let ledger = &mut self.ledger;
        for (name, entry) in ledger.checkpoint.iter().flat_map(|it| &it.files) {
            let is_persons = ledger.authors.get(name).is_none_or(|it| it.with_person);
            let was_uncommitted = matches!(entry.standing, Standing::Changed | Standing::Untracked);
            if is_persons
                && was_uncommitted
                && entry.content.exists()
                && !now.files.contains_key(name)
            {
                ledger.swept.push((name.clone(), clock::now()));
            }
        }
        let excess = ledger.swept.len().saturating_sub(MOST_REMEMBERED);
        ledger.swept.drain(..excess);
    }

    fn note_departure(&mut self, change: &FileChange) {
        let departed = &mut self.ledger.departed;
        departed.drain(..departed.len().saturating_sub(MOST_REMEMBERED - 1));
        departed.push((change.name.clone(), change.before.clone()));
    }

    fn take_departed(&mut self, change: &FileChange) -> bool {
        let departed = &mut self.ledger.departed;
        let count = departed.len();
        departed.retain(|(name, old)| *name != change.name || !is_same(old, &change.after));
        departed.len() < count
    }
}

fn is_same(old: &Content, new: &Content) -> bool {
    match (old, new) {
        (Content::Copy { blob: old, .. }, Content::Copy { blob: new, .. }) => old == new,
        // With no copy, only its size is known.
        (Content::NotKept { stamp: old, .. }, Content::NotKept { stamp: new, .. }) => {
            old.size == new.size
        }
        _ => old == new,
    }
}
