//! Why the latest troubled loops were in trouble. The top issues cannot say: they favour what is
//! frequent, and leave out what has been fixed since.

use std::collections::HashSet;

use serde::Serialize;

use super::log::{Entry, Evidence};
use super::regime::{Regime, STUCK_WINDOW, Timeline};
use crate::base::clock;

/// A loop that was failing, stuck or stagnating, with its gravest signal.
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
pub(crate) fn latest(timeline: &Timeline, evidence: &Evidence) -> Vec<Trouble> {
    let names = evidence.names();
    let describe = |&(number, regime): &(i64, Regime)| {
        let fingerprints = |back| -> HashSet<_> {
            let names_before = evidence
                .in_loop(number.saturating_sub_unsigned(back))
                .map(|signal| signal.fingerprint);
            names_before
                .filter(|name| !names.text(*name).is_empty())
                .collect()
        };
        let earlier: Vec<_> = (1..=STUCK_WINDOW)
            .filter(|_| regime == Regime::Stuck)
            .map(fingerprints)
            .collect();
        let gravity = |signal: &&Entry| {
            let kind = ["stagnation", "waste", "failure"]
                .iter()
                .position(|kind| *kind == names.text(signal.kind));
            // A loop is stuck on what keeps coming back, whatever else went wrong in it.
            let recurs: Vec<_> = earlier
                .iter()
                .map(|seen| !signal.incidental && seen.contains(&signal.fingerprint))
                .collect();
            (recurs, kind, signal.fingerprint)
        };
        let signal = evidence.in_loop(number).max_by_key(gravity)?;
        let fingerprint = names.text(signal.fingerprint);
        Some(Trouble {
            number,
            regime,
            kind: names.text(signal.kind).into(),
            fingerprint: fingerprint.into(),
            summary: evidence
                .summary(fingerprint)
                .filter(|_| !fingerprint.is_empty())
                .map(str::to_owned),
            ts: signal.time().map(|time| time.to_string()),
        })
    };
    timeline
        .latest_trouble
        .iter()
        .filter_map(describe)
        .collect()
}
