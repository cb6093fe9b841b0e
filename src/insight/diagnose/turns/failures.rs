//! Shell commands that fail the same way again.

use std::collections::{BTreeMap, HashMap};

use super::{Hooks, Observation, has_failed};
use crate::base::text;
use crate::check::repeat::WARN_AT;
use crate::journal::{Record, fingerprint};
use crate::outcome::Verdict;
use crate::project::runs::RunResult;

/// The hook that responds to these. Its warning is no signal, or it would count each failure twice.
pub(crate) const HOOK: &str = "repeat";
/// The same failure after more turns than this is a new case of it.
const REMEMBERED_TURNS: usize = 10;

/// One failure, from when it first comes until its command passes.
#[derive(Debug)]
struct Case {
    fingerprint: String,
    command: String,
    runs_tests: bool,
    first_turn: usize,
    last_turn: usize,
    fixed_in: Option<usize>,
    warned: bool,
    came_back_after_warning: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Failures {
    cases: Vec<Case>,
    /// The cases that are not fixed yet, by fingerprint.
    open: HashMap<String, usize>,
    /// How often each case came up, by turn and case.
    counts: BTreeMap<(usize, usize), u32>,
}

impl Failures {
    pub(crate) fn add(&mut self, record: &Record, turn: usize) {
        let (Some(command), Some(result)) = (&record.command, &record.result) else {
            return;
        };
        let have_tests_passed = record.test_result() == Some(RunResult::Passed);
        self.open.retain(|_, case| {
            let case = &mut self.cases[*case];
            // Agents narrow and widen a test run as they go, so any passing one ends the case. If
            // the failure is still there, it opens another.
            let passed = !has_failed(record)
                && (case.command == *command || (case.runs_tests && have_tests_passed));
            case.fixed_in = passed.then_some(turn);
            !passed && turn.saturating_sub(case.last_turn) <= REMEMBERED_TURNS
        });
        let output = result.fingerprint.as_ref();
        let Some(fingerprint) = output.and_then(|output| fingerprint::of_failure(command, output))
        else {
            return;
        };
        let place = *self.open.entry(fingerprint.clone()).or_insert_with(|| {
            self.cases.push(Case {
                fingerprint,
                command: command.clone(),
                runs_tests: record.runs_tests,
                first_turn: turn,
                last_turn: turn,
                fixed_in: None,
                warned: false,
                came_back_after_warning: false,
            });
            self.cases.len() - 1
        });
        let case = &mut self.cases[place];
        case.last_turn = turn;
        case.came_back_after_warning |= case.warned;
        case.warned |= record
            .checks
            .iter()
            .any(|check| check.hook == HOOK && check.outcome == Verdict::Fail);
        *self.counts.entry((turn, place)).or_default() += 1;
    }

    pub(crate) fn credit(&self, hooks: &mut Hooks) {
        for case in self.cases.iter().filter(|case| case.warned) {
            hooks.credit(HOOK, u64::from(case.came_back_after_warning));
        }
    }

    fn in_turn(&self, turn: usize) -> impl Iterator<Item = (&Case, u32)> {
        self.counts
            .range((turn, 0)..(turn + 1, 0))
            .map(|((_, case), count)| (&self.cases[*case], *count))
    }

    /// Whether something failed in the turn, and all of it passed again there.
    pub(crate) fn were_all_fixed(&self, turn: usize) -> bool {
        self.in_turn(turn).next().is_some()
            && self
                .in_turn(turn)
                .all(|(case, _)| case.fixed_in == Some(turn))
    }

    pub(crate) fn observe(&self, turn: usize) -> impl Iterator<Item = Observation> {
        self.in_turn(turn).filter_map(move |(case, count)| {
            let is_fixed = case.fixed_in == Some(turn);
            (count >= WARN_AT || (case.first_turn < turn && !is_fixed)).then(|| Observation {
                kind: if is_fixed { "friction" } else { "failure" },
                fingerprint: format!("failure:{}", case.fingerprint),
                summary: format!(
                    "`{}` failing the same way",
                    text::cut(&text::one_line(&case.command), 60).replace('`', "'")
                ),
                hook: None,
                incidental: is_fixed,
                resolved: case.fixed_in.is_some(),
                resists_fixes: true,
            })
        })
    }
}
