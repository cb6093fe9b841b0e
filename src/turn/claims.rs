//! Who changed which path. Several agents and a person may be at work in one tree, and none answers
//! for another.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::files::Stamp;
use crate::base::{clock, store};

pub(crate) const FILE: &str = "claims.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    /// This agent's edit or command changed it.
    Own,
    /// A subagent of this agent changed it, and has finished. It answered for the file itself, but
    /// the project as a whole is this agent's to leave green.
    Delegated,
    /// Another agent changed it. It never holds this one.
    Foreign,
    /// Nobody is known to have changed it: perhaps the person is typing.
    Unclaimed,
}

/// One session's claims in one work tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Claims {
    pub turn: String,
    pub paths: BTreeMap<String, Vec<Claim>>,
    /// Each changed file's stamp when it was last looked at, so that a command is not blamed for
    /// an earlier change.
    pub seen: BTreeMap<String, Option<Stamp>>,
    /// Subagents that have finished.
    pub finished: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Claim {
    /// `None` for the main agent.
    pub agent: Option<String>,
    pub at: u64,
    /// The file as the agent left it.
    pub stamp: Option<Stamp>,
    /// Inferred from the time at which a command ran, rather than named by an edit.
    pub inferred: bool,
}

impl Claims {
    pub(crate) fn add(
        &mut self,
        name: &str,
        agent: Option<&str>,
        stamp: Option<Stamp>,
        inferred: bool,
    ) {
        let claims = self.paths.entry(name.to_owned()).or_default();
        // An edit explains the very change that another agent's long command was blamed for.
        claims.retain(|claim| {
            claim.agent.as_deref() != agent && (inferred || !claim.inferred || claim.stamp != stamp)
        });
        claims.push(Claim {
            agent: agent.map(str::to_owned),
            at: clock::now(),
            stamp,
            inferred,
        });
        self.seen.insert(name.to_owned(), stamp);
        self.finished
            .retain(|finished| Some(finished.as_str()) != agent);
    }

    /// What the next turn inherits: everything if this is the `unfinished` turn, else the recent
    /// claims of subagents that are still at work.
    pub(crate) fn unfinished(mut self, unfinished: Option<&str>) -> Option<Self> {
        if unfinished != Some(&self.turn) {
            let at_work = |claim: &Claim| {
                claim
                    .agent
                    .as_ref()
                    .is_some_and(|agent| !self.finished.contains(agent))
            };
            let recent = |claim: &Claim| claim.at + 3_600_000 > clock::now();
            self.paths
                .retain(|_, claims| claims.iter().all(|claim| at_work(claim) && recent(claim)));
        }
        (!self.paths.is_empty()).then_some(self)
    }

    pub(crate) fn is_own(&self, name: &str, agent: Option<&str>) -> bool {
        self.of(name)
            .iter()
            .any(|claim| claim.agent.as_deref() == agent)
    }

    pub(crate) fn owner(&self, name: &str, agent: Option<&str>, others: &Self) -> Owner {
        let finished = |claim: &Claim| {
            claim
                .agent
                .as_ref()
                .is_some_and(|agent| self.finished.contains(agent))
        };
        match self.of(name) {
            _ if self.is_own(name, agent) => Owner::Own,
            [] if others.of(name).is_empty() => Owner::Unclaimed,
            claims @ [_, ..] if agent.is_none() && claims.iter().all(finished) => Owner::Delegated,
            _ => Owner::Foreign,
        }
    }

    pub(crate) fn of(&self, name: &str) -> &[Claim] {
        self.paths.get(name).map_or(&[], Vec::as_slice)
    }

    /// What the other sessions in this work tree have claimed since a time.
    pub(crate) fn of_other_sessions(own_folder: &Path, since: u64) -> Self {
        let mut all = Self::default();
        let sessions = own_folder
            .parent()
            .into_iter()
            .flat_map(std::fs::read_dir)
            .flatten()
            .flatten();
        let files = sessions
            .map(|entry| entry.path())
            .filter(|folder| folder != own_folder)
            .map(|folder| folder.join(FILE));
        let recent = files.filter(|file| {
            Stamp::of(file).is_some_and(|stamp| stamp.changed / 1_000_000 + 50 >= since)
        });
        for (name, claims) in recent
            .filter_map(|file| store::load::<Self>(&file).cached())
            .flat_map(|claims| claims.paths)
        {
            all.paths
                .entry(name)
                .or_default()
                .extend(claims.into_iter().filter(|claim| claim.at >= since));
        }
        all
    }
}
