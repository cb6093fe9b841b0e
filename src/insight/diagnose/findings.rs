//! Puts regimes, responses and issues together, under either set of rules.

use std::collections::HashMap;

use serde::{Serialize, Serializer};

use super::advice::{self, Recommendation};
use super::issue::{self, Issue, Pattern};
use super::log::Evidence;
use super::regime::{Efficiency, Regimes, Timeline};
use super::response::{Effect, Effectiveness, FeedbackLoop, Response};
use super::{Input, Rules, Unit};

#[derive(Debug, Serialize)]
pub(crate) struct Findings {
    pub regime: Regimes,
    pub efficiency: Efficiency,
    #[serde(serialize_with = "by_id")]
    pub response_effectiveness: Vec<Effectiveness>,
    pub feedback_loops: Vec<FeedbackLoop>,
    pub top_issues: Vec<Issue>,
    pub recommendations: Vec<Recommendation>,
}

impl Findings {
    pub(super) fn as_original(input: &mut Input) -> Self {
        let timeline = Timeline::of(&mut input.log, Rules::Original, None);
        let responses = input
            .responses
            .iter()
            .map(Effectiveness::as_stated)
            .collect();
        let mut findings = Self::new(
            &timeline,
            &input.patterns,
            responses,
            issue::as_stated(&input.patterns),
        );
        findings.recommendations = advice::as_original(&findings);
        findings
    }

    pub(super) fn corrected(
        timeline: &Timeline,
        patterns: &[Pattern],
        responses: &[Response],
        evidence: &Evidence,
        unit: Unit,
    ) -> Self {
        let mut targets: HashMap<_, Vec<_>> = HashMap::new();
        for pattern in patterns {
            targets
                .entry(pattern.response.as_deref())
                .or_default()
                .push(pattern);
        }
        let responses = responses.iter().map(|response| {
            let patterns = targets
                .get(&Some(response.id.as_str()))
                .map_or(&[][..], Vec::as_slice);
            Effectiveness::corrected(response, patterns, evidence)
        });
        let issues = issue::corrected(patterns, evidence, timeline.last_loop);
        let mut findings = Self::new(timeline, patterns, responses.collect(), issues);
        for feedback in &mut findings.feedback_loops {
            feedback.trace(evidence);
        }
        findings.recommendations = advice::corrected(&findings, patterns, unit);
        findings
    }

    fn new(
        timeline: &Timeline,
        patterns: &[Pattern],
        responses: Vec<Effectiveness>,
        top_issues: Vec<Issue>,
    ) -> Self {
        let (regime, efficiency) = timeline.summarize();
        let by_id: HashMap<_, _> = responses
            .iter()
            .map(|response| (&response.id, response))
            .collect();
        let feedback = |pattern: &Pattern| {
            FeedbackLoop::between(pattern, by_id.get(pattern.response.as_ref()?)?)
        };
        let feedback_loops = patterns.iter().filter_map(feedback).collect();
        Self {
            regime,
            efficiency,
            response_effectiveness: responses,
            feedback_loops,
            top_issues,
            recommendations: Vec::new(),
        }
    }

    /// The feedback loops that are still turning.
    pub(crate) fn live_feedback(&self) -> impl Iterator<Item = &FeedbackLoop> {
        let is_retired =
            |id| self.response(id).and_then(Effectiveness::effect) == Some(Effect::Retired);
        self.feedback_loops
            .iter()
            .filter(move |feedback| feedback.is_open() && !is_retired(&feedback.response_id))
    }

    pub(crate) fn response(&self, id: &str) -> Option<&Effectiveness> {
        self.response_effectiveness
            .iter()
            .find(|response| response.id == id)
    }
}

fn by_id<S: Serializer>(responses: &[Effectiveness], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(responses.iter().map(|response| (&response.id, response)))
}

/// Rounds the exact binary value, ties to even. Multiplying by ten first would round twice.
pub(super) fn one_decimal(number: f64) -> f64 {
    // Adding zero turns -0.0 into 0.0.
    format!("{number:.1}").parse().unwrap_or(number) + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_round_to_even_on_the_exact_value() {
        let rounded = [6.25, 2.25, 0.35, 0.75, -0.01].map(|number| one_decimal(number).to_string());
        assert_eq!(rounded, ["6.2", "2.2", "0.3", "0.8", "0"]);
    }
}
