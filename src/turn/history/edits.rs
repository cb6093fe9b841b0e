//! Before and after an edit tool. It names its files, so as a rule git is not needed.

use super::History;
use super::arrivals::Transition;
use super::maker::Maker;
use crate::base::{digest, text};
use crate::outcome::Broken;
use crate::secret;
use crate::tree::{Content, FileChange, Standing, TreeEntry};
use crate::turn::actor::AgentId;
use crate::turn::ledger::Announced;
use crate::turn::running::StepId;
use crate::turn::undo::Doer;

const LABEL: &str = "an edit";

pub(crate) struct IntendedEdit<'a> {
    /// Absolute for a file outside the project.
    pub name: &'a str,
    /// The text that the file is to hold, where that can be told.
    pub result: Option<&'a str>,
}

pub(crate) struct FinishedEdit<'a> {
    pub name: &'a str,
    /// What the host says that the file held.
    pub previous: Option<&'a str>,
    /// The agent named the text that it replaced, and so knew what went.
    pub is_of_parts: bool,
}

impl History {
    /// Copies each file as it is, so that its old text is the very bytes that were on the disk.
    pub(crate) fn before_edits(
        &mut self,
        id: &StepId,
        edits: &[IntendedEdit],
    ) -> Result<(), Broken> {
        let inside = edits.iter().filter(|edit| !self.is_outside(edit.name));
        let names: Vec<String> = inside.map(|edit| edit.name.to_owned()).collect();
        self.look_at(&names, false)?;
        for edit in edits {
            let mut outside = None;
            if self.is_outside(edit.name) {
                outside = Some(self.copy_entry(edit.name, Standing::Untracked));
            } else if self.ledger.entry(edit.name).is_none() {
                let entry = self.copy_entry(edit.name, self.standing_if_unlisted(edit.name));
                self.set_entry(edit.name, entry);
            }
            let announced = Announced {
                agent: self.actor.id.clone(),
                expected: edit.result.map(digest_of_lines),
                outside,
                made: self.made_by_edit(edit.name),
            };
            self.ledger.announced.insert(edit.name.into(), announced);
            self.is_dirty = true;
        }
        self.start_edit(id, &names);
        Ok(())
    }

    pub(crate) fn after_edits(
        &mut self,
        id: &StepId,
        edits: &[FinishedEdit],
    ) -> Result<(), Broken> {
        let mut transitions = Vec::new();
        for edit in edits {
            let announced = self.ledger.announced.remove(edit.name);
            self.is_dirty = true;
            if let Some(made) = announced.as_ref().and_then(|it| it.made.clone()) {
                self.record_edited_handiwork(edit.name, made);
            }
            if self.is_outside(edit.name) {
                self.after_edit_outside(edit, announced.and_then(|it| it.outside));
                continue;
            }
            let old = match self.ledger.entry(edit.name) {
                // A checkpoint that was first taken in this event has the edit's result already.
                Some(entry) if announced.is_some() || !self.has_observed => entry.clone(),
                _ => self.entry_by_hearsay(edit)?,
            };
            let standing = match old.standing {
                Standing::Committed if old.content.exists() => Standing::Changed,
                Standing::Committed => Standing::Untracked,
                standing => standing,
            };
            let new = self.copy_entry(edit.name, standing);
            let change = FileChange {
                name: edit.name.to_owned(),
                before: old.content,
                after: new.content.clone(),
                was: old.standing,
                now: standing,
            };
            if change.before == change.after {
                // Another event's checkpoint may have come across it first.
                self.claim_typed(&self.actor.id.clone(), edit.name);
            } else {
                self.set_entry(edit.name, new);
                transitions.push(Transition::made(change));
            }
        }
        let makers: Vec<Maker> = transitions
            .iter()
            .map(|_| Maker::Editor(self.doer(LABEL)))
            .collect();
        self.is_editing_parts = edits.iter().all(|edit| edit.is_of_parts);
        self.record_by(&transitions, &makers);
        self.is_editing_parts = false;
        self.forget_step(id);
        Ok(())
    }

    /// The agent whose edit explains a change that a checkpoint came across before the edit's own
    /// event did. An edit that was announced may have been denied, so the text has to fit.
    pub(super) fn announced_editor(&self, change: &FileChange) -> Option<Doer> {
        let announced = self.ledger.announced.get(&change.name)?;
        // With no copy to compare, the change is left to the other rules.
        let version = self.store.load(&change.name, &change.after).ok()?;
        let digest = digest_of_lines(&text::decode(version.bytes()?));
        let account = self.ledger.accounts.get(&announced.agent.session)?;
        (announced.expected == Some(digest)).then(|| Doer {
            agent: announced.agent.clone(),
            turn: account.turn.clone(),
            label: LABEL.to_owned(),
            is_sure: true,
        })
    }

    pub(super) fn forget_announced(&mut self, is_over: impl Fn(&AgentId) -> bool) {
        let announced = &mut self.ledger.announced;
        announced.retain(|_, announced| !is_over(&announced.agent));
    }

    pub(super) fn is_outside(&self, name: &str) -> bool {
        let project = self.project();
        project.relative(&project.path(name)).is_none()
    }

    pub(super) fn copy_entry(&mut self, name: &str, standing: Standing) -> TreeEntry {
        self.with_copier(|_, copier| copier.entry(name, standing, None))
    }

    pub(super) fn set_entry(&mut self, name: &str, entry: TreeEntry) {
        if let Some(checkpoint) = &mut self.ledger.checkpoint {
            checkpoint.files.insert(name.to_owned(), entry);
            self.is_dirty = true;
        }
    }

    fn after_edit_outside(&mut self, edit: &FinishedEdit, saved: Option<TreeEntry>) {
        let before = match saved {
            Some(saved) => {
                self.record_outside(edit.name, &saved, &self.doer(LABEL));
                saved.content
            }
            None => self.given_content(edit).unwrap_or(Content::Absent),
        };
        self.also_old.insert(edit.name.to_owned(), before);
    }

    /// What a file held before an edit that hookd did not hear of beforehand.
    fn entry_by_hearsay(&self, edit: &FinishedEdit) -> Result<TreeEntry, Broken> {
        let head = self
            .ledger
            .checkpoint
            .as_ref()
            .and_then(|it| it.head.as_ref());
        let committed = match self.project().git().zip(head) {
            Some((git, head)) => git.objects_in(head, &[edit.name])?.remove(edit.name),
            None => None,
        };
        let committed = Content::in_commit(committed);
        let (content, standing) = match self.given_content(edit) {
            Some(given) if !self.store.are_alike(edit.name, &given, &committed)? => {
                (given, Standing::Changed)
            }
            _ => (committed, Standing::Committed),
        };
        Ok(TreeEntry {
            content,
            stamp: None,
            standing,
        })
    }

    fn given_content(&self, edit: &FinishedEdit) -> Option<Content> {
        if secret::is_credential_path(&self.project().path(edit.name)) {
            return None;
        }
        Some(self.store.put_given(edit.previous?.as_bytes()))
    }

    /// What a file is that the checkpoint has no entry for, and that has not changed since.
    pub(super) fn standing_if_unlisted(&self, name: &str) -> Standing {
        match &self.ledger.checkpoint {
            Some(checkpoint) if checkpoint.leaves_out(name) => Standing::Ignored,
            Some(checkpoint) if checkpoint.is_complete => Standing::Committed,
            _ => Standing::Untracked,
        }
    }
}

/// Hosts write an edit with whichever line endings the file has.
fn digest_of_lines(text: &str) -> String {
    digest::of_all(text.lines())
}
