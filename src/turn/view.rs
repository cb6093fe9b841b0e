//! One agent's view of a work tree's history: what checks may ask. Nothing is read until then.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::actor::{Actor, AgentId};
use super::handiwork::Handiwork;
use super::ledger::{Account, Ledger, StoredLedger};
use super::session::notes_folder;
use super::settings::HistorySettings;
use crate::base::{digest, store};
use crate::outcome::{Broken, BrokenKind};
use crate::project::Project;
use crate::secret;
use crate::tree::{Content, Diff, Store};

pub(crate) struct Turn {
    pub(super) actor: Actor,
    pub(super) store: Arc<Store>,
    pub(super) settings: HistorySettings,
    pub(super) handiwork: OnceLock<Handiwork>,
    ledger: OnceLock<Result<Ledger, Broken>>,
    /// The old content of files that this event is about and that no ledger follows.
    also_old: BTreeMap<String, Content>,
    owed: OnceLock<Result<Owed, Broken>>,
    rewritten: Mutex<Vec<String>>,
}

struct Owed {
    changes: Vec<Changed>,
    diff: Diff,
}

/// A file with a change that no stop has judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Changed {
    pub name: String,
    pub owner: Owner,
    /// What it holds now.
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    /// This agent's edit or command changed it.
    Own,
    /// A subagent of this agent changed it, and has finished.
    Delegated,
    /// Another agent changed it. It never blocks this one.
    Foreign,
    /// Nobody is known to have changed it: perhaps the person is typing.
    Unclaimed,
}

impl Changed {
    pub(crate) fn exists(&self) -> bool {
        self.content.exists()
    }
}

impl Turn {
    /// For an event that changes nothing in the history.
    pub(crate) fn new(project: &Project, actor: &Actor, settings: HistorySettings) -> Self {
        Self::with_store(Arc::new(Store::new(project)), actor, settings)
    }

    /// The same agent's view of another work tree.
    pub(crate) fn in_work_tree(&self, project: &Project) -> Self {
        Self::new(project, &self.actor, self.settings)
    }

    /// For an event whose history could not be had.
    pub(crate) fn unknown(self, why: Broken) -> Self {
        self.with_ledger(Err(why), BTreeMap::new())
    }

    pub(super) fn with_store(store: Arc<Store>, actor: &Actor, settings: HistorySettings) -> Self {
        Self {
            actor: actor.clone(),
            store,
            settings,
            handiwork: OnceLock::new(),
            ledger: OnceLock::new(),
            also_old: BTreeMap::new(),
            owed: OnceLock::new(),
            rewritten: Mutex::default(),
        }
    }

    pub(super) fn with_ledger(
        self,
        ledger: Result<Ledger, Broken>,
        also_old: BTreeMap<String, Content>,
    ) -> Self {
        Self {
            ledger: ledger.into(),
            also_old,
            ..self
        }
    }

    /// For changes that no ledger has. `old` is what the files held.
    pub(super) fn with_changes(
        self,
        changes: Vec<Changed>,
        old: BTreeMap<String, Content>,
    ) -> Self {
        let diff = Diff::new(Arc::clone(&self.store), old);
        Self {
            ledger: Ok(Ledger::default()).into(),
            owed: Ok(Owed { changes, diff }).into(),
            ..self
        }
    }

    pub(crate) fn id(&self) -> &str {
        &self.actor.turn
    }

    /// Whether it has begun in this work tree, and no stop has ended it.
    pub(crate) fn is_under_way(&self) -> bool {
        match self.ledger() {
            Ok(ledger) => self.account(ledger).is_some_and(|account| account.is_open),
            // Guarding too much is the safer mistake.
            Err(_) => true,
        }
    }

    /// Every file with a change that no stop has judged, whoever made it, sorted by name. Before a
    /// stop this lacks what nobody has been seen to change.
    pub(crate) fn changes(&self) -> Result<&[Changed], Broken> {
        Ok(&self.owed()?.changes)
    }

    /// What the files held before the changes that this session owes.
    pub(crate) fn diff(&self) -> Result<&Diff, Broken> {
        Ok(&self.owed()?.diff)
    }

    /// Whether an agent wrote out the file's owed change itself, and not only programs.
    pub(crate) fn was_typed(&self, name: &str) -> bool {
        let Ok(ledger) = self.ledger() else {
            // A typed file is held to more, so that is the safer guess.
            return true;
        };
        let mut debts = ledger.accounts.values().filter_map(|it| it.debts.get(name));
        debts.any(|debt| debt.was_typed)
    }

    /// Whether all that is uncommitted in a file is this agent's work, from any turn, and nobody
    /// has touched it since.
    pub(crate) fn is_only_own_work(&self, name: &str) -> bool {
        // With no history, nothing is known to be the agent's.
        self.ledger().is_ok_and(|ledger| {
            ledger.is_own(name, &self.actor.id) && self.current_content(ledger, name).is_some()
        })
    }

    /// Whether `hookd undo` could bring the file back as it is now, if the next step destroyed it.
    /// A file outside the project is saved only when a step visibly changes it.
    pub(crate) fn is_saved(&self, path: &Path) -> bool {
        if !self.settings.undo || secret::is_credential_path(path) {
            return false;
        }
        // With no history, nothing is saved.
        let Ok(ledger) = self.ledger() else {
            return false;
        };
        match self.store.project().relative(path) {
            Some(name) => self
                .current_content(ledger, &name)
                .is_some_and(|content| self.store.has(content)),
            None => path
                .metadata()
                .is_ok_and(|found| found.is_file() && found.len() <= self.settings.caps.file),
        }
    }

    /// Says that a hook has rewritten these files, which stay whose they were.
    pub(crate) fn note_rewritten(&self, names: &[&str]) {
        let mut rewritten = self
            .rewritten
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        rewritten.extend(names.iter().map(|&name| name.to_owned()));
    }

    pub(crate) fn take_rewritten(&self) -> Vec<String> {
        std::mem::take(
            &mut self
                .rewritten
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }

    /// What this agent has noted in this turn under a name.
    pub(crate) fn recall<T: Default + DeserializeOwned>(&self, name: &str) -> io::Result<T> {
        let stored: Option<(String, T)> = store::load(&self.agent_file(name)?).intact()?;
        Ok(match stored {
            Some((turn, note)) if turn == self.id() => note,
            _ => T::default(),
        })
    }

    /// Changes what [`Turn::recall`] gives. A new turn starts from the default.
    pub(crate) fn note<T, R>(&self, name: &str, change: impl FnOnce(&mut T) -> R) -> io::Result<R>
    where
        T: Default + Serialize + DeserializeOwned,
    {
        store::update(&self.agent_file(name)?, |(turn, note): &mut (String, T)| {
            if turn != self.id() {
                self.id().clone_into(turn);
                *note = T::default();
            }
            change(note)
        })
    }

    /// A file of this agent's that lasts as long as its session, for `base::store`.
    pub(crate) fn agent_file(&self, name: &str) -> io::Result<PathBuf> {
        match &self.actor.id.subagent {
            Some(subagent) => self.session_file(&format!("{name}-{}", digest::of(subagent))),
            None => self.session_file(&format!("{name}-main")),
        }
    }

    /// A file that all agents of the session share.
    pub(crate) fn session_file(&self, name: &str) -> io::Result<PathBuf> {
        let folder = notes_folder(self.store.project(), &self.actor.id.session)?;
        Ok(folder.join(format!("{name}.json")))
    }

    fn account<'a>(&self, ledger: &'a Ledger) -> Option<&'a Account> {
        ledger.accounts.get(&self.actor.id.session)
    }

    /// What the ledger has for a file, if the disk still has the same.
    fn current_content<'a>(&self, ledger: &'a Ledger, name: &str) -> Option<&'a Content> {
        let entry = ledger.entry(name)?;
        let path = self.store.project().path(name);
        entry.is_current(&path).then_some(&entry.content)
    }

    pub(super) fn ledger(&self) -> Result<&Ledger, Broken> {
        let load = || match Ledger::load(&ledger_path(&self.store, &self.actor)?)? {
            StoredLedger::Found(ledger) => Ok(*ledger),
            StoredLedger::Missing => Ok(Ledger::default()),
            StoredLedger::Damaged => Err(lost_history()),
        };
        self.ledger.get_or_init(load).as_ref().map_err(Clone::clone)
    }

    fn owed(&self) -> Result<&Owed, Broken> {
        let collect = || Ok(self.collect_owed(self.ledger()?));
        self.owed
            .get_or_init(collect)
            .as_ref()
            .map_err(Clone::clone)
    }

    fn collect_owed(&self, ledger: &Ledger) -> Owed {
        let own_debts = self.account(ledger).map(|account| &account.debts);
        let mut debts: BTreeMap<_, _> = own_debts.into_iter().flatten().collect();
        let mut makers: BTreeMap<&String, BTreeSet<AgentId>> = BTreeMap::new();
        for change in &ledger.unconfirmed {
            let agents = change.steps.values().cloned();
            makers.entry(&change.name).or_default().extend(agents);
        }
        for (session, account) in &ledger.accounts {
            for (name, debt) in &account.debts {
                let agents = debt.agents.iter().map(|subagent| AgentId {
                    session: session.clone(),
                    subagent: subagent.clone(),
                });
                let known = makers.entry(name).or_default();
                known.extend(agents);
                if known.iter().any(|agent| agent.session == *session) {
                    debts.entry(name).or_insert(debt);
                }
            }
        }
        debts.retain(|_, debt| !debt.is_void());
        // A turn that changed nothing runs no hook.
        if debts.values().all(|debt| debt.awaits_retry) {
            debts.clear();
        }
        let mut old = self.also_old.clone();
        let mut changes = Vec::new();
        for (name, debt) in debts {
            old.insert(name.clone(), debt.baseline.clone());
            changes.push(Changed {
                name: name.clone(),
                owner: self.owner(name, &makers[name], self.account(ledger)),
                content: debt.current.clone(),
            });
        }
        let diff = Diff::new(Arc::clone(&self.store), old);
        Owed { changes, diff }
    }

    fn owner(&self, name: &str, makers: &BTreeSet<AgentId>, account: Option<&Account>) -> Owner {
        let me = &self.actor.id;
        let is_finished_subagent = |maker: &AgentId| {
            let finished = account.map(|account| &account.finished_subagents);
            maker.session == me.session
                && finished
                    .zip(maker.subagent.as_ref())
                    .is_some_and(|(all, it)| all.contains(it))
        };
        let debt = account.and_then(|account| account.debts.get(name));
        if makers.contains(me) {
            Owner::Own
        } else if me.is_main() && makers.iter().any(is_finished_subagent) {
            Owner::Delegated
        } else if makers.is_empty() || debt.is_some_and(|debt| debt.is_suspected) {
            Owner::Unclaimed
        } else {
            Owner::Foreign
        }
    }
}

/// The folder of the ledger and of the running steps.
pub(super) fn ledger_folder(store: &Store, actor: &Actor) -> io::Result<PathBuf> {
    if actor.is_selftest {
        return notes_folder(store.project(), &actor.id.session);
    }
    store.folder().cloned()
}

pub(super) fn ledger_path(store: &Store, actor: &Actor) -> io::Result<PathBuf> {
    Ok(ledger_folder(store, actor)?.join("ledger.json"))
}

pub(super) fn lost_history() -> Broken {
    Broken::new(
        BrokenKind::State,
        "its record of what the files held before was lost or damaged, so it cannot tell what the \
         agent changed until then",
        "Review that work yourself, or run `hookd check --since` on it. Later changes are checked.",
    )
}
