//! Carrying out an undo or a redo. The present is saved first, and a file that has changed since is
//! left alone.

use std::collections::BTreeSet;
use std::fmt;

use super::History;
use super::arrivals::Transition;
use super::maker::Maker;
use crate::base::files;
use crate::outcome::{Broken, BrokenKind};
use crate::secret;
use crate::tree::{self, Content, FileChange, NotKept, Standing, Version};
use crate::turn::undo::{
    self, Entry, LogRecord, LoggedChange, Past, PastStep, Restoration, UndoLog, UndoRequest,
};

const OWNER_MAY_RUN: u32 = 0o100;

/// What became of one file, or in a dry run what would.
#[derive(Debug)]
pub(crate) struct Restored {
    pub name: String,
    pub result: Result<Restore, LeftAlone>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Restore {
    Written,
    Removed,
    /// It already is as it should be.
    Unchanged,
}

#[derive(Clone, Debug)]
pub(crate) enum LeftAlone {
    ChangedSince,
    /// What it held was never saved.
    NotSaved(NotKept),
    /// What it holds now cannot be saved, and would be lost.
    PresentNotSaved(NotKept),
    OpenDatabase,
    /// The other half of its database cannot be restored.
    OtherHalf,
    /// It may be a credential file under a new name, which cannot come back under the old.
    LastCopy,
    Failed(String),
}

/// A file that may be restored.
struct Ready {
    /// From what it holds now to what it is to hold.
    change: LoggedChange,
    action: Restore,
}

impl Ready {
    fn removes_credentials(&self) -> bool {
        self.action == Restore::Removed && secret::is_credential_path(self.change.name.as_ref())
    }
}

impl History {
    /// The steps that can still be undone, the oldest first.
    pub(crate) fn past_steps(&self) -> Result<Vec<PastStep>, Broken> {
        Ok(Past::new(&self.store, &self.log_records()?).into_steps())
    }

    /// Takes in what unfinished steps have done so far. A host sends no event for one that the person
    /// interrupts, which is just when they want an undo. Says whether there were any.
    pub(crate) fn catch_up_on_steps(&mut self) -> Result<bool, Broken> {
        if self.lock.is_err() || self.steps().is_empty() {
            return Ok(false);
        }
        self.observe()?;
        Ok(true)
    }

    /// Whether a content could be brought back.
    pub(crate) fn has_saved(&self, content: &Content) -> bool {
        self.store.has(content)
    }

    /// Gives nothing if there is nothing to take back.
    pub(crate) fn undo(
        &mut self,
        request: &UndoRequest,
        dry_run: bool,
    ) -> Result<Vec<Restored>, Broken> {
        if let Err(error) = &self.lock
            && !dry_run
        {
            return Err(Broken::new(
                BrokenKind::State,
                format!("the present cannot be saved first: {error}"),
                "Run this where hookd's state can be written, outside any sandbox.",
            ));
        }
        let records = self.log_records()?;
        let past = Past::new(&self.store, &records);
        let (entry, plan) = match request {
            UndoRequest::LastTurn => (Entry::Undone, past.last_turn()),
            UndoRequest::Paths(paths) => {
                let each = paths.iter().flat_map(|path| past.for_path(path));
                (Entry::Undone, each.collect())
            }
            UndoRequest::Redo => match past.last_undo() {
                Some((id, plan)) => (Entry::Redone(id), plan),
                None => return Ok(Vec::new()),
            },
        };
        let is_named = matches!(request, UndoRequest::Paths(_));
        let (ready, mut results) = self.prepare(plan, is_named, dry_run);
        if dry_run {
            results.extend(ready.into_iter().map(|ready| Restored {
                name: ready.change.name,
                result: Ok(ready.action),
            }));
        } else if !ready.is_empty() || matches!(entry, Entry::Redone(_)) {
            results.extend(self.apply(ready, entry)?);
        }
        results.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(results)
    }

    fn log_records(&self) -> Result<Vec<LogRecord>, Broken> {
        Ok(UndoLog::new(&self.store)?.read(self.settings.keep)?)
    }

    /// Parts the files that can be restored, removals first, from those that must be left.
    fn prepare(
        &mut self,
        mut plan: Vec<Restoration>,
        is_named: bool,
        dry_run: bool,
    ) -> (Vec<Ready>, Vec<Restored>) {
        let mut seen = BTreeSet::new();
        plan.retain(|restoration| seen.insert(restoration.name.clone()));
        let targets = plan.iter().map(|it| (it.name.as_str(), &it.target));
        // One that git has lost is reported on its own, below.
        let _ = self.store.preload(targets);
        let mut ready = Vec::new();
        let mut left = Vec::new();
        for restoration in plan {
            let name = restoration.name.clone();
            match self.check(restoration, is_named, dry_run) {
                Ok(file) => ready.push(file),
                Err(why) => left.push(Restored {
                    name,
                    result: Err(why),
                }),
            }
        }
        let incomplete: BTreeSet<String> =
            left.iter().map(|it| undo::partner_of(&it.name)).collect();
        for half in ready.extract_if(.., |file| incomplete.contains(&file.change.name)) {
            let name = half.change.name;
            left.push(Restored {
                name,
                result: Err(LeftAlone::OtherHalf),
            });
        }
        // A credential file that was only moved has no copy under its old name, so it must stay.
        let not_saved =
            |it: &Restored| matches!(it.result, Err(LeftAlone::NotSaved(NotKept::Credential)));
        if left.iter().any(not_saved) {
            for file in ready.extract_if(.., |file| file.removes_credentials()) {
                left.push(Restored {
                    name: file.change.name,
                    result: Err(LeftAlone::LastCopy),
                });
            }
        }
        // A file may stand where a folder is to be again.
        ready.sort_by_key(|file| file.change.after.exists());
        (ready, left)
    }

    fn check(
        &mut self,
        wanted: Restoration,
        is_named: bool,
        dry_run: bool,
    ) -> Result<Ready, LeftAlone> {
        let name = &wanted.name;
        if let Some(reason) = wanted.target.why_not_kept() {
            return Err(LeftAlone::NotSaved(reason));
        }
        let target = self.store.load(name, &wanted.target)?;
        let present = self.copy_entry(name, Standing::Untracked).content;
        let mut change = LoggedChange::new(name, present, wanted.target);
        change.undoes = wanted.undoes;
        if self.holds(name, &change.before, &change.after)? {
            // An undo that was killed may have got this far, and a redo needs what was here before.
            change.before = wanted.expected.unwrap_or_else(|| change.after.clone());
            let action = Restore::Unchanged;
            return Ok(Ready { change, action });
        }
        let is_as_left = match &wanted.expected {
            Some(expected) => self.holds(name, &change.before, expected)?,
            None => false,
        };
        // A file that was asked for by name, and is not there, has nothing to be overwritten.
        if !is_as_left && (change.before.exists() || !is_named) {
            return Err(LeftAlone::ChangedSince);
        }
        if undo::is_open_database(&self.project().path(name)) {
            return Err(LeftAlone::OpenDatabase);
        }
        match change.before.why_not_kept() {
            None => {}
            Some(NotKept::Credential) if dry_run && !self.is_outside(name) => {}
            Some(NotKept::Credential) if !self.is_outside(name) => {
                let copy = self.with_copier(|_, copier| copier.credential(name));
                let copy = copy.map_err(Broken::from)?;
                change.before = copy.ok_or(LeftAlone::PresentNotSaved(NotKept::Credential))?;
            }
            Some(reason) => return Err(LeftAlone::PresentNotSaved(reason)),
        }
        let action = if target == Version::Absent {
            Restore::Removed
        } else {
            Restore::Written
        };
        Ok(Ready { change, action })
    }

    /// Whether the file, which a checkpoint would record as `present`, holds `content`.
    fn holds(&self, name: &str, present: &Content, content: &Content) -> Result<bool, Broken> {
        let is_credential = present.why_not_kept() == Some(NotKept::Credential);
        if !is_credential || !self.store.has(content) {
            return self.store.are_alike(name, present, content);
        }
        let bytes = files::read(&self.project().path(name))?;
        let version = self.store.load(name, content)?;
        Ok(version.bytes().map(AsRef::as_ref) == bytes.as_deref())
    }

    fn apply(&mut self, ready: Vec<Ready>, entry: Entry) -> Result<Vec<Restored>, Broken> {
        let log = UndoLog::new(&self.store)?;
        if entry == Entry::Undone {
            let intended = ready.iter().map(|file| file.change.clone());
            log.append(Entry::UndoBegun, intended.collect())?;
        }
        let mut results = Vec::new();
        let mut done = Vec::new();
        for Ready { change, action } in ready {
            let name = change.name.clone();
            let written = match action {
                Restore::Unchanged => Ok(()),
                Restore::Written | Restore::Removed => self.write(&change),
            };
            if written.is_ok() {
                done.push(change);
            }
            let result = written.map(|()| action);
            results.push(Restored { name, result });
        }
        self.adopt_restored(&done);
        log.append(entry, done)?;
        Ok(results)
    }

    fn write(&self, change: &LoggedChange) -> Result<(), LeftAlone> {
        let name = &change.name;
        let project = self.project();
        let mut version = self.store.load(name, &change.after)?;
        // git knows only whether a file is executable, so the rest of its mode stays as it is.
        if let (Content::Committed(_), Content::Copy { mode: present, .. }) =
            (&change.after, &change.before)
            && let Version::File { mode, .. } = &mut version
            && (*mode ^ present) & OWNER_MAY_RUN == 0
        {
            *mode = *present;
        }
        if let Some(shared_memory) = undo::shared_memory_of(name) {
            files::remove(&project.path(&shared_memory)).map_err(Broken::from)?;
        }
        Ok(tree::restore(project, name, &version).map_err(Broken::from)?)
    }

    /// What comes back is the person's. If an agent's turn is under way, its stop looks at it.
    fn adopt_restored(&mut self, done: &[LoggedChange]) {
        let mut transitions = Vec::new();
        for change in done {
            let name = &change.name;
            if self.is_outside(name) {
                continue;
            }
            let standing = match self.ledger.entry(name).map(|entry| entry.standing) {
                Some(Standing::Committed) | None => Standing::Untracked,
                Some(standing) => standing,
            };
            let before = self
                .ledger
                .entry(name)
                .map_or(&change.before, |it| &it.content)
                .clone();
            let entry = self.copy_entry(name, standing);
            transitions.push(Transition::made(FileChange {
                name: name.clone(),
                before,
                after: entry.content.clone(),
                was: standing,
                now: standing,
            }));
            self.set_entry(name, entry);
        }
        let makers: Vec<Maker> = transitions
            .iter()
            .map(|_| Maker::Unsure(Vec::new()))
            .collect();
        self.record_by(&transitions, &makers);
        // It may be one agent's unjudged work, which another had destroyed.
        for account in self.ledger.accounts.values_mut() {
            for change in done {
                if let Some(debt) = account.debts.get_mut(&change.name) {
                    debt.is_suspected = true;
                }
            }
        }
    }
}

impl From<Broken> for LeftAlone {
    fn from(broken: Broken) -> Self {
        Self::Failed(broken.cause)
    }
}

/// Reads on from the file's name and a colon.
impl fmt::Display for LeftAlone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ChangedSince => f.write_str(
                "it has changed since. To get the old content anyway, move it away and undo it by name",
            ),
            Self::NotSaved(reason) => write!(f, "what it held was not saved, since {reason}"),
            Self::PresentNotSaved(reason) => {
                write!(f, "what it holds now cannot be saved first, since {reason}")
            }
            Self::OpenDatabase => f.write_str("a program has this database open. Stop that first"),
            Self::OtherHalf => f.write_str("a database and its `-wal` file only come back together"),
            Self::LastCopy => f.write_str("it may be the only copy of a credential file that was moved. Move it back yourself"),
            Self::Failed(cause) => f.write_str(cause),
        }
    }
}
