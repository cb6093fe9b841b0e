//! Labels each iteration with a regime, and sums the labels up.

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;

use super::log::Iterations;
use super::regime::{Regime, STUCK_AT, Sightings, own_trouble};
use super::rounding::one_decimal;

/// A longer run of numbers with no signal is a slip or another numbering, not clean work.
pub(crate) const LONGEST_CLEAN_GAP: u64 = 1000;
const TRANSITIONS_KEPT: usize = 10;
const TROUBLES_KEPT: usize = 5;

/// Neighbouring iterations in one regime.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) struct Phase {
    pub regime: Regime,
    pub first_loop: i64,
    pub loops: u64,
}

/// A stretch of iterations, for drawing: how many were in each regime.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slice([u64; Regime::ALL.len()]);

impl Slice {
    /// From 0 to 1.
    pub(crate) fn share(&self, regime: Regime) -> f64 {
        self.0[regime as usize] as f64 / self.0.iter().sum::<u64>().max(1) as f64
    }
}

/// The regime of every iteration, oldest first.
#[derive(Debug, Default)]
pub(crate) struct Timeline {
    pub phases: Vec<Phase>,
    pub last_loop: Option<i64>,
    /// Iterations that are counted although they have no signal.
    pub clean_loops: u64,
    /// Gaps that were too long to count as clean iterations.
    pub long_gaps: u64,
    /// The last few iterations that were in trouble, by number.
    pub latest_trouble: VecDeque<(i64, Regime)>,
}

impl Timeline {
    /// `known_count` is how many iterations there were, from 1, where that is known apart from the
    /// signals.
    pub(super) fn new(iterations: &Iterations, known_count: Option<i64>) -> Self {
        let mut sightings = Sightings::default();
        let mut timeline = Self::default();
        if known_count.is_some() {
            timeline.last_loop = Some(0);
        }
        for (&number, signals) in iterations {
            timeline.add_clean_loops(number.saturating_sub(1), known_count.is_some());
            let repeats = sightings.record(number, signals);
            let regime = match own_trouble(signals) {
                _ if repeats.longest_streak >= STUCK_AT => Regime::Stuck,
                Some(Regime::Failing) => Regime::Failing,
                _ if repeats.seen_again >= STUCK_AT => Regime::Stuck,
                Some(regime) => regime,
                None => timeline.untroubled(),
            };
            timeline.push(regime, number);
        }
        if let Some(last) = known_count {
            timeline.add_clean_loops(last, true);
        }
        timeline
    }

    /// Adds an iteration that has signals.
    pub(super) fn push(&mut self, regime: Regime, number: i64) {
        self.add(regime, number, 1);
        self.last_loop = Some(number);
        if regime.is_problem() {
            if self.latest_trouble.len() == TROUBLES_KEPT {
                self.latest_trouble.pop_front();
            }
            self.latest_trouble.push_back((number, regime));
        }
    }

    /// The regime of a next iteration that shows no trouble.
    fn untroubled(&self) -> Regime {
        match self.current() {
            Some(Regime::Failing | Regime::Stuck) => Regime::Recovering,
            _ => Regime::Productive,
        }
    }

    fn add_clean_loops(&mut self, through: i64, known_to_exist: bool) {
        let Some(last) = self.last_loop.filter(|last| *last < through) else {
            return;
        };
        let loops = through.abs_diff(last);
        if loops > LONGEST_CLEAN_GAP && !known_to_exist {
            self.long_gaps += 1;
            return;
        }
        self.add(self.untroubled(), last + 1, 1);
        if loops > 1 {
            self.add(Regime::Productive, last + 2, loops - 1);
        }
        self.clean_loops += loops;
        self.last_loop = Some(through);
    }

    fn add(&mut self, regime: Regime, first_loop: i64, loops: u64) {
        match self.phases.last_mut() {
            Some(phase) if phase.regime == regime => phase.loops += loops,
            _ => self.phases.push(Phase {
                regime,
                first_loop,
                loops,
            }),
        }
    }

    pub(crate) fn current(&self) -> Option<Regime> {
        self.phases.last().map(|phase| phase.regime)
    }

    pub(crate) fn total(&self) -> u64 {
        self.phases.iter().map(|phase| phase.loops).sum()
    }

    /// From 0 to 1.
    pub(crate) fn share(&self, regime: Regime) -> f64 {
        self.slices(1).first().map_or(0.0, |all| all.share(regime))
    }

    /// The numbers of the first and the last iteration.
    pub(crate) fn ends(&self) -> (i64, i64) {
        (
            self.phases.first().map_or(0, |phase| phase.first_loop),
            self.last_loop.unwrap_or(0),
        )
    }

    /// The iterations in at most `columns` slices of equal length. The last may be shorter.
    pub(crate) fn slices(&self, columns: usize) -> Vec<Slice> {
        let length = self.slice_length(columns);
        let mut slices = Vec::new();
        let mut room = 0;
        for phase in &self.phases {
            let mut left = phase.loops;
            while left > 0 {
                if room == 0 {
                    slices.push(Slice::default());
                    room = length;
                }
                let taken = left.min(room);
                let last = slices.len() - 1;
                slices[last].0[phase.regime as usize] += taken;
                left -= taken;
                room -= taken;
            }
        }
        slices
    }

    pub(crate) fn slice_length(&self, columns: usize) -> u64 {
        self.total().div_ceil(columns.max(1) as u64).max(1)
    }

    pub(super) fn regimes(&self) -> Regimes {
        let recent = &self.phases[self.phases.len().saturating_sub(TRANSITIONS_KEPT + 1)..];
        let transitions = recent.windows(2).map(|pair| Transition {
            from: pair[0].regime,
            to: pair[1].regime,
            at_loop: pair[1].first_loop,
        });
        Regimes {
            current: self.current().map_or("unknown", Regime::name),
            transitions: transitions.collect(),
            phase_lengths: self.by_regime(),
            total_loops: self.total(),
        }
    }

    pub(super) fn efficiency(&self) -> Efficiency {
        Efficiency {
            productive_pct: self.percent(|regime| regime == Regime::Productive),
            problem_pct: self.percent(Regime::is_problem),
            total: self.total(),
            by_regime: self.by_regime(),
        }
    }

    fn by_regime(&self) -> BTreeMap<Regime, u64> {
        let mut counts = BTreeMap::new();
        for phase in &self.phases {
            *counts.entry(phase.regime).or_insert(0) += phase.loops;
        }
        counts
    }

    fn percent(&self, counts: fn(Regime) -> bool) -> f64 {
        let phases = self.phases.iter().filter(|phase| counts(phase.regime));
        let counted: u64 = phases.map(|phase| phase.loops).sum();
        one_decimal(counted as f64 / self.total().max(1) as f64 * 100.0)
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Regimes {
    pub current: &'static str,
    pub transitions: Vec<Transition>,
    pub phase_lengths: BTreeMap<Regime, u64>,
    pub total_loops: u64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Transition {
    pub from: Regime,
    pub to: Regime,
    pub at_loop: i64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Efficiency {
    pub productive_pct: f64,
    pub problem_pct: f64,
    pub total: u64,
    pub by_regime: BTreeMap<Regime, u64>,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::log::{Log, Signal};
    use super::super::original;
    use super::*;

    /// Each word is `loop:type:fingerprint`.
    fn log(signals: &str) -> Log {
        let mut log = Log::default();
        for word in signals.split_whitespace() {
            let parts: Vec<_> = word.split(':').collect();
            let loop_number = parts[0].parse().ok();
            log.add(Signal {
                loop_number,
                kind: parts[1],
                fingerprint: parts[2],
                ..Signal::default()
            });
        }
        log
    }

    fn labels(timeline: &Timeline) -> String {
        let phases = timeline
            .phases
            .iter()
            .map(|phase| format!("{}*{}", phase.regime.name(), phase.loops));
        phases.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_set_of_rules_labels_loops_its_own_way() {
        for (signals, original, corrected) in [
            (
                "1:failure:a 5:friction:b",
                "failing*1 recovering*1",
                "failing*1 recovering*1 productive*3",
            ),
            (
                "1:friction:a 2:friction:a 3:friction:a 4:x:b",
                "productive*4",
                "productive*2 stuck*1 recovering*1",
            ),
            (
                "1:failure:a 2:failure:a 3:failure:a",
                "failing*3",
                "failing*2 stuck*1",
            ),
            (
                "1:silence:a 2:silence:b 2:friction:c",
                "stagnating*1 productive*1",
                "stagnating*1 productive*1",
            ),
            (
                "0:x:a 0:x:b 0:x:c 1:x:a 1:x:b 1:x:c",
                "productive*1 stuck*1",
                "productive*1 stuck*1",
            ),
            (
                "1:x:a 1:x:b 1:x: 2:x:a 2:x:b 2:x:",
                "productive*2",
                "productive*2",
            ),
            ("1:x:a 2:x:a 2:x:a 2:x:a", "productive*2", "productive*2"),
            ("1:waste:a 20260105:waste:b", "stagnating*2", "stagnating*2"),
        ] {
            let log = log(signals);
            let iterations = log.iterations();
            assert_eq!(
                labels(&original::timeline(&iterations)),
                original,
                "{signals}"
            );
            assert_eq!(
                labels(&Timeline::new(&iterations, None)),
                corrected,
                "{signals}"
            );
        }
    }

    #[test]
    fn known_loops_count_before_the_first_signal_and_after_the_last() {
        let timeline = Timeline::new(&log("3:failure:a").iterations(), Some(5000));
        assert_eq!(timeline.total(), 5000);
        assert_eq!(timeline.clean_loops, 4999);
        assert_eq!(timeline.current(), Some(Regime::Productive));
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn slices_hold_every_iteration_whatever_the_numbers(
            numbers in prop::collection::vec(
                prop_oneof![-5..300_i64, Just(i64::MIN), Just(i64::MAX)],
                0..40,
            ),
            columns in 1..90_usize,
        ) {
            let signals = numbers.iter().map(|number| format!("{number}:failure:{}", number % 2));
            let log = log(&signals.collect::<Vec<_>>().join(" "));
            let timeline = Timeline::new(&log.iterations(), None);
            let slices = timeline.slices(columns);
            prop_assert!(slices.len() <= columns);
            let counted: u64 = slices.iter().flat_map(|slice| slice.0).sum();
            prop_assert_eq!(counted, timeline.total());
        }
    }
}
