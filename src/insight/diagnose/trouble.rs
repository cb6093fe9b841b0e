//! Why the latest troubled iterations were in trouble. The top issues cannot say: they favour what
//! is frequent, and leave out what has been fixed since.

use std::collections::HashSet;

use serde::Serialize;

use super::log::{Iterations, Log, Occurrence};
use super::regime::{Regime, STUCK_WINDOW};
use super::timeline::Timeline;
use crate::base::clock;

/// The types of signal that mean trouble, from the least to the most grave.
const BY_GRAVITY: [&str; 3] = ["stagnation", "waste", "failure"];

/// An iteration that was failing, stuck or stagnating, with its gravest signal.
#[derive(Debug, Serialize)]
pub(crate) struct Trouble {
    #[serde(rename = "loop")]
    pub number: i64,
    pub regime: Regime,
    #[serde(rename = "type")]
    pub kind: String,
    pub fingerprint: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ts: Option<String>,
}

impl Trouble {
    /// Its fingerprint, or failing that its type.
    pub(crate) fn name(&self) -> &str {
        if self.fingerprint.is_empty() {
            &self.kind
        } else {
            &self.fingerprint
        }
    }

    pub(crate) fn title(&self) -> &str {
        self.summary.as_deref().unwrap_or(self.name())
    }

    pub(crate) fn ago(&self) -> Option<String> {
        clock::parse(self.ts.as_ref()?).map(clock::ago)
    }
}

/// Oldest first.
pub(crate) fn latest(timeline: &Timeline, iterations: &Iterations, log: &Log) -> Vec<Trouble> {
    let mut troubles = Vec::new();
    for &(number, regime) in &timeline.latest_trouble {
        let Some(signal) = gravest(iterations, number, regime) else {
            continue;
        };
        troubles.push(Trouble {
            number,
            regime,
            kind: signal.entry.kind.clone(),
            fingerprint: signal.fingerprint.into(),
            summary: log.summary(signal.fingerprint).map(str::to_owned),
            ts: signal.entry.time.map(|time| time.to_string()),
        });
    }
    troubles
}

fn gravest<'a>(iterations: &Iterations<'a>, number: i64, regime: Regime) -> Option<Occurrence<'a>> {
    // The fingerprints of each iteration before, from the latest back. An iteration is stuck on
    // what keeps coming back, whatever else went wrong in it.
    let mut earlier: Vec<HashSet<&str>> = Vec::new();
    if regime == Regime::Stuck {
        for back in 1..=STUCK_WINDOW {
            let signals = iterations
                .get(&number.saturating_sub_unsigned(back))
                .into_iter()
                .flatten();
            earlier.push(signals.map(|signal| signal.fingerprint).collect());
        }
    }
    iterations
        .get(&number)?
        .iter()
        .copied()
        .max_by_key(|signal| {
            let can_recur = !signal.entry.incidental && !signal.fingerprint.is_empty();
            let recurs = earlier
                .iter()
                .map(|seen| can_recur && seen.contains(signal.fingerprint));
            let gravity = BY_GRAVITY
                .iter()
                .position(|kind| *kind == signal.entry.kind);
            (recurs.collect::<Vec<_>>(), gravity)
        })
}
