//! Reads the journal as loops: each turn is one, and its signals come from what happened in it.
//!
//! Ordinary work must look ordinary. A finding that is fixed, a test that fails and then passes,
//! a question and a failure that was there before are no trouble. Signals are worked out afresh from events each time
//! and never stored, so none can breed another.

mod alarms;
mod edits;
mod failures;
mod hooks;

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use jiff::Timestamp;

use self::alarms::{Alarms, RECHECK};
use self::edits::Edits;
use self::failures::Failures;
pub(crate) use self::hooks::{HookHistory, Hooks};
use super::issue::Pattern;
use super::log::Signal;
use super::signal_file::parse_time;
use super::{Input, manual};
use crate::base::text;
use crate::event::{Dialect, Moment};
use crate::journal::{self, Act, Held, Record};
use crate::outcome::Verdict;
use crate::policy::Policy;
use crate::project::{Project, programs};

/// From this many turns in a row that try something and change nothing, nothing is getting done.
const IDLE_AT: usize = 3;
/// Work that leaves the files as they are.
const DELIVERIES: &[&str] = &[
    "git commit",
    "git push",
    "git merge",
    "git rebase",
    "git pull",
    "git tag",
    "gh pr",
];

#[derive(Default)]
struct Turn {
    session: String,
    started: Option<Timestamp>,
    latest: Option<Timestamp>,
    /// Something came after the prompt.
    is_active: bool,
    tried_to_stop: bool,
    was_let_go: bool,
    /// It did more than look and answer, as a turn for a question does.
    attempted_work: bool,
    changed_files: bool,
    delivered: bool,
    alarms: Alarms,
    /// The cause, by the hook that could not run.
    unchecked: BTreeMap<String, String>,
}

/// A signal of one turn, with what is known about its fingerprint.
#[derive(Debug, Default)]
struct Observation {
    kind: &'static str,
    fingerprint: String,
    summary: String,
    /// The hook that raised it.
    hook: Option<String>,
    incidental: bool,
    resolved: bool,
    resists_fixes: bool,
}

/// The journal, a record at a time. Sessions can run side by side, so any turn may get more
/// records.
#[derive(Default)]
struct Reader {
    turns: Vec<Turn>,
    places: HashMap<(String, String), usize>,
    failures: Failures,
    edits: Edits,
    hooks: Hooks,
    /// The hooks that found something new and have not passed since. To later turns that failure
    /// is old, but it is still the agent's.
    turned_red: HashSet<String>,
}

/// The input for a diagnosis, the number of turns, and each hook's history.
pub(super) fn read(project: &Project, policy: &Policy) -> Result<(Input, i64, Hooks)> {
    let mut reader = Reader::default();
    let mut input = Input::default();
    let damaged = journal::read(project, |record| reader.add(&record))?;
    if damaged > 0 {
        input.skipped.remark(format!(
            "the journal has {} that could not be read",
            text::count(damaged, "line")
        ));
    }
    let mut by_hand: HashMap<_, Vec<_>> = HashMap::new();
    let (attempts, signals): (Vec<_>, Vec<_>) = manual::read(project, &mut input.skipped)?
        .into_iter()
        .partition(manual::Recorded::is_attempt);
    let mut attempts = attempts.into_iter().peekable();
    for signal in signals {
        let place = reader
            .turns
            .partition_point(|turn| turn.started <= signal.time)
            .checked_sub(1);
        by_hand.entry(place).or_default().push(signal);
    }
    reader.hooks.settle(project, policy);
    let observations = reader.observe();
    let mut number = 0;
    let mut patterns = BTreeMap::new();
    for (place, (turn, observations)) in reader.turns.iter().zip(observations).enumerate() {
        while let Some(attempt) = attempts.next_if(|attempt| attempt.time < turn.started) {
            add_attempt(&attempt, &mut number, &mut input);
        }
        let by_hand = by_hand.remove(&Some(place)).unwrap_or_default();
        if !turn.is_active && by_hand.is_empty() {
            continue;
        }
        // Until it ends, a turn has not shown itself clean. It would pass for a recovery as soon as
        // it read a file.
        let is_undecided = number > 0
            && place + 1 == reader.turns.len()
            && !turn.was_let_go
            && by_hand.is_empty()
            && observations.iter().all(|seen| seen.incidental);
        number += i64::from(!is_undecided);
        by_hand
            .iter()
            .for_each(|signal| input.log.add(signal.in_loop(Some(number))));
        for observation in observations {
            input
                .log
                .add(observation.signal((!is_undecided).then_some(number), turn.latest));
            patterns.insert(observation.fingerprint.clone(), observation.into_pattern());
        }
    }
    attempts.for_each(|attempt| add_attempt(&attempt, &mut number, &mut input));
    by_hand
        .values()
        .flatten()
        .for_each(|signal| input.log.add(signal.in_loop(None)));
    input.patterns = patterns.into_values().collect();
    input.responses = reader.hooks.responses(policy);
    Ok((input, number, reader.hooks))
}

/// An attempt at a task in `hookd loop` counts as a turn.
fn add_attempt(attempt: &manual::Recorded, number: &mut i64, input: &mut Input) {
    *number += 1;
    let signal = attempt.in_loop(Some(*number));
    if signal.kind != manual::CLEAN {
        input.log.add(signal);
    }
}

impl Reader {
    fn add(&mut self, record: &Record) {
        let time = parse_time(&record.ts);
        self.hooks.add(record, time);
        let Some(id) = record.turn.clone() else {
            return;
        };
        if record.event == Moment::SessionStart {
            return;
        }
        let place = *self
            .places
            .entry((record.session.clone(), id))
            .or_insert_with(|| {
                self.turns.push(Turn {
                    session: record.session.clone(),
                    started: time,
                    ..Turn::default()
                });
                self.turns.len() - 1
            });
        for check in &record.checks {
            if check.outcome == Verdict::Pass {
                self.turned_red.remove(&check.hook);
            } else if check.outcome == Verdict::Fail && !check.old {
                self.turned_red.insert(check.hook.clone());
            }
        }
        self.turns[place].add(record, time);
        self.turns[place].alarms.add(record, &self.turned_red);
        self.failures.add(record, place);
        self.edits.add(record, place);
    }

    /// The observations of each turn. Also credits each hook with what came of its alarms.
    fn observe(&mut self) -> Vec<Vec<Observation>> {
        let last_of_session: HashMap<_, _> = self
            .turns
            .iter()
            .enumerate()
            .map(|(place, turn)| (&turn.session, place))
            .collect();
        let mut idle_runs = HashMap::new();
        self.failures.credit(&mut self.hooks);
        let each = self.turns.iter().enumerate().map(|(place, turn)| {
            // A turn that the person cut short is not judged by how it was left.
            let is_over =
                turn.was_let_go || (turn.tried_to_stop && last_of_session[&turn.session] != place);
            let is_idle = is_over && !turn.changed_files && !turn.delivered;
            let idle_run: &mut usize = idle_runs.entry(&turn.session).or_default();
            if !is_idle {
                *idle_run = 0;
            } else if turn.attempted_work {
                *idle_run += 1;
            }
            let is_stagnant = turn.attempted_work && *idle_run >= IDLE_AT;

            turn.alarms.credit(is_over, &mut self.hooks);
            let mut seen = turn.alarms.observe(is_over, is_idle);
            seen.extend(self.failures.observe(place));
            seen.extend(
                self.edits
                    .observe(place, self.failures.were_all_fixed(place)),
            );
            let troubles = turn
                .unchecked
                .iter()
                .filter(|(hook, _)| *hook != RECHECK || turn.unchecked.len() == 1);
            seen.extend(troubles.map(|(hook, cause)| unchecked(hook, cause, &self.hooks)));
            if is_stagnant {
                seen.push(idle());
            }
            seen
        });
        each.collect()
    }
}

impl Turn {
    fn add(&mut self, record: &Record, time: Option<Timestamp>) {
        self.latest = time;
        self.is_active |= record.event != Moment::Prompt;
        if record.event == Moment::Stop {
            self.tried_to_stop = true;
            self.was_let_go = record.decision != Some(Held::Blocked);
            self.changed_files = !record.paths.is_empty();
        }
        self.attempted_work |= is_an_attempt(record);
        if let Some(command) = &record.command
            && record.event == Moment::AfterTool
            && !has_failed(record)
        {
            self.delivered |= DELIVERIES.iter().any(|words| command.contains(words));
        }
        for check in record
            .checks
            .iter()
            .filter(|check| check.outcome == Verdict::Broken)
        {
            self.unchecked
                .insert(check.hook.clone(), check.detail.clone().unwrap_or_default());
        }
    }
}

/// An edit, a call that was blocked, or a command that failed and was more than a look.
fn is_an_attempt(record: &Record) -> bool {
    let may_write = |command: &str| programs::can_write(&programs::parse(command, Dialect::Posix));
    record.action == Some(Act::Edit)
        || record.decision == Some(Held::Blocked)
        || (has_failed(record) && record.command.as_deref().is_some_and(may_write))
}

fn has_failed(record: &Record) -> bool {
    record
        .result
        .as_ref()
        .is_some_and(|result| result.fingerprint.is_some())
}

fn idle() -> Observation {
    let fingerprint = "no-change".into();
    let summary = "turn after turn that changes nothing".into();
    Observation {
        kind: "stagnation",
        fingerprint,
        summary,
        incidental: true,
        ..Observation::default()
    }
}

/// hookd's own trouble says nothing of the agent's progress, and only a person can end it.
fn unchecked(hook: &str, cause: &str, hooks: &Hooks) -> Observation {
    Observation {
        kind: "friction",
        fingerprint: hooks::unchecked_fingerprint(hook),
        summary: format!(
            "`{hook}` could not run: {}",
            cause.lines().next().unwrap_or("no cause is recorded")
        ),
        incidental: true,
        resolved: hooks
            .get(hook)
            .is_some_and(|history| history.broken_by.is_none()),
        resists_fixes: true,
        hook: None,
    }
}

impl Observation {
    fn signal(&self, loop_number: Option<i64>, time: Option<Timestamp>) -> Signal<'_> {
        Signal {
            loop_number,
            kind: self.kind,
            fingerprint: &self.fingerprint,
            source: self.hook.as_deref().unwrap_or_default(),
            summary: &self.summary,
            time,
            incidental: self.incidental,
        }
    }

    fn into_pattern(self) -> Pattern {
        Pattern {
            status: if self.resolved { "resolved" } else { "open" }.into(),
            response: self.hook.filter(|_| !self.incidental),
            resists_fixes: self.resists_fixes,
            ..Pattern::named(&self.fingerprint)
        }
    }
}
