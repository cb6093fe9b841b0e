//! Taking a checkpoint, and accounting for all that differs from the one before.

use super::History;
use super::arrivals::{Arrivals, Transition};
use crate::outcome::Broken;
use crate::tree::{Checkpoint, FileChange, Scan, Standing};

impl History {
    /// If this fails, the ledger is as it was, and the next checkpoint finds the same changes.
    pub(super) fn observe(&mut self) -> Result<(), Broken> {
        let (scan, changes) = self.with_copier(|history, copier| {
            let earlier = history.ledger.checkpoint.as_ref();
            let coverage = history.settings.coverage();
            let scan = Checkpoint::take(history.project(), coverage, earlier, copier)?;
            let changes = match earlier {
                Some(earlier) => scan.changes_since(earlier, &history.store, copier)?,
                None => Vec::new(),
            };
            Ok::<_, Broken>((scan, changes))
        })?;
        let owed_since = self.owed_since();
        let transitions = self.explain(&scan, changes, owed_since)?;
        self.ledger.has_gap |= scan.lost_its_base && owed_since.is_some();
        let earlier = self.ledger.checkpoint.as_ref();
        self.has_head_moved = earlier.is_some_and(|it| it.head != scan.checkpoint.head);
        if self.has_head_moved && owed_since.is_some() {
            self.note_swept_work(&scan.checkpoint);
        }
        self.note_possible_commit();
        self.record(&transitions);
        self.note_possible_commit();

        let files = &scan.checkpoint.files;
        self.ledger
            .authors
            .retain(|name, _| files.contains_key(name));
        self.ledger.checkpoint = Some(scan.checkpoint);
        self.has_observed = true;
        self.is_dirty = true;
        Ok(())
    }

    /// Catches up on the files that are known and on those `named`, with no git if none has changed.
    pub(super) fn look_at(&mut self, named: &[String], known_too: bool) -> Result<(), Broken> {
        let Some(checkpoint) = self
            .ledger
            .checkpoint
            .as_ref()
            .filter(|_| !self.has_observed)
        else {
            return Ok(());
        };
        let project = self.project();
        let mut ignored = Vec::new();
        let mut needs_git = false;
        let known = checkpoint.files.keys().filter(|_| known_too);
        for name in named.iter().chain(known) {
            match checkpoint.files.get(name) {
                Some(entry) if entry.is_current(&project.path(name)) => {}
                Some(entry) if entry.standing == Standing::Ignored => ignored.push(name.clone()),
                Some(_) => needs_git = true,
                None => needs_git |= self.may_have_changed_unseen(checkpoint, name),
            }
        }
        if needs_git {
            return self.observe();
        }
        // A database may change all the time, and git has nothing to say about it.
        let mut transitions = Vec::new();
        for name in ignored {
            transitions.extend(self.renew_entry(&name).map(Transition::made));
        }
        self.record(&transitions);
        Ok(())
    }

    fn note_possible_commit(&mut self) {
        for account in self.ledger.accounts.values_mut() {
            for debt in account.debts.values_mut() {
                debt.may_be_committed |= self.has_head_moved;
            }
        }
    }

    /// Copies a known file again, and gives how it has changed, if it has.
    pub(super) fn renew_entry(&mut self, name: &str) -> Option<FileChange> {
        let old = self.ledger.entry(name)?.clone();
        let new = self.with_copier(|_, copier| copier.entry(name, old.standing, Some(&old)));
        let change = FileChange {
            name: name.to_owned(),
            before: old.content,
            after: new.content.clone(),
            was: old.standing,
            now: new.standing,
        };
        let files = &mut self.ledger.checkpoint.as_mut()?.files;
        files.insert(name.to_owned(), new);
        self.is_dirty = true;
        (change.before != change.after).then_some(change)
    }

    /// For a file that the checkpoint has no entry for.
    fn may_have_changed_unseen(&self, checkpoint: &Checkpoint, name: &str) -> bool {
        // A file that is not there has nothing in it to be mistaken for the agent's.
        let Ok(metadata) = self.project().path(name).symlink_metadata() else {
            return false;
        };
        !metadata.is_dir() && !checkpoint.is_later_than((&metadata).into())
    }

    fn explain(
        &mut self,
        scan: &Scan,
        changes: Vec<FileChange>,
        owed_since: Option<u64>,
    ) -> Result<Vec<Transition>, Broken> {
        let mentions_stash = self.steps().iter().any(|it| it.label.contains("stash"));
        let Some(earlier) = &self.ledger.checkpoint else {
            return Ok(Vec::new());
        };
        let Some(git) = self.project().git() else {
            return Ok(changes.into_iter().map(Transition::made).collect());
        };
        let arrivals = Arrivals {
            git: &git,
            store: &self.store,
            earlier,
            scan,
            owed_since,
            mentions_stash,
        };
        arrivals.explain(changes)
    }
}
