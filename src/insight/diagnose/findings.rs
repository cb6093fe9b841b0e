//! Puts regimes, responses and issues together.

use std::collections::HashMap;

use serde::{Serialize, Serializer};

use super::issue::{self, Issue, Pattern};
use super::log::Log;
use super::recommendation::Recommendation;
use super::response::{Effect, Effectiveness, FeedbackLoop, Response, has_grown};
use super::timeline::{Efficiency, Regimes, Timeline};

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
    /// All but the recommendations, with each stated figure checked against the signals.
    pub(super) fn from_log(
        timeline: &Timeline,
        patterns: &[Pattern],
        responses: &[Response],
        log: &Log,
    ) -> Self {
        let mut targets: HashMap<&str, Vec<&Pattern>> = HashMap::new();
        for pattern in patterns {
            if let Some(response) = &pattern.response {
                targets.entry(response).or_default().push(pattern);
            }
        }
        let mut effects = Vec::new();
        for response in responses {
            let patterns = targets
                .get(response.id.as_str())
                .map_or(&[][..], Vec::as_slice);
            effects.push(Effectiveness::checked(response, patterns, log));
        }
        let issues = issue::from_log(patterns, log, timeline.last_loop);
        let mut findings = Self::new(timeline, patterns, effects, issues, has_grown);
        for feedback in &mut findings.feedback_loops {
            feedback.trace(log);
        }
        findings
    }

    /// `has_grown` says of a rate before and after a response whether that is feedback.
    pub(super) fn new(
        timeline: &Timeline,
        patterns: &[Pattern],
        responses: Vec<Effectiveness>,
        top_issues: Vec<Issue>,
        has_grown: fn(f64, f64) -> bool,
    ) -> Self {
        let by_id: HashMap<_, _> = responses
            .iter()
            .map(|response| (&response.id, response))
            .collect();
        let mut feedback_loops = Vec::new();
        for pattern in patterns {
            if let Some(response) = pattern.response.as_ref().and_then(|id| by_id.get(id))
                && has_grown(response.before_rate, response.after_rate)
            {
                feedback_loops.push(FeedbackLoop::between(pattern, response));
            }
        }
        Self {
            regime: timeline.regimes(),
            efficiency: timeline.efficiency(),
            response_effectiveness: responses,
            feedback_loops,
            top_issues,
            recommendations: Vec::new(),
        }
    }

    /// The feedback loops that are still turning.
    pub(crate) fn live_feedback(&self) -> impl Iterator<Item = &FeedbackLoop> {
        self.feedback_loops.iter().filter(|feedback| {
            let effect = self
                .response(&feedback.response_id)
                .and_then(Effectiveness::effect);
            feedback.is_open() && effect != Some(Effect::Retired)
        })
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
