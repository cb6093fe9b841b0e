//! What a stop has to judge, and what becomes of that afterwards.

use std::collections::BTreeSet;

use super::History;
use super::attribute::IDLE_MILLIS;
use crate::base::{clock, text};
use crate::event::Host;
use crate::outcome::{Broken, BrokenKind};
use crate::process;
use crate::turn::ledger::{Account, Debt};
use crate::turn::running::{Phase, RunningStep};
use crate::turn::view::{self, Changed, Owner};

/// What a stop was shown.
#[derive(Debug, Default)]
pub(crate) struct Judged {
    sequence: u64,
    /// Work that could not be shown to it.
    pub gaps: Vec<Broken>,
    /// Whether it found nothing wrong, but a hook could not run.
    pub is_incomplete: bool,
}

/// What a session's debts are to another session's stop.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Inheritance {
    /// It is the same agent's work under another id.
    Own,
    /// Its agent has gone, and no stop of its own will come.
    Orphaned,
}

impl History {
    /// Takes a checkpoint, and gathers all that this stop answers for. `background_work` is whether
    /// commands or subagents still run, if the host says.
    pub(crate) fn before_stop(&mut self, background_work: Option<bool>) -> Result<Judged, Broken> {
        let me = self.actor.id.clone();
        let all_done = me.is_main() && background_work == Some(false);
        let is_over = |step: &RunningStep| match step.phase {
            _ if step.agent.session != me.session => false,
            Phase::Foreground | Phase::Abandoned => all_done || step.agent == me,
            Phase::Background => all_done,
            Phase::Detached => false,
        };
        self.abandon_steps(|step| is_over(step) && step.phase == Phase::Foreground);
        if !self.has_observed {
            self.observe()?;
        }
        self.end_steps(is_over);
        if background_work.is_none() {
            self.detach_background_steps();
        }
        self.discard_background_credentials();
        self.forget_announced(|agent| *agent == me);
        let mut judged = Judged::default();
        if me.is_main() {
            self.inherit();
            judged.gaps = self.gaps();
        }
        if all_done {
            self.finish_all_subagents();
        }
        self.drop_void_debts()?;
        judged.sequence = self.ledger.sequence;
        Ok(judged)
    }

    /// After a stop that was not refused. A main agent's clears the `changes` that it answered for,
    /// and a subagent's hands its own on to the main agent.
    pub(crate) fn settle(&mut self, judged: &Judged, changes: &[Changed]) {
        let me = self.actor.id.clone();
        let Some(account) = self.account_mut() else {
            return;
        };
        if let Some(subagent) = me.subagent {
            account.finished_subagents.insert(subagent);
            return;
        }
        let finished = &account.finished_subagents;
        let is_at_work =
            |agent: &Option<String>| agent.as_ref().is_some_and(|it| !finished.contains(it));
        for changed in changes {
            let Some(debt) = account.debts.get_mut(&changed.name) else {
                continue;
            };
            if debt.sequence > judged.sequence {
                continue;
            }
            if changed.owner == Owner::Foreign && debt.agents.iter().any(is_at_work) {
                continue;
            }
            if judged.is_incomplete && !debt.awaits_retry && changed.owner != Owner::Unclaimed {
                debt.awaits_retry = true;
            } else {
                account.debts.remove(&changed.name);
            }
        }
        account.debts.retain(|_, debt| !debt.is_void());
        account.is_open = false;
        account.seen = clock::now();
        self.ledger.has_gap &= judged.gaps.is_empty();
        for work in &mut self.ledger.shelved {
            work.was_reported |= work.debtors.iter().any(|it| it.session == me.session);
        }
    }

    /// Takes in files that a hook has rewritten. They stay whose they were, and as owed as they were.
    pub(crate) fn adopt_rewritten(&mut self, names: &[String]) {
        for name in names {
            let Some(change) = self.renew_entry(name) else {
                continue;
            };
            for account in self.ledger.accounts.values_mut() {
                if let Some(debt) = account.debts.get_mut(name) {
                    debt.current = change.after.clone();
                }
            }
            self.log_rewrite(&change);
        }
    }

    /// No stop of this host will say when they have ended, so they count until the next prompt.
    fn detach_background_steps(&mut self) {
        let session = self.actor.id.session.clone();
        let mut steps = self.steps().clone();
        steps.retain(|step| step.agent.session == session && step.phase == Phase::Background);
        for step in steps {
            self.leave_running(&step.key, Phase::Detached);
        }
    }

    fn finish_all_subagents(&mut self) {
        if let Some(account) = self.account_mut() {
            let agents = account.debts.values().flat_map(|debt| &debt.agents);
            account.finished_subagents.extend(agents.flatten().cloned());
        }
    }

    /// Takes over the debts that no other stop will judge.
    fn inherit(&mut self) {
        let me = self.actor.id.session.clone();
        let inheritances: Vec<(String, Inheritance)> = self
            .ledger
            .accounts
            .iter()
            .filter(|(session, account)| **session != me && !account.debts.is_empty())
            .filter_map(|(session, it)| Some((session.clone(), self.inheritance(session, it)?)))
            .collect();
        for (session, inheritance) in inheritances {
            let Some(theirs) = self.ledger.accounts.get_mut(&session) else {
                continue;
            };
            let debts = std::mem::take(&mut theirs.debts);
            let Some(mine) = self.account_mut() else {
                return;
            };
            for (name, debt) in debts {
                if inheritance == Inheritance::Orphaned && debt.agents.is_empty() {
                    continue;
                }
                // The other's change came first, so its baseline is the older one.
                let mut agents = mine
                    .debts
                    .remove(&name)
                    .map(|it| it.agents)
                    .unwrap_or_default();
                if inheritance == Inheritance::Own && !debt.agents.is_empty() {
                    agents.insert(None);
                }
                mine.debts.insert(name, Debt { agents, ..debt });
            }
        }
    }

    fn inheritance(&self, session: &str, account: &Account) -> Option<Inheritance> {
        // Claude Code's subagents say whose they are, so a session of its that hookd did not hear
        // begin is one that was under way when hookd was installed.
        let is_subagent =
            !account.was_opened && account.host == self.actor.host && account.host != Host::Claude;
        if is_subagent || self.ledger.continues(&self.actor.id.session, session) {
            return Some(Inheritance::Own);
        }
        let has_gone = match account.client {
            _ if account.heir.is_some() => account.seen + IDLE_MILLIS < clock::now(),
            Some(client) => !process::is_running(client),
            None => account.seen + IDLE_MILLIS < clock::now(),
        };
        has_gone.then_some(Inheritance::Orphaned)
    }

    fn gaps(&self) -> Vec<Broken> {
        let mut gaps = Vec::new();
        if self.ledger.has_gap {
            gaps.push(view::lost_history());
        }
        let me = &self.actor.id.session;
        let away: BTreeSet<&str> = self
            .ledger
            .shelved
            .iter()
            .filter(|work| !work.was_reported && work.debtors.iter().any(|it| it.session == *me))
            .map(|work| work.name.as_str())
            .collect();
        if !away.is_empty() {
            let names = text::list(&Vec::from_iter(away), 3);
            gaps.push(Broken::new(
                BrokenKind::Git,
                format!("the agent left its changes to {names} on another branch or in a stash"),
                "They are checked at the first stop after they are back in the work tree.",
            ));
        }
        gaps
    }

    /// Drops the debts of files that git ignores, and of those that are as they were committed.
    fn drop_void_debts(&mut self) -> Result<(), Broken> {
        let (Some(account), Some(git)) = (self.account(), self.project().git()) else {
            return Ok(());
        };
        let mut void = Vec::new();
        let mut unlisted = Vec::new();
        for (name, debt) in &account.debts {
            match self.ledger.entry(name).map(|entry| entry.standing) {
                Some(crate::tree::Standing::Ignored) => void.push(name.clone()),
                Some(_) => {}
                None => unlisted.push((name.as_str(), debt)),
            }
        }
        if !unlisted.is_empty() {
            let names: Vec<&str> = unlisted.iter().map(|(name, _)| *name).collect();
            // git refuses some names, as one beyond a link. Such a file is then checked.
            void.extend(git.ignored(&names).unwrap_or_default());
        }
        unlisted.retain(|(_, debt)| {
            debt.baseline.exists()
                && debt.current.exists()
                && debt.baseline.is_committed() != debt.current.is_committed()
        });
        let sides = unlisted
            .iter()
            .flat_map(|(name, debt)| [(*name, &debt.baseline), (*name, &debt.current)]);
        self.store.preload(sides)?;
        for (name, debt) in unlisted {
            // One whose copy is damaged stays owed, and the check that needs it says so.
            if self.store.are_alike(name, &debt.baseline, &debt.current) == Ok(true) {
                void.push(name.to_owned());
            }
        }
        if let Some(account) = self.account_mut() {
            account.debts.retain(|name, _| !void.contains(name));
        }
        Ok(())
    }
}
