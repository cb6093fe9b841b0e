//! From what a person asks to have undone to the content that each file is to get.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::log::{Doer, Entry, LogRecord, LoggedChange};
use super::sqlite;
use crate::tree::{Content, Store};

pub(crate) enum UndoRequest {
    LastTurn,
    /// Files or folders, by name.
    Paths(Vec<String>),
    Redo,
}

/// The steps that can still be undone.
pub(crate) struct Past<'a> {
    store: &'a Store,
    records: &'a [LogRecord],
    /// The oldest first.
    steps: Vec<PastStep>,
}

/// A step, with those of its changes that have not been undone.
#[derive(Clone, Debug)]
pub(crate) struct PastStep {
    id: String,
    pub at: u64,
    pub doer: Doer,
    pub changes: Vec<LoggedChange>,
}

#[derive(Clone, Debug)]
pub(crate) struct Restoration {
    pub name: String,
    pub target: Content,
    /// What the file must hold now, or it has changed since. `None` if somebody else changed it
    /// between the steps, so that no content would be safe to overwrite.
    pub expected: Option<Content>,
    /// The ids of the steps that it takes back.
    pub undoes: Vec<String>,
}

/// One step's change to one file.
type Link<'a> = (&'a PastStep, &'a LoggedChange);

impl<'a> Past<'a> {
    pub(crate) fn new(store: &'a Store, records: &'a [LogRecord]) -> Self {
        let mut undone: HashSet<(&str, &str)> = HashSet::new();
        for record in records {
            for change in &record.changes {
                for step in &change.undoes {
                    match record.entry {
                        Entry::Undone => undone.insert((step, &change.name)),
                        Entry::Redone(_) => undone.remove(&(step, &change.name)),
                        Entry::Step(_) | Entry::UndoBegun => false,
                    };
                }
            }
        }
        let mut steps = Vec::new();
        for record in records {
            let Entry::Step(doer) = &record.entry else {
                continue;
            };
            let mut changes = record.changes.clone();
            changes.retain(|change| {
                !undone.contains(&(&record.id, &change.name))
                    && !sqlite::is_shared_memory(&change.name)
            });
            if !changes.is_empty() {
                steps.push(PastStep {
                    id: record.id.clone(),
                    at: record.at,
                    doer: doer.clone(),
                    changes,
                });
            }
        }
        Self {
            store,
            records,
            steps,
        }
    }

    pub(crate) fn into_steps(self) -> Vec<PastStep> {
        self.steps
    }

    /// Takes back all that the latest turn is known to have done.
    pub(crate) fn last_turn(&self) -> Vec<Restoration> {
        let mut sure = self.steps.iter().filter(|step| step.doer.is_sure);
        let Some(last) = sure.next_back() else {
            return Vec::new();
        };
        let chains = self.chains(|step, _| step.doer.is_sure && step.doer.turn == last.doer.turn);
        let mut restorations: Vec<Restoration> = chains
            .values()
            .map(|chain| self.restoration(chain))
            .collect();
        self.add_partners(&mut restorations);
        restorations
    }

    /// Brings back what was lost at or below a path. If nothing was, takes back the latest turn
    /// that changed it.
    pub(crate) fn for_path(&self, path: &str) -> Vec<Restoration> {
        let chains = self.chains(|_, change| change.lies_at(path));
        let mut restorations = Vec::new();
        for chain in chains.values() {
            if let Some(at) = chain.iter().rposition(|(_, change)| change.is_loss) {
                restorations.push(self.restoration(&chain[at..]));
            }
        }
        if restorations.is_empty() {
            let last_links = chains.values().filter_map(|chain| chain.last());
            let latest = last_links.max_by_key(|(step, _)| step.at);
            let turn = latest.map(|(step, _)| &step.doer.turn);
            for chain in chains.values() {
                let recent = self.latest_run(chain);
                if recent.first().map(|(step, _)| &step.doer.turn) == turn {
                    restorations.push(self.restoration(recent));
                }
            }
        }
        self.add_partners(&mut restorations);
        restorations
    }

    /// The id of the latest undo that has not been redone, and what takes it back.
    pub(crate) fn last_undo(&self) -> Option<(String, Vec<Restoration>)> {
        let mut redone = HashSet::new();
        let mut has_later_undo = false;
        for record in self.records.iter().rev() {
            match &record.entry {
                Entry::Redone(id) => drop(redone.insert(id)),
                // One that began and never ended counts only while it is the last.
                Entry::UndoBegun if has_later_undo => {}
                Entry::UndoBegun | Entry::Undone if !redone.contains(&record.id) => {
                    let reversed = record.changes.iter().map(|change| Restoration {
                        name: change.name.clone(),
                        target: change.before.clone(),
                        expected: Some(change.after.clone()),
                        undoes: change.undoes.clone(),
                    });
                    return Some((record.id.clone(), reversed.collect()));
                }
                Entry::UndoBegun | Entry::Undone => has_later_undo = true,
                Entry::Step(_) => {}
            }
        }
        None
    }

    /// The changes that are wanted, by file, the oldest first.
    fn chains(
        &self,
        is_wanted: impl Fn(&PastStep, &LoggedChange) -> bool,
    ) -> BTreeMap<&str, Vec<Link<'_>>> {
        let mut chains: BTreeMap<&str, Vec<Link>> = BTreeMap::new();
        for step in &self.steps {
            for change in step.changes.iter().filter(|it| is_wanted(step, it)) {
                chains.entry(&change.name).or_default().push((step, change));
            }
        }
        chains
    }

    /// The end of a chain that one turn made with nobody else's change in between. A deletion stands
    /// alone, since who asks for a deleted file wants it as it last was.
    fn latest_run<'c>(&self, chain: &'c [Link<'c>]) -> &'c [Link<'c>] {
        let mut start = chain.len().saturating_sub(1);
        let ends_deleted = chain.last().is_some_and(|(_, it)| !it.after.exists());
        while start > 0
            && !ends_deleted
            && chain[start - 1].0.doer.turn == chain[start].0.doer.turn
            && self.follows(&chain[start - 1..=start])
        {
            start -= 1;
        }
        &chain[start..]
    }

    fn restoration(&self, chain: &[Link]) -> Restoration {
        let first = chain[0].1;
        let last = chain[chain.len() - 1].1;
        let is_unbroken = chain.windows(2).all(|pair| self.follows(pair));
        Restoration {
            name: first.name.clone(),
            target: first.before.clone(),
            expected: is_unbroken.then(|| last.after.clone()),
            undoes: chain.iter().map(|(step, _)| step.id.clone()).collect(),
        }
    }

    /// Whether the second of two changes began with what the first left.
    fn follows(&self, pair: &[Link]) -> bool {
        let earlier = pair[0].1;
        let later = pair[1].1;
        // The copy of a credential file stands in for the stamp by which it was known.
        matches!(later.before, Content::Credential { .. })
            || self
                .store
                .are_alike(&later.name, &earlier.after, &later.before)
                == Ok(true)
    }

    /// Gives each half of a database the other, as it was at the same time.
    fn add_partners(&self, restorations: &mut Vec<Restoration>) {
        let planned: BTreeSet<String> = restorations.iter().map(|it| it.name.clone()).collect();
        let mut partners = Vec::new();
        for restoration in restorations.iter() {
            let partner = sqlite::partner_of(&restoration.name);
            if planned.contains(&partner) {
                continue;
            }
            let first = restoration.undoes.first();
            let from = self.steps.iter().position(|step| Some(&step.id) == first);
            let since = &self.steps[from.unwrap_or(self.steps.len())..];
            let chain: Vec<Link> = since
                .iter()
                .flat_map(|step| step.changes.iter().map(move |change| (step, change)))
                .filter(|(_, change)| change.name == partner)
                .collect();
            if !chain.is_empty() {
                partners.push(self.restoration(&chain));
            } else if self.store.project().path(&partner).is_file() {
                // No step made it, so the database has been used since.
                partners.push(Restoration {
                    name: partner,
                    target: Content::Absent,
                    expected: None,
                    undoes: Vec::new(),
                });
            }
        }
        restorations.extend(partners);
    }
}
