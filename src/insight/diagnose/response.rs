//! Does a response (an automatic fix, or a hook) reduce the signals that it is aimed at, or feed
//! them?

use jiff::Timestamp;
use serde::Serialize;

use super::Unit;
use super::findings::one_decimal;
use super::issue::{Pattern, is_closed};
use super::log::Evidence;
use crate::base::text;

/// The statuses of a response that no longer runs.
pub(crate) const RETIRED: [&str; 3] = ["retired", "removed", "disabled"];
/// With fewer signals than this, a change in their rate is chance.
const MINIMUM_SAMPLE: u64 = 5;
/// Just over a tenth, so that exactly 10% is not effective however the division rounds.
const EFFECTIVE_ABOVE: f64 = 0.1 + 1e-9;
const SECONDS_A_DAY: f64 = 86_400.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Response {
    pub id: String,
    pub before: f64,
    pub after: f64,
    pub status: String,
    /// The fingerprint that it is aimed at, where the response says so itself.
    pub pattern: Option<String>,
    pub deployed: Option<Timestamp>,
    /// How many signals the rates rest on, where the response says so itself.
    pub sample: Option<u64>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Effect {
    Helps,
    NoEffect,
    Amplifies,
    TooFewSignals,
    Retired,
}

impl Effect {
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Helps => "helps",
            Self::NoEffect => "no help",
            Self::Amplifies => "makes it worse",
            Self::TooFewSignals => "too early to say",
            Self::Retired => "retired",
        }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Effectiveness {
    #[serde(skip)]
    pub id: String,
    pub reduction_pct: f64,
    pub effective: bool,
    pub before_rate: f64,
    pub after_rate: f64,
    pub status: String,
    #[serde(flatten)]
    pub judgement: Option<Judgement>,
}

/// What the corrected rules add to an [`Effectiveness`].
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Judgement {
    pub effect: Effect,
    pub sample: u64,
    /// The rates were worked out from the signals, not taken on trust.
    pub measured: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct FeedbackLoop {
    pub fingerprint: String,
    pub response_id: String,
    /// None when the rate rose from nothing.
    pub amplification_ratio: Option<f64>,
    pub before_rate: f64,
    pub after_rate: f64,
    pub status: String,
    /// How many of the pattern's signals the response emitted itself: cause, not just correlation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own_signals: Option<usize>,
}

impl Effectiveness {
    /// Takes the response's rates on trust.
    pub(crate) fn as_stated(response: &Response) -> Self {
        Self::of_rates(response, response.before, response.after)
    }

    /// Checks the response against the signals of the `patterns` that it is aimed at.
    pub(crate) fn corrected(
        response: &Response,
        patterns: &[&Pattern],
        evidence: &Evidence,
    ) -> Self {
        let measured = measure(response, patterns, evidence);
        let (before, after) = measured.unwrap_or((response.before, response.after));
        let logged = patterns
            .iter()
            .map(|pattern| evidence.about(&pattern.fingerprint).len() as u64)
            .sum();
        let sample = response
            .sample
            .filter(|_| measured.is_none())
            .unwrap_or(logged);
        let mut result = Self::of_rates(response, before, after);
        let effect = if is_retired(&response.status) {
            Effect::Retired
        } else if sample < MINIMUM_SAMPLE {
            Effect::TooFewSignals
        } else if has_grown(before, after) {
            Effect::Amplifies
        } else if result.effective {
            Effect::Helps
        } else {
            Effect::NoEffect
        };
        result.effective = effect == Effect::Helps;
        result.judgement = Some(Judgement {
            effect,
            sample,
            measured: measured.is_some(),
        });
        result
    }

    fn of_rates(response: &Response, before: f64, after: f64) -> Self {
        let reduction = if before > 0.0 {
            (before - after) / before
        } else {
            0.0
        };
        Self {
            id: response.id.clone(),
            reduction_pct: one_decimal(reduction * 100.0),
            effective: reduction > EFFECTIVE_ABOVE,
            before_rate: before,
            after_rate: after,
            status: response.status.clone(),
            judgement: None,
        }
    }

    /// What the effect rests on, in a few words.
    pub(crate) fn figures(&self, unit: Unit) -> String {
        let before = self.before_rate;
        let after = self.after_rate;
        match unit {
            Unit::Turn if after > before => format!("{after} unheeded alarms about {before}"),
            Unit::Turn => format!("heeded {} of {before}", before - after),
            Unit::Loop => {
                let rounded = |rate: f64| (rate * 100.0).round() / 100.0;
                let measured = if self.judgement.is_some_and(|judgement| judgement.measured) {
                    " a day"
                } else {
                    ""
                };
                let sample = text::count(
                    self.judgement.map_or(0, |judgement| judgement.sample) as usize,
                    "signal",
                );
                format!(
                    "{} → {}{measured}, from {sample}",
                    rounded(before),
                    rounded(after)
                )
            }
        }
    }

    pub(crate) fn effect(&self) -> Option<Effect> {
        self.judgement.map(|judgement| judgement.effect)
    }
}

impl FeedbackLoop {
    pub(crate) fn between(pattern: &Pattern, response: &Effectiveness) -> Option<Self> {
        let before = response.before_rate;
        let after = response.after_rate;
        let grew = if response.judgement.is_some() {
            has_grown(before, after)
        } else {
            after > before
        };
        grew.then(|| Self {
            fingerprint: pattern.fingerprint.clone(),
            response_id: response.id.clone(),
            amplification_ratio: (before > 0.0).then(|| one_decimal(after / before)),
            before_rate: before,
            after_rate: after,
            status: pattern.status.clone(),
            own_signals: None,
        })
    }

    pub(crate) fn trace(&mut self, evidence: &Evidence) {
        let signals = evidence.about(&self.fingerprint).iter();
        let own = signals
            .filter(|signal| is_source(&self.response_id, evidence.names().text(signal.source)));
        self.own_signals = Some(own.count());
    }

    pub(crate) fn is_open(&self) -> bool {
        !is_closed(&self.status)
    }

    /// "13.3 times", or "from nothing".
    pub(crate) fn growth(&self) -> String {
        self.amplification_ratio
            .map_or("from nothing".into(), |ratio| format!("{ratio} times"))
    }
}

/// A rise of a tenth or less is no more a change than such a fall is.
fn has_grown(before: f64, after: f64) -> bool {
    after > before * (1.0 + EFFECTIVE_ABOVE)
}

fn is_retired(status: &str) -> bool {
    is_closed(status) || RETIRED.contains(&status)
}

/// Sources are named loosely: `watchdog` is the response `silence-watchdog`.
fn is_source(response: &str, source: &str) -> bool {
    let ends_with_name = |long: &str, short: &str| {
        long.strip_suffix(short)
            .is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
    };
    !source.is_empty() && (ends_with_name(response, source) || ends_with_name(source, response))
}

/// Signals a day before and since the response was deployed, if the log covers both periods.
fn measure(response: &Response, patterns: &[&Pattern], evidence: &Evidence) -> Option<(f64, f64)> {
    let deployed = response.deployed?;
    let (start, end) = evidence
        .period
        .filter(|(start, end)| *start < deployed && deployed < *end)?;
    let signals = patterns
        .iter()
        .flat_map(|pattern| evidence.about(&pattern.fingerprint));
    let mut before = 0_u32;
    let mut after = 0_u32;
    for time in signals.filter_map(super::log::Entry::time) {
        *(if time < deployed {
            &mut before
        } else {
            &mut after
        }) += 1;
    }
    let daily = |signals: u32, from: Timestamp, to: Timestamp| {
        f64::from(signals) * SECONDS_A_DAY / to.duration_since(from).as_secs_f64()
    };
    (before + after > 0).then(|| (daily(before, start, deployed), daily(after, deployed, end)))
}

#[cfg(test)]
mod tests {
    use super::super::log::{Log, Signal};
    use super::*;

    fn response(before: f64, after: f64) -> Response {
        Response {
            id: "silence-watchdog".into(),
            before,
            after,
            ..Response::default()
        }
    }

    fn day(number: i64) -> Timestamp {
        Timestamp::from_second(number * 86_400).unwrap()
    }

    fn signals_on(days: &[i64]) -> (Pattern, Evidence) {
        let mut log = Log::default();
        for number in days {
            log.add(Signal {
                fingerprint: "quiet",
                source: "watchdog",
                time: Some(day(*number)),
                ..Signal::default()
            });
        }
        (Pattern::named("quiet"), log.by_fingerprint())
    }

    #[test]
    fn exactly_ten_percent_is_never_effective() {
        for (before, after, effective) in [
            (10.0, 9.0, false),
            (7.0, 6.3, false),
            (7.0, 6.29, true),
            (0.0, 0.0, false),
        ] {
            assert_eq!(
                Effectiveness::as_stated(&response(before, after)).effective,
                effective,
                "{before} {after}"
            );
        }
    }

    #[test]
    fn a_verdict_needs_a_sample_and_a_live_response() {
        let retired = Response {
            status: "retired".into(),
            ..response(4.0, 4.0)
        };
        for (response, days, effect) in [
            (response(4.0, 1.0), &[1, 2, 3, 4][..], Effect::TooFewSignals),
            (response(4.0, 1.0), &[1, 2, 3, 4, 5], Effect::Helps),
            (response(4.0, 4.0), &[1, 2, 3, 4, 5], Effect::NoEffect),
            (response(4.0, 4.1), &[1, 2, 3, 4, 5], Effect::NoEffect),
            (response(0.0, 4.0), &[1, 2, 3, 4, 5], Effect::Amplifies),
            (retired, &[1, 2, 3, 4, 5], Effect::Retired),
        ] {
            let (pattern, evidence) = signals_on(days);
            assert_eq!(
                Effectiveness::corrected(&response, &[&pattern], &evidence).effect(),
                Some(effect)
            );
        }
    }

    #[test]
    fn fewer_signals_in_a_much_shorter_period_are_no_cure() {
        let (pattern, evidence) = signals_on(&[1, 10, 20, 30, 41, 42]);
        let claimed = Response {
            deployed: Some(day(41)),
            ..response(4.0, 2.0)
        };
        let result = Effectiveness::corrected(&claimed, &[&pattern], &evidence);
        assert_eq!(result.effect(), Some(Effect::Amplifies));
        let mut feedback = FeedbackLoop::between(&pattern, &result).unwrap();
        feedback.trace(&evidence);
        assert_eq!(feedback.growth().as_str(), "20 times");
        assert_eq!(feedback.own_signals, Some(6));
    }

    #[test]
    fn a_source_matches_by_whole_words() {
        for (source, matches) in [
            ("watchdog", true),
            ("fix:silence-watchdog", true),
            ("dog", false),
            ("", false),
        ] {
            assert_eq!(is_source("silence-watchdog", source), matches, "{source}");
        }
    }
}
