//! Deciding who made each change, and writing that into the ledger and the undo log.

use std::collections::{BTreeMap, BTreeSet};

use super::History;
use super::arrivals::{Cause, Transition};
use super::logging::PendingLog;
use super::maker::Maker;
use crate::base::clock;
use crate::tree::{self, Content, FileChange, Standing};
use crate::turn::actor::AgentId;
use crate::turn::ledger::{Account, Authorship, Debt, Unconfirmed};
use crate::turn::running::{Phase, RunningStep};
use crate::turn::undo::Moves;

/// A turn that has been silent for this long was interrupted, and its person has moved on.
pub(super) const IDLE_MILLIS: u64 = 60 * 60 * 1000;

impl History {
    pub(super) fn record(&mut self, transitions: &[Transition]) {
        let makers: Vec<Maker> = transitions
            .iter()
            .map(|transition| self.maker(&transition.change))
            .collect();
        self.record_by(transitions, &makers);
    }

    pub(super) fn record_by(&mut self, transitions: &[Transition], makers: &[Maker]) {
        if transitions.is_empty() {
            return;
        }
        self.is_dirty = true;
        self.ledger.sequence += 1;
        self.preload_for(transitions);
        let moves = Moves::find(&self.store, transitions.iter().map(|it| &it.change));
        // A moved file's authors are those that it had before any of these changes.
        let inherited: BTreeMap<&str, Authorship> = moves
            .pairs()
            .map(|(from, to)| (to, self.authorship_before(from)))
            .collect();
        let mut log = PendingLog::new();
        for (transition, maker) in transitions.iter().zip(makers) {
            let Transition { change, cause } = transition;
            let mut authorship = match inherited.get(change.name.as_str()) {
                Some(authorship) => authorship.clone(),
                None => self.authorship_before(change),
            };
            if cause.is_made() || *cause == Cause::Overwritten {
                authorship.was_replaced |= self.log_change(transition, maker, &moves, &mut log);
            }
            if cause.is_made() {
                self.follow_persons_content(transition, &moves, &mut authorship);
                self.record_made(change, maker, authorship);
                if *cause == Cause::UnstashedInConflict {
                    self.return_stash_to_person(&change.name);
                }
            } else {
                if let Maker::Commands(steps) = maker {
                    // So that work which was shelved within the step is known to be its agent's.
                    self.note_debtors(steps, &change.name);
                }
                self.record_brought(change, *cause);
            }
            self.unshelve(change, *cause);
        }
        self.write_log(log);
    }

    /// From when on a change could be owed. `None` if no turn is open and no step is running.
    pub(super) fn owed_since(&mut self) -> Option<u64> {
        let at_work: BTreeSet<String> = self
            .steps()
            .iter()
            .map(|it| it.agent.session.clone())
            .collect();
        let accounts = self.ledger.accounts.iter();
        accounts
            .filter(|(session, account)| is_in_turn(account) || at_work.contains(*session))
            .map(|(_, account)| account.since)
            .min()
    }

    /// Has a session owe a change, from this baseline unless it owes an earlier one there already.
    pub(super) fn owe(&mut self, session: &str, change: &FileChange, baseline: &Content) {
        let sequence = self.ledger.sequence;
        // The session that owed it has been dropped, so the debt falls to whoever is here.
        let session = match self.ledger.accounts.get(session) {
            Some(_) => session,
            None => &self.actor.id.session,
        };
        if let Some(account) = self.ledger.accounts.get_mut(session) {
            // Most hooks have judged that content. From the older baseline they would not see a
            // change that takes it back.
            if account
                .debts
                .get(&change.name)
                .is_some_and(|it| it.awaits_retry)
            {
                account.debts.remove(&change.name);
            }
            let debt = account.debts.entry(change.name.clone()).or_insert(Debt {
                baseline: baseline.clone(),
                current: Content::Absent,
                agents: BTreeSet::new(),
                is_suspected: false,
                may_be_committed: false,
                awaits_retry: false,
                was_typed: false,
                sequence,
            });
            debt.current = change.after.clone();
            debt.sequence = sequence;
        }
    }

    /// Says who made a change that its session owes.
    pub(super) fn claim(&mut self, agent: &AgentId, name: &str) {
        if let Some(account) = self.ledger.accounts.get_mut(&agent.session)
            && let Some(debt) = account.debts.get_mut(name)
        {
            debt.agents.insert(agent.subagent.clone());
            self.is_dirty = true;
        }
    }

    /// Says that a command of the session may have made a change that it owes. Its stop then looks
    /// at the file, even if another agent has changed it too.
    pub(super) fn suspect(&mut self, session: &str, name: &str) {
        if let Some(account) = self.ledger.accounts.get_mut(session)
            && let Some(debt) = account.debts.get_mut(name)
        {
            debt.is_suspected = true;
            self.is_dirty = true;
        }
    }

    /// [`History::claim`], for an edit tool.
    pub(super) fn claim_typed(&mut self, agent: &AgentId, name: &str) {
        self.claim(agent, name);
        self.note_typed(name);
    }

    /// Says that an agent wrote out a file's owed change itself, with an edit tool or in a heredoc.
    pub(crate) fn note_typed(&mut self, name: &str) {
        for account in self.ledger.accounts.values_mut() {
            if let Some(debt) = account.debts.get_mut(name) {
                debt.was_typed = true;
                self.is_dirty = true;
            }
        }
    }

    fn maker(&mut self, change: &FileChange) -> Maker {
        if let Some(editor) = self.announced_editor(change) {
            return Maker::Editor(editor);
        }
        let at = self.ledger.checkpoint.as_ref().and_then(|checkpoint| {
            tree::changed_at(self.store.project(), checkpoint, &change.name)
        });
        let mut steps = self.steps().clone();
        steps.retain(|step| step.had_begun(at));
        let is_alive = |step: &RunningStep| step.phase != Phase::Abandoned;
        let names_it = |step: &RunningStep| is_alive(step) && step.visibly_writes(&change.name);
        let is_waited_for = |step: &RunningStep| step.phase == Phase::Foreground;
        if steps.iter().any(names_it) {
            steps.retain(names_it);
        } else if steps.iter().any(is_waited_for) {
            steps.retain(is_waited_for);
        } else {
            return Maker::Unsure(steps);
        }
        Maker::Commands(steps)
    }

    fn authorship_before(&self, change: &FileChange) -> Authorship {
        if !change.replaces_uncommitted() {
            return Authorship::default();
        }
        let known = self.ledger.authors.get(&change.name).cloned();
        known.unwrap_or(Authorship {
            with_person: true,
            ..Authorship::default()
        })
    }

    fn record_made(&mut self, change: &FileChange, maker: &Maker, mut authorship: Authorship) {
        let name = &change.name;
        let is_ignored = change.now == Standing::Ignored
            || (change.was == Standing::Ignored && !change.after.exists());
        let mut debtors: BTreeSet<String> = BTreeSet::new();
        match maker {
            Maker::Editor(doer) => {
                authorship.agents.insert(doer.agent.clone());
                debtors.insert(doer.agent.session.clone());
            }
            Maker::Commands(steps) => {
                let agents = steps.iter().map(|step| &step.agent);
                authorship.agents.extend(agents.clone().cloned());
                debtors.extend(agents.map(|agent| agent.session.clone()));
            }
            Maker::Unsure(steps) => {
                authorship.with_person = true;
                authorship.was_replaced = false;
                let accounts = self.ledger.accounts.iter();
                let in_turn = accounts.filter(|(_, account)| is_in_turn(account));
                debtors.extend(in_turn.map(|(session, _)| session.clone()));
                debtors.extend(steps.iter().map(|step| step.agent.session.clone()));
            }
        }
        // After an edit even an ignored file is checked, and so needs its baseline.
        if is_ignored && !matches!(maker, Maker::Editor(_)) {
            debtors.clear();
        }
        for (session, account) in &mut self.ledger.accounts {
            match account.debts.get(name) {
                // A retry is not worth blaming the agent for what others have done since.
                Some(debt) if debt.awaits_retry && !debtors.contains(session) => {
                    account.debts.remove(name);
                }
                Some(_) => drop(debtors.insert(session.clone())),
                None => {}
            }
        }
        for session in &debtors {
            self.owe(session, change, &change.before);
        }
        match maker {
            Maker::Editor(doer) => self.claim_typed(&doer.agent, name),
            Maker::Commands(steps) => self.await_confirmation(steps, name),
            Maker::Unsure(steps) => {
                for step in steps {
                    self.suspect(&step.agent.session, name);
                }
            }
        }
        for account in self.ledger.accounts.values_mut() {
            let debt = account.debts.get(name);
            if debt.is_some_and(|it| it.is_void() && !it.may_be_committed) {
                account.debts.remove(name);
            }
        }
        self.ledger.authors.insert(name.clone(), authorship);
    }

    /// A command in the background has been heard to start, so it needs no confirming.
    fn await_confirmation(&mut self, steps: &[RunningStep], name: &str) {
        if steps.iter().any(|step| step.phase != Phase::Foreground) {
            for step in steps {
                self.claim(&step.agent, name);
            }
            return;
        }
        let steps = steps.iter().map(|it| (it.key.clone(), it.agent.clone()));
        self.ledger.unconfirmed.push(Unconfirmed {
            name: name.to_owned(),
            steps: steps.collect(),
        });
    }

    /// git is about to move a file whose change is not yet confirmed.
    fn note_debtors(&mut self, steps: &[RunningStep], name: &str) {
        let mut unconfirmed = self.ledger.unconfirmed.iter();
        if unconfirmed.any(|change| change.name == name) {
            for step in steps {
                self.claim(&step.agent, name);
            }
        }
    }

    /// Fetches at once the committed versions that following work through git will ask for.
    fn preload_for(&self, transitions: &[Transition]) {
        let mut wanted: Vec<(&str, &Content)> = Vec::new();
        for Transition { change, cause } in transitions {
            let name = change.name.as_str();
            let accounts = self.ledger.accounts.values();
            let debts = accounts.filter_map(|account| account.debts.get(name));
            for debt in debts.filter(|_| !cause.is_made()) {
                wanted.extend([&debt.baseline, &debt.current, &change.after].map(|it| (name, it)));
            }
            for work in self.ledger.shelved.iter().filter(|work| work.name == name) {
                wanted.extend([&work.baseline, &work.current, &change.after].map(|it| (name, it)));
            }
        }
        // This only saves time: each is asked for again when it is needed.
        let _ = self.store.preload(wanted);
    }
}

fn is_in_turn(account: &Account) -> bool {
    account.is_open && account.seen + IDLE_MILLIS > clock::now()
}
