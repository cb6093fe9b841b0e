//! Writing what steps did into the undo log, and noticing what they destroyed.

use super::History;
use super::arrivals::{Cause, Transition};
use super::maker::Maker;
use crate::secret;
use crate::tree::{Content, FileChange, NotKept, Standing, TreeEntry};
use crate::turn::running::{Phase, RunningStep};
use crate::turn::undo::{self, Doer, Entry, LoggedChange, Loss, LossKind, Moves, UndoLog};

/// So many files outside the project are remembered as an agent's own.
const MOST_LEFT_OUTSIDE: usize = 100;

/// The changes of one checkpoint, by the step that made them.
pub(super) type PendingLog = Vec<(Doer, Vec<LoggedChange>)>;

impl History {
    /// The step of the event at hand.
    pub(super) fn doer(&self, label: &str) -> Doer {
        Doer {
            agent: self.actor.id.clone(),
            turn: self.actor.turn.clone(),
            label: label.to_owned(),
            is_sure: true,
        }
    }

    /// Adds a change to the `log`, and says whether it was a loss.
    pub(super) fn log_change(
        &mut self,
        transition: &Transition,
        maker: &Maker,
        moves: &Moves,
        log: &mut PendingLog,
    ) -> bool {
        let change = &transition.change;
        let Some(doer) = doer_of(maker).filter(|_| self.settings.undo) else {
            return false;
        };
        let is_suspect = match maker {
            Maker::Unsure(steps) => steps.iter().any(|step| self.may_have_done_it(step)),
            Maker::Editor(_) | Maker::Commands(_) => true,
        };
        let is_revert = matches!(transition.cause, Cause::Reverted | Cause::Overwritten);
        let mut logged =
            LoggedChange::new(&change.name, change.before.clone(), change.after.clone());
        if is_suspect && !moves.has_moved(&change.name) && self.is_not_the_doers(change, &doer) {
            self.note_loss(change, is_revert, &doer, &mut logged);
        }
        let is_loss = logged.is_loss;
        match log.iter_mut().find(|(known, _)| *known == doer) {
            Some((_, changes)) => changes.push(logged),
            None => log.push((doer, vec![logged])),
        }
        is_loss
    }

    /// The ledger must still have the checkpoint from before these changes.
    pub(super) fn write_log(&mut self, log: PendingLog) {
        if self.actor.is_selftest {
            return;
        }
        for (doer, mut changes) in log {
            changes.extend(self.unchanged_partners(&changes));
            let written =
                UndoLog::new(&self.store).and_then(|log| log.append(Entry::Step(doer), changes));
            self.note_write(written);
        }
    }

    /// For a file outside the project, which was `saved` before the step.
    pub(super) fn record_outside(&mut self, name: &str, saved: &TreeEntry, doer: &Doer) {
        let now = self.copy_entry(name, Standing::Untracked);
        if !self.settings.undo || now.content == saved.content {
            return;
        }
        let change = FileChange {
            name: name.to_owned(),
            before: saved.content.clone(),
            after: now.content,
            was: Standing::Untracked,
            now: Standing::Untracked,
        };
        let left = &mut self.ledger.left_outside;
        let is_agents =
            !change.before.exists() || left.contains(&(name.into(), change.before.clone()));
        left.retain(|(known, _)| known != name);
        let mut logged = LoggedChange::new(name, change.before.clone(), change.after.clone());
        if !is_agents {
            self.note_loss(&change, false, doer, &mut logged);
        }
        if is_agents || logged.is_loss {
            let left = &mut self.ledger.left_outside;
            left.drain(..left.len().saturating_sub(MOST_LEFT_OUTSIDE - 1));
            left.push((change.name, change.after));
        }
        self.is_dirty = true;
        self.write_log(vec![(doer.clone(), vec![logged])]);
    }

    /// A formatter's change is a part of the turn, so that the turn can still be undone.
    pub(super) fn log_rewrite(&mut self, change: &FileChange) {
        if self.settings.undo {
            let logged =
                LoggedChange::new(&change.name, change.before.clone(), change.after.clone());
            self.write_log(vec![(self.doer("the formatter"), vec![logged])]);
        }
    }

    /// Whether a step that nobody waits for is suspected of a loss. Once its turn is over, a server
    /// may still run in the background, and the person deletes files as on any other day.
    fn may_have_done_it(&self, step: &RunningStep) -> bool {
        let account = self.ledger.accounts.get(&step.agent.session);
        step.phase == Phase::Abandoned
            || account.is_some_and(|it| it.is_open && it.turn == step.turn)
    }

    /// For a committed file in which only the person has uncommitted work: whether it was written over
    /// without that work, however much else of it is left.
    fn drops_persons_lines(&self, change: &FileChange) -> bool {
        let authorship = self.ledger.authors.get(&change.name);
        let is_only_persons = authorship.is_none_or(|it| it.agents.is_empty());
        let head = self
            .ledger
            .checkpoint
            .as_ref()
            .and_then(|it| it.head.as_deref());
        let Some(head) = head.filter(|_| is_only_persons && !self.is_editing_parts) else {
            return false;
        };
        // In a merge, the lines that `HEAD` lacks may be another commit's.
        change.was == Standing::Changed
            && !self.project().is_merging()
            && undo::drops_uncommitted_lines(&self.store, change, head)
    }

    fn is_not_the_doers(&self, change: &FileChange, doer: &Doer) -> bool {
        if !change.replaces_uncommitted() {
            return false;
        }
        let Some(authorship) = self.ledger.authors.get(&change.name) else {
            return true;
        };
        let mut sessions = authorship.agents.iter().map(|agent| &agent.session);
        let is_anothers = sessions.any(|it| !self.ledger.continues(&doer.agent.session, it));
        (authorship.with_person || is_anothers) && !authorship.was_replaced
    }

    fn note_loss(
        &mut self,
        change: &FileChange,
        is_revert: bool,
        doer: &Doer,
        logged: &mut LoggedChange,
    ) {
        let credential = self.credential_copy(change);
        let change = FileChange {
            before: credential.clone().unwrap_or_else(|| change.before.clone()),
            ..change.clone()
        };
        let kind = undo::loss_kind(&self.store, &change, is_revert);
        let of_a_part = || {
            let is_dropped = doer.is_sure && self.drops_persons_lines(&change);
            is_dropped.then_some(LossKind::Reverted)
        };
        let Some(kind) = kind.or_else(of_a_part) else {
            return;
        };
        // The step's own copy goes when the step ends.
        if let Some(copy) = credential
            && let Ok(kept) = self.store.duplicate_credential(&change.name, &copy)
        {
            logged.before = kept;
        }
        logged.is_loss = true;
        self.losses.push(self.loss(logged, kind, doer));
    }

    fn loss(&self, logged: &LoggedChange, kind: LossKind, doer: &Doer) -> Loss {
        let not_saved = match logged.before.why_not_kept() {
            None if !self.store.has(&logged.before) => Some(NotKept::Failed),
            reason => reason,
        };
        Loss {
            name: logged.name.clone(),
            kind,
            not_saved,
            is_credential: secret::is_credential_path(&self.project().path(&logged.name)),
            label: doer.label.clone(),
            is_sure: doer.is_sure,
        }
    }

    /// The copy that a running step made of the credential file as it was before this change.
    fn credential_copy(&mut self, change: &FileChange) -> Option<Content> {
        let Content::NotKept { stamp, .. } = change.before else {
            return None;
        };
        let steps = self.steps().iter();
        let mut copies = steps.filter_map(|step| step.credentials.get(&change.name));
        Some(copies.find(|copy| copy.stamp == stamp)?.content.clone())
    }

    /// The other half of each database of which only one half changed.
    fn unchanged_partners(&self, changes: &[LoggedChange]) -> Vec<LoggedChange> {
        let mut partners = Vec::new();
        for change in changes {
            let partner = undo::partner_of(&change.name);
            if let Some(entry) = self.ledger.entry(&partner)
                && changes.iter().all(|change| change.name != partner)
            {
                let content = &entry.content;
                partners.push(LoggedChange::new(
                    &partner,
                    content.clone(),
                    content.clone(),
                ));
            }
        }
        partners
    }
}

fn doer_of(maker: &Maker) -> Option<Doer> {
    let by_step = |step: &RunningStep, is_sure| Doer {
        agent: step.agent.clone(),
        turn: step.turn.clone(),
        label: step.label.clone(),
        is_sure,
    };
    // Of several that were running, the one that began last is the likeliest.
    let latest = |steps: &'_ [RunningStep]| steps.iter().max_by_key(|it| it.started).cloned();
    match maker {
        Maker::Editor(doer) => Some(doer.clone()),
        Maker::Commands(steps) => Some(by_step(&latest(steps)?, true)),
        Maker::Unsure(steps) => Some(by_step(&latest(steps)?, false)),
    }
}
