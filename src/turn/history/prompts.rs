//! How a turn comes to a work tree, and how one session carries another on.

use std::collections::{BTreeMap, BTreeSet};

use super::History;
use crate::base::clock;
use crate::outcome::Broken;
use crate::process;
use crate::turn::ledger::Account;
use crate::turn::running::Phase;

/// An account's time is stored only when it is this far behind, so most events write nothing.
const SEEN_PRECISION_MILLIS: u64 = 60 * 1000;
/// An account that owes nothing is still what ties a session's files to its heir.
const ACCOUNT_KEPT_MILLIS: u64 = 30 * 24 * 60 * 60 * 1000;
const MOST_SETTLED_ACCOUNTS: usize = 40;

impl History {
    /// Brings the actor's turn to this work tree, and says whether it was not here before. What
    /// changed between turns is the person's. What earlier turns left unjudged is still owed.
    pub(crate) fn join_turn(&mut self) -> Result<bool, Broken> {
        let has_joined = self.account().is_some_and(|it| it.turn == self.actor.turn);
        if has_joined && self.ledger.checkpoint.is_some() {
            self.note_activity();
            return Ok(false);
        }
        let me = self.actor.id.clone();
        if let Some(account) = self.account_mut() {
            account.is_open = false;
        }
        // An interruption sends no event for the command that it cut short.
        self.abandon_steps(|step| {
            step.agent.session == me.session
                && step.agent.is_main()
                && step.phase == Phase::Foreground
        });
        let started = clock::now();
        let observed = self.observe();
        self.end_steps(|step| {
            step.agent.session == me.session
                && matches!(step.phase, Phase::Abandoned | Phase::Detached)
        });
        self.discard_background_credentials();
        self.forget_announced(|agent| agent.session == me.session && agent.is_main());
        // Also if git failed: the changes from here on are then found against an older checkpoint.
        self.open_account(started);
        self.ledger.has_gap |= self.ledger.checkpoint.is_none();
        observed?;
        self.drop_old_accounts();
        self.prune_if_due();
        let recorded = self.project().record_location();
        self.note_write(recorded);
        Ok(true)
    }

    /// Whether the actor's session has anything here that a stop must still look at.
    pub(crate) fn has_unjudged_work(&mut self) -> bool {
        let session = self.actor.id.session.clone();
        self.ledger.has_gap
            || self.account().is_some_and(|it| !it.debts.is_empty())
            || self.steps().iter().any(|it| it.agent.session == session)
    }

    /// For a session that begins where another left off, as after `/clear`. Gives that one's key.
    ///
    /// Only its next stop takes the debts over, so a wrong guess is undone by any event of the other.
    pub(crate) fn carry_on_latest_session(&mut self) -> Option<String> {
        if self.account().is_some() {
            return None;
        }
        let actor = &self.actor;
        let could_be_it = |account: &Account| match (account.client, actor.client) {
            _ if account.host != actor.host || account.heir.is_some() => false,
            (Some(theirs), Some(ours)) => theirs == ours || !process::is_running(theirs),
            _ => true,
        };
        let (key, account) = self
            .ledger
            .accounts
            .iter_mut()
            .filter(|(_, account)| could_be_it(account))
            .max_by_key(|(_, account)| (account.client == actor.client, account.seen))?;
        account.heir = Some(actor.id.session.clone());
        account.is_open = false;
        let key = key.clone();
        self.open_account(clock::now());
        if let Some(account) = self.account_mut() {
            account.turn.clear();
            account.is_open = false;
        }
        Some(key)
    }

    fn open_account(&mut self, since: u64) {
        let actor = &self.actor;
        let earlier = self.ledger.accounts.remove(&actor.id.session);
        let (debts, finished_subagents) = match earlier {
            Some(earlier) if !earlier.debts.is_empty() => {
                (earlier.debts, earlier.finished_subagents)
            }
            _ => (BTreeMap::new(), BTreeSet::new()),
        };
        let account = Account {
            host: actor.host,
            client: actor.client,
            turn: actor.turn.clone(),
            is_open: true,
            was_opened: actor.was_opened,
            since,
            seen: clock::now(),
            heir: None,
            debts,
            finished_subagents,
        };
        let session = actor.id.session.clone();
        self.ledger.accounts.insert(session, account);
        self.is_dirty = true;
    }

    /// Any event shows that the session is alive and at work, also after a stop.
    fn note_activity(&mut self) {
        let now = clock::now();
        let subagent = self.actor.id.subagent.clone();
        let is_up_to_date = self.account().is_some_and(|account| {
            account.is_open
                && account.heir.is_none()
                && account.seen + SEEN_PRECISION_MILLIS > now
                && !subagent
                    .iter()
                    .any(|it| account.finished_subagents.contains(it))
        });
        if is_up_to_date {
            return;
        }
        if let Some(account) = self.account_mut() {
            account.is_open = true;
            account.heir = None;
            account.seen = now;
            if let Some(subagent) = &subagent {
                account.finished_subagents.remove(subagent);
            }
        }
    }

    fn drop_old_accounts(&mut self) {
        let accounts = &mut self.ledger.accounts;
        let mut times: Vec<u64> = accounts.values().map(|account| account.seen).collect();
        times.sort_unstable();
        let oldest_kept = times.iter().rev().nth(MOST_SETTLED_ACCOUNTS);
        let cutoff = clock::now()
            .saturating_sub(ACCOUNT_KEPT_MILLIS)
            .max(oldest_kept.copied().unwrap_or_default());
        accounts.retain(|_, account| {
            account.seen >= cutoff || account.debts.values().any(|debt| !debt.agents.is_empty())
        });
    }
}
