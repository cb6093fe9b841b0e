//! What the hooks raised in one turn, and what came of it.

use std::collections::{BTreeMap, HashSet};

use super::{Hooks, Observation};
use crate::event::Moment;
use crate::journal::{Checked, Held, Record};
use crate::outcome::Verdict;

/// This many attempts against one rule in a turn are wasted effort.
const INSISTING_AT: u64 = 3;
/// At a stop this hook repeats what the after-edit hooks have already said.
pub(crate) const RECHECK: &str = "recheck";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    BeforeCall,
    AfterCall,
    Stop,
}

/// One problem that one hook raised, however often.
#[derive(Debug)]
struct Alarm {
    hook: String,
    rule: String,
    stage: Stage,
    command: Option<String>,
    paths: Vec<String>,
    /// How many times it held the agent up. A warning never does.
    holds: u64,
    /// A finding is still there, or a blocked call was tried again or went ahead after all.
    remains: bool,
    /// The turn ended over its objection.
    overruled: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Alarms(Vec<Alarm>);

impl Alarms {
    /// `turned_red` are the hooks whose failures are the agent's doing. Any other is old debt.
    pub(crate) fn add(&mut self, record: &Record, turned_red: &HashSet<String>) {
        let stage = match record.event {
            Moment::Stop | Moment::SubagentStop => Stage::Stop,
            Moment::AfterTool | Moment::AfterFailedTool => Stage::AfterCall,
            _ => Stage::BeforeCall,
        };
        for alarm in &mut self.0 {
            alarm.follow(record, stage);
        }
        for check in &record.checks {
            if check.outcome == Verdict::Fail
                && check.hook != super::failures::HOOK
                && turned_red.contains(&check.hook)
            {
                self.raise(record, stage, check);
            }
        }
    }

    fn raise(&mut self, record: &Record, stage: Stage, check: &Checked) {
        let rule = check.rules.first().cloned().unwrap_or_default();
        let holds = u64::from(
            matches!(record.decision, Some(Held::Blocked | Held::Asked)) && check.detail.is_none(),
        );
        let overruled = record.decision == Some(Held::LetGo);
        let same = self.0.iter_mut().find(|alarm| {
            let is_about = match stage {
                Stage::BeforeCall => {
                    alarm.rule == rule && alarm.command == record.command && alarm.concerns(record)
                }
                Stage::AfterCall => alarm.remains && alarm.concerns(record),
                Stage::Stop => alarm.remains,
            };
            alarm.hook == check.hook && alarm.stage == stage && is_about
        });
        if let Some(alarm) = same {
            alarm.rule = rule;
            alarm.remains = true;
            alarm.overruled = overruled;
            alarm.holds += holds;
            return;
        }
        let hook = check.hook.clone();
        let command = record.command.clone();
        let paths = record
            .paths
            .iter()
            .map(|touched| touched.path.clone())
            .collect();
        self.0.push(Alarm {
            hook,
            rule,
            stage,
            command,
            paths,
            holds,
            remains: stage != Stage::BeforeCall,
            overruled,
        });
    }

    /// While the turn goes on, a finding may yet be fixed, so it does not count against its hook.
    pub(crate) fn credit(&self, is_over: bool, hooks: &mut Hooks) {
        for alarm in self
            .0
            .iter()
            .filter(|alarm| is_over || !alarm.remains || alarm.stage == Stage::BeforeCall)
        {
            let unheeded = match alarm.stage {
                _ if !alarm.remains => 0,
                // A guard that goes on blocking is doing its job, not multiplying its alarm.
                Stage::BeforeCall => 1,
                Stage::AfterCall | Stage::Stop => alarm.holds.saturating_sub(1).max(1),
            };
            hooks.credit(&alarm.hook, unheeded);
        }
    }

    pub(crate) fn observe(&self, is_over: bool, is_idle: bool) -> Vec<Observation> {
        let is_left_red =
            |alarm: &Alarm| is_over && alarm.remains && (alarm.holds > 0 || alarm.overruled);
        let edit_is_red = self
            .0
            .iter()
            .any(|alarm| alarm.stage == Stage::AfterCall && is_left_red(alarm));
        let mut seen = BTreeMap::new();
        for alarm in self
            .0
            .iter()
            .filter(|alarm| !(edit_is_red && alarm.hook == RECHECK))
        {
            let observation = match alarm.stage {
                Stage::BeforeCall if alarm.holds > 0 => {
                    let against_rule = self
                        .0
                        .iter()
                        .filter(|other| other.hook == alarm.hook && other.rule == alarm.rule);
                    let insisted =
                        against_rule.map(|other| other.holds).sum::<u64>() >= INSISTING_AT;
                    let kind = if insisted { "waste" } else { "friction" };
                    Observation {
                        incidental: !insisted && !is_idle,
                        ..alarm.observe(kind, "blocked", "a call blocked by")
                    }
                }
                Stage::AfterCall | Stage::Stop if is_left_red(alarm) => Observation {
                    incidental: false,
                    resists_fixes: true,
                    ..alarm.observe("failure", "red", "a turn left red by")
                },
                Stage::Stop if alarm.holds > 0 => {
                    alarm.observe("friction", "refused", "\"done\" refused by")
                }
                _ => continue,
            };
            seen.insert(observation.fingerprint.clone(), observation);
        }
        seen.into_values().collect()
    }
}

impl Alarm {
    fn concerns(&self, record: &Record) -> bool {
        self.paths.is_empty()
            || record
                .paths
                .iter()
                .any(|touched| self.paths.contains(&touched.path))
    }

    /// Sees what a later event says about this alarm.
    fn follow(&mut self, record: &Record, stage: Stage) {
        let outcome = |hook: &str| {
            record
                .checks
                .iter()
                .filter(|check| check.hook == hook)
                .map(|check| check.outcome)
                .max()
        };
        match (self.stage, stage) {
            (Stage::BeforeCall, Stage::BeforeCall) => {
                self.remains |= record.decision == Some(Held::Allowed)
                    && self.command == record.command
                    && self.concerns(record);
            }
            (Stage::BeforeCall, Stage::AfterCall) => {
                self.remains |= self.command.is_some() && self.command == record.command
            }
            (Stage::AfterCall, Stage::AfterCall) => {
                self.remains &=
                    !(outcome(&self.hook) == Some(Verdict::Pass) && self.concerns(record));
            }
            (Stage::AfterCall, Stage::Stop) if record.event == Moment::Stop => {
                let is_there = record
                    .paths
                    .iter()
                    .any(|file| file.digest.is_some() && self.paths.contains(&file.path));
                // A hook that only warns is not run again at the stop.
                let was_cleared = self.holds > 0 && outcome(RECHECK) == Some(Verdict::Pass);
                self.remains &= is_there && !was_cleared;
            }
            (Stage::Stop, Stage::Stop) => {
                self.overruled = record.decision == Some(Held::LetGo);
                self.remains &=
                    outcome(&self.hook).map_or(self.overruled, |outcome| outcome > Verdict::Pass);
            }
            _ => {}
        }
    }

    fn observe(&self, kind: &'static str, name: &str, phrase: &str) -> Observation {
        let Self { hook, rule, .. } = self;
        let (fingerprint, summary) = if rule.is_empty() || rule == hook {
            (format!("{name}:{hook}"), format!("{phrase} `{hook}`"))
        } else {
            (
                format!("{name}:{hook}:{rule}"),
                format!("{phrase} `{hook}` for `{rule}`"),
            )
        };
        Observation {
            kind,
            fingerprint,
            summary,
            hook: Some(hook.clone()),
            incidental: true,
            ..Observation::default()
        }
    }
}
