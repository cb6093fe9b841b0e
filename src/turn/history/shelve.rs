//! Work that git takes out of the work tree, and brings back.
//!
//! It is followed by its content, so it is found again however it returns: by a checkout, a merge,
//! a rebase, a squash, a cherry-pick or a stash.

use std::collections::BTreeSet;

use super::History;
use super::arrivals::Cause;
use super::merge::baseline_under;
use crate::tree::{Content, FileChange, Standing};
use crate::turn::actor::AgentId;
use crate::turn::ledger::{Authorship, Debt, Shelved};

/// Work that has not come back after this long was given up.
const KEPT_MILLIS: u64 = 30 * 24 * 60 * 60 * 1000;
const MOST_SHELVED: usize = 2000;

impl History {
    /// Accounts for a change that git made.
    pub(super) fn record_brought(&mut self, change: &FileChange, cause: Cause) {
        let authorship = self.ledger.authors.remove(&change.name);
        let is_kept_elsewhere = cause != Cause::Overwritten;
        let mut has_shelved = false;
        let is_back_at_head = change.now == Standing::Committed && !self.has_head_moved;
        for (session, mut debt) in self.take_debts(&change.name) {
            // A stash takes away only the part of the work that was not committed.
            let has_committed_part = is_back_at_head && debt.may_be_committed;
            if has_committed_part {
                let part = Debt {
                    current: change.after.clone(),
                    ..debt.clone()
                };
                self.put_debt(&session, &change.name, part);
            }
            match self.work_in(change, &debt.baseline, &debt.current) {
                Some(_) if has_committed_part => {}
                Some(baseline) => {
                    debt.baseline = baseline;
                    debt.current = change.after.clone();
                    self.put_debt(&session, &change.name, debt);
                }
                None if is_kept_elsewhere => {
                    self.shelve(Shelved {
                        debtors: self.debtors(&session, &change.name, &debt),
                        suspect: debt.is_suspected.then_some(session),
                        authorship: authorship.clone(),
                        ..Shelved::new(&change.name, debt.baseline, debt.current)
                    });
                    has_shelved = true;
                }
                None => {}
            }
        }
        if cause == Cause::Brought && change.replaces_uncommitted() && !has_shelved {
            self.shelve(Shelved {
                authorship: authorship.clone(),
                ..Shelved::new(&change.name, change.after.clone(), change.before.clone())
            });
        }
        let authorship = match cause {
            Cause::Carried => authorship,
            // A merge's result can be had again from its commits, so it is nobody's to lose.
            Cause::Brought if change.now != Standing::Committed => Some(Authorship::default()),
            _ => None,
        };
        if let Some(authorship) = authorship {
            self.ledger.authors.insert(change.name.clone(), authorship);
        }
    }

    /// Takes off the shelf the work that a file now holds again.
    pub(super) fn unshelve(&mut self, change: &FileChange, cause: Cause) {
        if !self.ledger.shelved.iter().any(|it| it.name == change.name) {
            return;
        }
        for work in std::mem::take(&mut self.ledger.shelved) {
            let baseline = if work.name == change.name {
                self.work_in(change, &work.baseline, &work.current)
            } else {
                None
            };
            let Some(baseline) = baseline else {
                self.ledger.shelved.push(work);
                continue;
            };
            for debtor in &work.debtors {
                self.owe(&debtor.session, change, &baseline);
                self.claim(debtor, &change.name);
            }
            if let Some(session) = &work.suspect {
                self.owe(session, change, &baseline);
                self.suspect(session, &change.name);
            }
            if let Some(authorship) = work.authorship
                && cause == Cause::Unstashed
                && work.current == change.after
            {
                self.ledger.authors.insert(work.name, authorship);
            }
        }
    }

    fn shelve(&mut self, work: Shelved) {
        if work.debtors.is_empty() && work.suspect.is_none() && work.authorship.is_none() {
            return;
        }
        let shelved = &mut self.ledger.shelved;
        shelved.retain(|older| older.at + KEPT_MILLIS > work.at);
        shelved.drain(..shelved.len().saturating_sub(MOST_SHELVED - 1));
        shelved.push(work);
    }

    /// The baseline of some work in what the file now holds, or `None` if the work is not there.
    fn work_in(
        &self,
        change: &FileChange,
        baseline: &Content,
        current: &Content,
    ) -> Option<Content> {
        // If git cannot say, the work stays owed, and the check that needs its old text says why.
        baseline_under(
            &self.store,
            &change.name,
            [baseline, current, &change.after],
        )
        .unwrap_or_else(|_| Some(baseline.clone()))
    }

    fn take_debts(&mut self, name: &str) -> Vec<(String, Debt)> {
        let accounts = self.ledger.accounts.iter_mut();
        accounts
            .filter_map(|(session, account)| Some((session.clone(), account.debts.remove(name)?)))
            .collect()
    }

    fn put_debt(&mut self, session: &str, name: &str, mut debt: Debt) {
        debt.sequence = self.ledger.sequence;
        if let Some(account) = self.ledger.accounts.get_mut(session) {
            account.debts.insert(name.to_owned(), debt);
        }
    }

    /// The agents of one session that are known, or may yet be confirmed, to have made a change.
    fn debtors(&self, session: &str, name: &str, debt: &Debt) -> BTreeSet<AgentId> {
        let known = debt.agents.iter().map(|subagent| AgentId {
            session: session.to_owned(),
            subagent: subagent.clone(),
        });
        let changes = self.ledger.unconfirmed.iter().filter(|it| it.name == name);
        let possible = changes.flat_map(|change| change.steps.values().cloned());
        known
            .chain(possible.filter(|agent| agent.session == session))
            .collect()
    }
}
