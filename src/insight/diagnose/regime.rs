//! What state an iteration was in, and what its own signals and the recent ones show of that.

use std::collections::HashMap;

use serde::Serialize;

use super::log::Occurrence;

/// How many iterations back a fingerprint still counts as "seen again".
pub(crate) const STUCK_WINDOW: u64 = 3;
/// This many fingerprints seen again at once mean stuck, and so does one seen this many iterations
/// running.
pub(super) const STUCK_AT: u32 = 3;

/// What state an iteration was in, from the best to the worst.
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

/// The trouble that an iteration's own signals show, if any.
pub(super) fn own_trouble(signals: &[Occurrence]) -> Option<Regime> {
    let kinds = signals.iter().map(|signal| signal.entry.kind.as_str());
    if kinds.clone().any(|kind| kind == "failure") {
        Some(Regime::Failing)
    } else if kinds
        .clone()
        .any(|kind| matches!(kind, "waste" | "stagnation"))
        || kinds.clone().all(|kind| kind == "silence")
    {
        Some(Regime::Stagnating)
    } else {
        None
    }
}

/// When each fingerprint was last seen.
#[derive(Default)]
pub(super) struct Sightings<'a>(HashMap<&'a str, Sighting>);

struct Sighting {
    last_seen: i64,
    /// For how many iterations running.
    streak: u32,
}

/// How an iteration's fingerprints relate to those before it.
#[derive(Default)]
pub(super) struct Repeats {
    pub seen_again: u32,
    pub longest_streak: u32,
}

impl<'a> Sightings<'a> {
    /// Iterations must come in ascending order.
    pub(super) fn record(&mut self, number: i64, signals: &[Occurrence<'a>]) -> Repeats {
        let mut repeats = Repeats::default();
        for signal in signals {
            if signal.entry.incidental || signal.fingerprint.is_empty() {
                continue;
            }
            let mut streak = 1;
            if let Some(earlier) = self.0.get(signal.fingerprint) {
                match number.abs_diff(earlier.last_seen) {
                    0 => continue,
                    1 => {
                        streak += earlier.streak;
                        repeats.seen_again += 1;
                    }
                    2..=STUCK_WINDOW => repeats.seen_again += 1,
                    _ => {}
                }
            }
            repeats.longest_streak = repeats.longest_streak.max(streak);
            let last_seen = number;
            self.0
                .insert(signal.fingerprint, Sighting { last_seen, streak });
        }
        repeats
    }
}
