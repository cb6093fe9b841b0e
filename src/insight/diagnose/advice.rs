//! Turns findings into recommendations, the most urgent first.

use std::collections::HashSet;

use serde::Serialize;

use super::issue::{CHRONIC_ABOVE_SIGNALS, Issue, Pattern};
use super::response::{Effect, Effectiveness, FeedbackLoop};
use super::{Findings, Unit};

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Priority {
    Critical,
    High,
    Medium,
}

impl Priority {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::High => "high",
            Self::Medium => "medium",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Recommendation {
    pub priority: Priority,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub message: String,
}

impl Recommendation {
    pub(crate) fn new(priority: Priority, kind: &'static str, message: String) -> Self {
        Self {
            priority,
            kind,
            message,
        }
    }
}

/// What the original tool recommends, in its order.
pub(crate) fn as_original(findings: &Findings) -> Vec<Recommendation> {
    let unit = Unit::Loop;
    let feedback = findings
        .feedback_loops
        .iter()
        .filter(|feedback| feedback.is_open());
    let chronic = findings
        .top_issues
        .iter()
        .take(3)
        .filter(|issue| issue.count > CHRONIC_ABOVE_SIGNALS);
    let ineffective = findings.response_effectiveness.iter().filter(|response| {
        !response.effective && (response.before_rate > 0.0 || response.after_rate > 0.0)
    });
    feedback
        .map(|feedback| break_feedback(feedback, unit))
        .chain(mostly_trouble(findings, unit))
        .chain(chronic.map(|issue| fix_cause(issue, unit)))
        .chain(ineffective.map(|response| replace_response(response, unit)))
        .collect()
}

/// Names each problem once, and only while something can still be done about it.
pub(crate) fn corrected(
    findings: &Findings,
    patterns: &[Pattern],
    unit: Unit,
) -> Vec<Recommendation> {
    let mut named = HashSet::new();
    let feedback: Vec<_> = findings
        .live_feedback()
        .filter(|feedback| named.insert(&feedback.response_id))
        .collect();
    let mut advice: Vec<_> = feedback
        .iter()
        .map(|feedback| break_feedback(feedback, unit))
        .collect();
    advice.extend(mostly_trouble(findings, unit));
    for issue in findings
        .top_issues
        .iter()
        .filter(|issue| issue.is_chronic())
    {
        let pattern = patterns
            .iter()
            .find(|pattern| pattern.fingerprint == issue.fingerprint);
        let fix = pattern.and_then(|pattern| findings.response(pattern.response.as_ref()?));
        if pattern.is_some_and(|pattern| pattern.resists_fixes) {
            advice.push(hand_over(issue, "the agent has not fixed it", unit));
        } else if !feedback
            .iter()
            .any(|feedback| feedback.fingerprint == issue.fingerprint)
        {
            advice.push(match fix.filter(|fix| has_failed(fix)) {
                Some(fix) => hand_over(issue, &format!("`{}` has not helped", fix.id), unit),
                None => fix_cause(issue, unit),
            });
        }
    }
    let useless =
        findings
            .response_effectiveness
            .iter()
            .filter(|response| match response.effect() {
                Some(Effect::NoEffect) => response.before_rate > 0.0,
                Some(Effect::Amplifies) => !named.contains(&response.id),
                _ => false,
            });
    advice.extend(useless.map(|response| replace_response(response, unit)));
    advice.sort_by_key(|advice| advice.priority);
    advice
}

fn has_failed(fix: &Effectiveness) -> bool {
    match fix.effect() {
        Some(Effect::Helps | Effect::TooFewSignals) => false,
        _ => fix.reduction_pct <= 10.0,
    }
}

fn break_feedback(feedback: &FeedbackLoop, unit: Unit) -> Recommendation {
    let FeedbackLoop {
        fingerprint,
        response_id: id,
        before_rate,
        after_rate,
        ..
    } = feedback;
    let grew = format!(
        "Signals of `{fingerprint}` grew {} under `{id}`.",
        feedback.growth()
    );
    let message = match (unit, feedback.own_signals) {
        (Unit::Turn, _) => format!(
            "`{id}` is multiplying its own alarm: {before_rate} problems led to {after_rate} \
             alarms that came to nothing. See whether its findings are right, and whether the \
             agent can fix them."
        ),
        (Unit::Loop, None) => format!("{grew} Switch it off or change it."),
        (Unit::Loop, Some(0)) => {
            format!(
                "{grew} None names it as the source, so switch it off to see if it is the cause."
            )
        }
        (Unit::Loop, Some(own)) => {
            format!("{grew} It raised {own} of them itself. Switch it off or change it.")
        }
    };
    let priority = if feedback.own_signals == Some(0) {
        Priority::High
    } else {
        Priority::Critical
    };
    Recommendation::new(priority, "feedback_loop", message)
}

fn mostly_trouble(findings: &Findings, unit: Unit) -> Option<Recommendation> {
    let share = findings.efficiency.problem_pct;
    let noun = unit.noun();
    (share > 50.0).then(|| {
        let message = format!(
            "{share}% of {noun}s were failing, stuck or stagnating. Find out why before giving \
             the agent more work."
        );
        Recommendation::new(Priority::High, "efficiency", message)
    })
}

fn introduce(issue: &Issue, unit: Unit) -> String {
    match (unit, issue.summary()) {
        (Unit::Turn, Some(summary)) if issue.loops() > 0 => {
            format!("Seen in {} turns: {summary}.", issue.loops())
        }
        _ => format!("`{}` has come up {} times.", issue.fingerprint, issue.count),
    }
}

fn fix_cause(issue: &Issue, unit: Unit) -> Recommendation {
    let message = format!(
        "{} Fix its cause, or tell the agent how to avoid it.",
        introduce(issue, unit)
    );
    // In the journal, friction is a hook doing its job while the work goes on.
    let priority = if unit == Unit::Turn && issue.kind == "friction" {
        Priority::Medium
    } else {
        Priority::High
    };
    Recommendation::new(priority, "chronic_issue", message)
}

fn hand_over(issue: &Issue, why: &str, unit: Unit) -> Recommendation {
    let message = format!("{} It needs a person: {why}.", introduce(issue, unit));
    Recommendation::new(Priority::High, "needs_human", message)
}

fn replace_response(response: &Effectiveness, unit: Unit) -> Recommendation {
    let Effectiveness {
        id,
        before_rate,
        after_rate,
        reduction_pct,
        ..
    } = response;
    let message = match unit {
        Unit::Turn => format!(
            "`{id}` mostly adds noise: next to none of the {before_rate} problems that it raised \
             went away. Adjust it under `[hooks.{id}]`, or disable it."
        ),
        Unit::Loop if after_rate > before_rate => {
            format!("There are more signals since `{id}`. Change it or retire it.")
        }
        Unit::Loop => {
            format!("`{id}` cut its signals by only {reduction_pct}%. Change it or retire it.")
        }
    };
    Recommendation::new(Priority::Medium, "ineffective_response", message)
}
