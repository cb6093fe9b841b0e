//! Keeping the store within its caps on size and age.

use std::collections::{HashMap, HashSet};
use std::io;
use std::time::Duration;

use super::History;
use crate::base::{clock, files};
use crate::tree::Content;
use crate::turn::undo::{self, UndoLog};

const DAY_MILLIS: u64 = 24 * 60 * 60 * 1000;
/// The store may pass its cap by this share of it before it is pruned.
const SLACK: u64 = 8;
/// A copy that nothing refers to may belong to an event that has not yet stored its ledger.
const GRACE_MILLIS: u64 = 10 * 60 * 1000;
/// How long the copy of a credential file that a step destroyed is kept.
const CREDENTIAL_KEPT: Duration = Duration::from_hours(24);

impl History {
    pub(super) fn prune_if_due(&mut self) {
        if self.actor.is_selftest || self.lock.is_err() {
            return;
        }
        let expired = self.expire_credentials();
        self.note_write(expired);
        let now = clock::now();
        if self.ledger.pruned + DAY_MILLIS > now
            && self.ledger.added_bytes < self.settings.total / SLACK
        {
            return;
        }
        let pruned = self.prune(now);
        self.note_write(pruned);
        self.ledger.pruned = now;
        self.ledger.added_bytes = 0;
        self.is_dirty = true;
    }

    fn expire_credentials(&self) -> io::Result<()> {
        for copy in self.store.credential_copies()? {
            if files::is_older(&copy.path, CREDENTIAL_KEPT) {
                files::remove(&copy.path)?;
            }
        }
        Ok(())
    }

    /// What the present needs always stays. Of the past, what a person lost goes last, and
    /// otherwise the oldest first.
    fn prune(&mut self, now: u64) -> io::Result<()> {
        let steps = self.steps().clone();
        let saved_outside = steps.iter().flat_map(|step| step.outside.values());
        let needed: HashSet<&str> = self
            .ledger
            .contents()
            .chain(saved_outside.map(|entry| &entry.content))
            .filter_map(Content::copy_name)
            .collect();
        let records = UndoLog::new(&self.store)?.read(self.settings.keep)?;
        let worth: HashMap<&str, undo::Worth> = undo::worth_of_copies(&records);

        let mut copies = self.store.copies()?;
        copies.retain(|copy| !copy.is_credential);
        let mut size: u64 = copies.iter().map(|copy| copy.size).sum();
        copies.retain(|copy| !needed.contains(copy.name.as_str()));
        copies.sort_by_key(|copy| worth.get(copy.name.as_str()).copied());
        for copy in copies {
            let is_unused =
                !worth.contains_key(copy.name.as_str()) && copy.written + GRACE_MILLIS < now;
            if is_unused || size > self.settings.total {
                files::remove(&copy.path)?;
                size -= copy.size;
            }
        }
        Ok(())
    }
}
