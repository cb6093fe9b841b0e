//! What became of each check that a script, a target or a CI job ran: whether it still runs, on as
//! much, and can fail.

use super::command::{CheckRun, Purpose};
use super::gates::Gate;
use super::lowering::{Deletions, Lowering};
use super::options::RunChange;
use crate::check::weakening::finding::Rule;

pub(super) struct GateChange<'c> {
    pub before: &'c [Gate],
    pub after: &'c [Gate],
    /// A config has gained demands, to which a dropped option may have moved.
    pub has_new_settings: bool,
    pub deletions: Deletions<'c>,
}

/// One check that a gate ran.
struct OldCheck<'c> {
    change: &'c GateChange<'c>,
    run: &'c CheckRun,
    old_gate: &'c Gate,
    /// `None` if the gate has gone.
    new_gate: Option<&'c Gate>,
}

impl GateChange<'_> {
    pub(super) fn lowerings(&self) -> Vec<Lowering> {
        let mut found = Vec::new();
        for old_gate in self.before {
            let new_gate = counterpart(old_gate, self.after);
            for run in old_gate.runs.iter().filter(|run| run.can_fail()) {
                let check = OldCheck {
                    change: self,
                    run,
                    old_gate,
                    new_gate,
                };
                if let Some(mut lowering) = check.fate() {
                    lowering.weakening.message =
                        format!("{} {}", old_gate.name, lowering.weakening.message);
                    found.push(lowering.in_file(&new_gate.unwrap_or(old_gate).path));
                }
            }
        }
        found
    }
}

impl<'c> OldCheck<'c> {
    /// What happened to it, if it is the worse for that.
    fn fate(&self) -> Option<Lowering> {
        let run = self.run;
        let own = self.new_runs();
        if let Some(silenced) = own.iter().find(|it| it.is_same_as(run) && !it.can_fail()) {
            if self.working_copies(own) >= self.working_copies(&self.old_gate.runs) {
                return None;
            }
            return self.weaker(silenced);
        }
        let is_kept = own.iter().any(|new| {
            let is_same_or_plainer =
                new.is_same_as(run) || new.arguments.len() < run.arguments.len();
            new.tool == run.tool && is_same_or_plainer && self.weaker(new).is_none()
        });
        if is_kept || self.old_gate.may_change_tools {
            return None;
        }

        let added = self.added_runs();
        if added.iter().any(|new| new.tool == run.tool) {
            return self.fate_with_new_options(&added);
        }
        let mut heirs = added;
        heirs.retain(|new| {
            new.purpose == run.purpose || [new.purpose, run.purpose].contains(&Purpose::Any)
        });
        match heirs.first() {
            Some(_) if heirs.iter().any(|heir| heir.can_fail()) => None,
            Some(heir) => self.weaker(heir),
            None => self.removal(),
        }
    }

    fn new_runs(&self) -> &'c [CheckRun] {
        self.new_gate.map_or(&[], |gate| &gate.runs)
    }

    fn working_copies(&self, runs: &[CheckRun]) -> usize {
        runs.iter()
            .filter(|it| it.is_same_as(self.run) && it.can_fail())
            .count()
    }

    fn weaker(&self, new: &CheckRun) -> Option<Lowering> {
        let change = RunChange {
            old: self.run,
            new,
            has_new_settings: self.change.has_new_settings,
            deletions: self.change.deletions,
        };
        change.lowering()
    }

    /// Whether its script is still there, under a name that promises a check, and runs none.
    fn is_hollow(&self) -> bool {
        self.old_gate.purpose.is_some() && self.new_gate.is_some_and(|gate| gate.runs.is_empty())
    }

    /// What was added, here or elsewhere, is where the check may have gone.
    fn added_runs(&self) -> Vec<&'c CheckRun> {
        let mut added = Vec::new();
        if self.is_hollow() {
            return added;
        }
        for gate in self
            .change
            .after
            .iter()
            .filter(|it| it.is_options == self.old_gate.is_options)
        {
            let known = counterpart(gate, self.change.before).map_or(&[][..], |old| &old.runs);
            added.extend(
                gate.runs
                    .iter()
                    .filter(|new| !known.iter().any(|old| old.is_same_as(new))),
            );
        }
        added
    }

    /// The same tool is started in a new way. A start in its own gate counts before any other.
    fn fate_with_new_options(&self, added: &[&CheckRun]) -> Option<Lowering> {
        let own = self.new_runs();
        let mut successors: Vec<&CheckRun> = added
            .iter()
            .copied()
            .filter(|it| it.tool == self.run.tool)
            .collect();
        let first = *successors.first()?;
        if successors.iter().any(|&it| is_one_of(it, own)) {
            successors.retain(|&it| is_one_of(it, own));
        }
        if successors.iter().any(|new| self.weaker(new).is_none()) {
            return None;
        }
        let lowering = self.weaker(successors[0])?;

        let mut old_runs = self.change.before.iter().flat_map(|gate| &gate.runs);
        let has_others_changed = old_runs.any(|old| {
            old.tool == self.run.tool
                && !old.is_same_as(self.run)
                && !own.iter().any(|it| it.is_same_as(old))
        });
        let is_shared = added
            .iter()
            .any(|new| new.purpose == self.run.purpose && new.can_fail() && !new.is_same_as(first));
        let is_split =
            is_shared && !has_others_changed && lowering.weakening.rule == Rule::GateNarrowed;
        if is_split { None } else { Some(lowering) }
    }

    fn removal(&self) -> Option<Lowering> {
        let run = self.run;
        // Lint may leave the `test` target, as long as it has its own.
        let is_guest = self
            .old_gate
            .purpose
            .is_some_and(|it| it != run.purpose && it != Purpose::Any);
        let mut all_new = self.change.after.iter().flat_map(|gate| &gate.runs);
        let runs_elsewhere = (self.new_gate.is_none() || is_guest)
            && all_new.any(|new| new.tool == run.tool && self.weaker(new).is_none());
        let mut words = run.arguments.iter().chain([&run.tool]);
        if self.old_gate.is_options
            || runs_elsewhere
            || words.any(|word| self.change.deletions.include(word))
        {
            return None;
        }

        let mut programs = self.new_gate.into_iter().flat_map(|gate| &gate.unknown);
        let has_new_program = programs.any(|program| !self.old_gate.unknown.contains(program));
        let doubt =
            has_new_program.then_some("it starts another program, which hookd does not know");
        let rule = if self.is_hollow() {
            Rule::GateNeutralised
        } else {
            Rule::GateRemoved
        };
        Some(Lowering::new(rule, format!("no longer runs `{}`", run.text)).doubted(doubt))
    }
}

fn is_one_of(run: &CheckRun, runs: &[CheckRun]) -> bool {
    runs.iter().any(|other| std::ptr::eq(other, run))
}

fn counterpart<'g>(gate: &Gate, others: &'g [Gate]) -> Option<&'g Gate> {
    others
        .iter()
        .find(|other| other.name == gate.name && (other.path == gate.path || gate.is_options))
}
