//! Labels each loop with a regime, and sums the labels up.

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;

use super::Rules;
use super::findings::one_decimal;
use super::log::{Entry, Log, Names};

/// How many loops back a fingerprint still counts as "seen again".
pub(crate) const STUCK_WINDOW: u64 = 3;
/// This many fingerprints seen again at once mean stuck, and so does one seen this many loops
/// running.
const STUCK_AT: u32 = 3;
/// A longer run of loop numbers with no signal is a slip or another numbering, not clean work.
pub(crate) const LONGEST_CLEAN_GAP: u64 = 1000;
const TRANSITIONS_KEPT: usize = 10;
const TROUBLES_KEPT: usize = 5;

/// What state a loop was in, from the best to the worst.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Regime {
    Productive,
    Recovering,
    Stagnating,
    Stuck,
    Failing,
}

impl Regime {
    pub(crate) const ALL: [Self; 5] = [
        Self::Productive,
        Self::Recovering,
        Self::Stagnating,
        Self::Stuck,
        Self::Failing,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Productive => "productive",
            Self::Recovering => "recovering",
            Self::Stagnating => "stagnating",
            Self::Stuck => "stuck",
            Self::Failing => "failing",
        }
    }

    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::Productive => "showed no trouble",
            Self::Recovering => "was clean again after trouble",
            Self::Stagnating => "wasted its effort or changed nothing",
            Self::Stuck => "ran into the same problems as those before it",
            Self::Failing => "had a failure",
        }
    }

    pub(crate) fn is_problem(self) -> bool {
        self >= Self::Stagnating
    }
}

/// Neighbouring loops in one regime.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) struct Phase {
    pub regime: Regime,
    pub first_loop: i64,
    pub loops: u64,
}

/// A stretch of loops, for drawing: how many were in each regime.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slice([u64; Regime::ALL.len()]);

impl Slice {
    /// From 0 to 1.
    pub(crate) fn share(&self, regime: Regime) -> f64 {
        self.0[regime as usize] as f64 / self.0.iter().sum::<u64>().max(1) as f64
    }
}

/// The regime of every loop, oldest first.
#[derive(Debug, Default)]
pub(crate) struct Timeline {
    pub phases: Vec<Phase>,
    pub last_loop: Option<i64>,
    /// Loops that are counted although they have no signal.
    pub clean_loops: u64,
    /// Gaps that were too long to count as clean loops.
    pub long_gaps: u64,
    /// The last few loops that were in trouble, by number.
    pub latest_trouble: VecDeque<(i64, Regime)>,
}

/// When a fingerprint was last seen, and for how many loops running.
#[derive(Clone, Copy, Default)]
struct Sighting {
    last_loop: i64,
    streak: u32,
}

impl Timeline {
    /// `known_loops` is how many loops there were, from 1, where that is known apart from the
    /// signals.
    pub(super) fn of(log: &mut Log, rules: Rules, known_loops: Option<i64>) -> Self {
        let (names, loops) = log.loops();
        let mut sightings = vec![Sighting::default(); names.count()];
        let mut timeline = Self {
            last_loop: known_loops.map(|_| 0),
            ..Self::default()
        };
        for (number, signals) in loops {
            if rules == Rules::Corrected {
                timeline.add_clean_loops(number.saturating_sub(1), known_loops.is_some());
            }
            let (seen_again, longest_streak) = sight(&mut sightings, names, number, signals);
            let regime = match by_kind(names, signals) {
                _ if rules == Rules::Corrected && longest_streak >= STUCK_AT => Regime::Stuck,
                Some(Regime::Failing) => Regime::Failing,
                _ if seen_again >= STUCK_AT => Regime::Stuck,
                Some(regime) => regime,
                None => timeline.untroubled(rules),
            };
            timeline.add(regime, number, 1);
            if regime.is_problem() {
                if timeline.latest_trouble.len() == TROUBLES_KEPT {
                    timeline.latest_trouble.pop_front();
                }
                timeline.latest_trouble.push_back((number, regime));
            }
            timeline.last_loop = Some(number);
        }
        if let Some(last) = known_loops {
            timeline.add_clean_loops(last, true);
        }
        timeline
    }

    fn untroubled(&self, rules: Rules) -> Regime {
        match (self.current(), rules) {
            (Some(Regime::Failing), _) | (Some(Regime::Stuck), Rules::Corrected) => {
                Regime::Recovering
            }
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
        self.add(self.untroubled(Rules::Corrected), last + 1, 1);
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

    /// The numbers of the first and the last loop.
    pub(crate) fn ends(&self) -> (i64, i64) {
        (
            self.phases.first().map_or(0, |phase| phase.first_loop),
            self.last_loop.unwrap_or(0),
        )
    }

    /// The loops in at most `columns` slices of equal length. The last may be shorter.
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

    pub(crate) fn summarize(&self) -> (Regimes, Efficiency) {
        let mut by_regime = BTreeMap::new();
        for phase in &self.phases {
            *by_regime.entry(phase.regime).or_insert(0) += phase.loops;
        }
        let total = self.total();
        let percent = |counts: fn(Regime) -> bool| {
            let loops: u64 = by_regime
                .iter()
                .filter(|(regime, _)| counts(**regime))
                .map(|(_, loops)| loops)
                .sum();
            one_decimal(loops as f64 / total.max(1) as f64 * 100.0)
        };
        let recent = &self.phases[self.phases.len().saturating_sub(TRANSITIONS_KEPT + 1)..];
        let regimes = Regimes {
            current: self.current().map_or("unknown", Regime::name),
            transitions: recent
                .windows(2)
                .map(|pair| Transition {
                    from: pair[0].regime,
                    to: pair[1].regime,
                    at_loop: pair[1].first_loop,
                })
                .collect(),
            phase_lengths: by_regime.clone(),
            total_loops: total,
        };
        let efficiency = Efficiency {
            productive_pct: percent(|regime| regime == Regime::Productive),
            problem_pct: percent(Regime::is_problem),
            total,
            by_regime,
        };
        (regimes, efficiency)
    }
}

/// The trouble that a loop's own signals show, if any.
fn by_kind(names: &Names, signals: &[Entry]) -> Option<Regime> {
    let kinds = || signals.iter().map(|signal| names.text(signal.kind));
    if kinds().any(|kind| kind == "failure") {
        Some(Regime::Failing)
    } else if kinds().any(|kind| matches!(kind, "waste" | "stagnation"))
        || kinds().all(|kind| kind == "silence")
    {
        Some(Regime::Stagnating)
    } else {
        None
    }
}

/// Records a loop's fingerprints. Returns how many were seen in the window before it, and the
/// longest streak.
fn sight(sightings: &mut [Sighting], names: &Names, number: i64, signals: &[Entry]) -> (u32, u32) {
    let mut seen_again = 0;
    let mut longest_streak = 0;
    for signal in signals
        .iter()
        .filter(|signal| !signal.incidental && !names.text(signal.fingerprint).is_empty())
    {
        let sighting = &mut sightings[signal.fingerprint.index()];
        let loops_ago = (sighting.streak > 0).then(|| number.abs_diff(sighting.last_loop));
        if loops_ago == Some(0) {
            continue;
        }
        seen_again += u32::from(loops_ago.is_some_and(|loops| loops <= STUCK_WINDOW));
        let streak = if loops_ago == Some(1) {
            sighting.streak + 1
        } else {
            1
        };
        *sighting = Sighting {
            last_loop: number,
            streak,
        };
        longest_streak = longest_streak.max(streak);
    }
    (seen_again, longest_streak)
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

    use super::super::log::Signal;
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

    fn labels(signals: &str, rules: Rules) -> String {
        let timeline = Timeline::of(&mut log(signals), rules, None);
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
            assert_eq!(labels(signals, Rules::Original), original, "{signals}");
            assert_eq!(labels(signals, Rules::Corrected), corrected, "{signals}");
        }
    }

    #[test]
    fn known_loops_count_before_the_first_signal_and_after_the_last() {
        let timeline = Timeline::of(&mut log("3:failure:a"), Rules::Corrected, Some(5000));
        assert_eq!(timeline.total(), 5000);
        assert_eq!(timeline.clean_loops, 4999);
        assert_eq!(timeline.current(), Some(Regime::Productive));
    }

    proptest! {
        #![proptest_config(crate::base::seeded())]

        #[test]
        fn slices_hold_every_loop_whatever_the_numbers(
            loops in prop::collection::vec(prop_oneof![-5..300_i64, Just(i64::MIN), Just(i64::MAX)], 0..40),
            columns in 1..90_usize,
        ) {
            let signals: Vec<_> = loops.iter().map(|number| format!("{number}:failure:{}", number % 2)).collect();
            let timeline = Timeline::of(&mut log(&signals.join(" ")), Rules::Corrected, None);
            let slices = timeline.slices(columns);
            prop_assert!(slices.len() <= columns);
            prop_assert_eq!(slices.iter().flat_map(|slice| slice.0).sum::<u64>(), timeline.total());
        }
    }
}
