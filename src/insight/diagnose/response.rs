//! Does a response (an automatic fix, or a hook) reduce the signals that it is aimed at, or feed
//! them?

use jiff::Timestamp;
use serde::Serialize;

use super::issue::{Pattern, is_closed};
use super::log::{Log, Period};
use super::rounding::one_decimal;
use super::unit::Unit;
use crate::base::text;

/// The statuses of a response that no longer runs.
pub(crate) const RETIRED: [&str; 3] = ["retired", "removed", "disabled"];
/// With fewer signals than this, a change in their rate is chance.
const MINIMUM_SAMPLE: u64 = 5;
/// Just over a tenth, so that exactly 10% is not effective however the division rounds.
const EFFECTIVE_ABOVE: f64 = 0.1 + 1e-9;
const SECONDS_A_DAY: f64 = 86_400.0;

/// How often the signals came before a response, and since.
#[derive(Clone, Copy)]
struct Rates {
    before: f64,
    after: f64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Response {
    pub id: String,
    pub before: f64,
    pub after: f64,
    pub status: String,
    /// The fingerprint that it is aimed at, where the response says so itself.
    pub pattern: Option<String>,
    pub deployed: Option<Timestamp>,
    /// What stood for `deployed` and is no time.
    pub unreadable_time: Option<String>,
    /// How many signals the rates rest on, where the response says so itself.
    pub sample: Option<u64>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Effect {
    Helps,
    #[serde(rename = "no_effect")]
    NoHelp,
    Amplifies,
    TooFewSignals,
    Retired,
}

impl Effect {
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Helps => "helps",
            Self::NoHelp => "no help",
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
    pub(crate) fn checked(response: &Response, patterns: &[&Pattern], log: &Log) -> Self {
        let measured = measure(response, patterns, log);
        let Rates { before, after } = measured.unwrap_or(Rates {
            before: response.before,
            after: response.after,
        });
        let logged = patterns
            .iter()
            .map(|pattern| log.about(&pattern.fingerprint).len() as u64)
            .sum();
        let sample = match response.sample {
            Some(stated) if measured.is_none() => stated,
            _ => logged,
        };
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
            Effect::NoHelp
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
            Unit::Iteration => {
                let is_measured = self.judgement.is_some_and(|judgement| judgement.measured);
                let per = if is_measured { " a day" } else { "" };
                let sample = self.judgement.map_or(0, |judgement| judgement.sample);
                let signals = text::count(sample as usize, "signal");
                format!(
                    "{} → {}{per}, from {signals}",
                    two_decimals(before),
                    two_decimals(after)
                )
            }
        }
    }

    pub(crate) fn effect(&self) -> Option<Effect> {
        self.judgement.map(|judgement| judgement.effect)
    }
}

impl FeedbackLoop {
    pub(crate) fn between(pattern: &Pattern, response: &Effectiveness) -> Self {
        let before = response.before_rate;
        let after = response.after_rate;
        Self {
            fingerprint: pattern.fingerprint.clone(),
            response_id: response.id.clone(),
            amplification_ratio: (before > 0.0).then(|| one_decimal(after / before)),
            before_rate: before,
            after_rate: after,
            status: pattern.status.clone(),
            own_signals: None,
        }
    }

    /// Counts the signals that the response raised itself.
    pub(crate) fn trace(&mut self, log: &Log) {
        let signals = log.about(&self.fingerprint).iter();
        let own = signals.filter(|signal| is_source(&self.response_id, &signal.source));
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
pub(super) fn has_grown(before: f64, after: f64) -> bool {
    after > before * (1.0 + EFFECTIVE_ABOVE)
}

fn is_retired(status: &str) -> bool {
    is_closed(status) || RETIRED.contains(&status)
}

/// Sources are named loosely: `watchdog` is the response `silence-watchdog`.
fn is_source(response: &str, source: &str) -> bool {
    !source.is_empty() && (ends_with_word(response, source) || ends_with_word(source, response))
}

fn ends_with_word(name: &str, word: &str) -> bool {
    name.strip_suffix(word)
        .is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
}

fn two_decimals(rate: f64) -> f64 {
    (rate * 100.0).round() / 100.0
}

/// Signals a day before and since the response was deployed, if the log covers both periods.
fn measure(response: &Response, patterns: &[&Pattern], log: &Log) -> Option<Rates> {
    let deployed = response.deployed?;
    let Period { start, end } = log.period?;
    let signals = patterns
        .iter()
        .flat_map(|pattern| log.about(&pattern.fingerprint));
    let times: Vec<Timestamp> = signals.filter_map(|signal| signal.time).collect();
    if deployed <= start || end <= deployed || times.is_empty() {
        return None;
    }
    let before = times.iter().filter(|&&time| time < deployed).count();
    Some(Rates {
        before: daily(before, start, deployed),
        after: daily(times.len() - before, deployed, end),
    })
}

fn daily(signals: usize, from: Timestamp, to: Timestamp) -> f64 {
    signals as f64 * SECONDS_A_DAY / to.duration_since(from).as_secs_f64()
}

#[cfg(test)]
mod tests {
    use super::super::log::Signal;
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

    fn signals_on(days: &[i64]) -> (Pattern, Log) {
        let mut log = Log::default();
        for number in days {
            log.add(Signal {
                fingerprint: "quiet",
                source: "watchdog",
                time: Some(day(*number)),
                ..Signal::default()
            });
        }
        (Pattern::named("quiet"), log)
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
            (response(4.0, 4.0), &[1, 2, 3, 4, 5], Effect::NoHelp),
            (response(4.0, 4.1), &[1, 2, 3, 4, 5], Effect::NoHelp),
            (response(0.0, 4.0), &[1, 2, 3, 4, 5], Effect::Amplifies),
            (retired, &[1, 2, 3, 4, 5], Effect::Retired),
        ] {
            let (pattern, log) = signals_on(days);
            assert_eq!(
                Effectiveness::checked(&response, &[&pattern], &log).effect(),
                Some(effect)
            );
        }
    }

    #[test]
    fn fewer_signals_in_a_much_shorter_period_are_no_cure() {
        let (pattern, log) = signals_on(&[1, 10, 20, 30, 41, 42]);
        let claimed = Response {
            deployed: Some(day(41)),
            ..response(4.0, 2.0)
        };
        let result = Effectiveness::checked(&claimed, &[&pattern], &log);
        assert_eq!(result.effect(), Some(Effect::Amplifies));
        let mut feedback = FeedbackLoop::between(&pattern, &result);
        feedback.trace(&log);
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
