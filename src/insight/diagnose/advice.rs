//! Turns findings into recommendations, the most urgent first.

use std::collections::HashSet;

use super::findings::Findings;
use super::issue::{Issue, Pattern};
use super::recommendation::{Priority, Recommendation};
use super::response::{Effect, Effectiveness, FeedbackLoop};
use super::unit::Unit;

/// A response that cut its signals by no more than this has not helped.
const NO_HELP_PERCENT: f64 = 10.0;
const MOSTLY_PERCENT: f64 = 50.0;

/// Names each problem once, and only while something can still be done about it.
pub(crate) fn recommend(
    findings: &Findings,
    patterns: &[Pattern],
    unit: Unit,
) -> Vec<Recommendation> {
    let mut advice = Vec::new();
    let mut named_responses = HashSet::new();
    let mut named_issues = HashSet::new();
    for feedback in findings.live_feedback() {
        if named_responses.insert(&feedback.response_id) {
            named_issues.insert(&feedback.fingerprint);
            advice.push(break_feedback(feedback, unit));
        }
    }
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
        } else if !named_issues.contains(&issue.fingerprint) {
            advice.push(match fix {
                Some(fix) if has_failed(fix) => {
                    hand_over(issue, &format!("`{}` has not helped", fix.id), unit)
                }
                _ => fix_cause(issue, unit),
            });
        }
    }
    for response in &findings.response_effectiveness {
        let is_useless = match response.effect() {
            Some(Effect::NoHelp) => response.before_rate > 0.0,
            Some(Effect::Amplifies) => !named_responses.contains(&response.id),
            _ => false,
        };
        if is_useless {
            advice.push(replace_response(response, unit));
        }
    }
    advice.sort_by_key(|advice| advice.priority);
    advice
}

fn has_failed(fix: &Effectiveness) -> bool {
    match fix.effect() {
        Some(Effect::Helps | Effect::TooFewSignals) => false,
        _ => fix.reduction_pct <= NO_HELP_PERCENT,
    }
}

pub(super) fn break_feedback(feedback: &FeedbackLoop, unit: Unit) -> Recommendation {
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
        (Unit::Iteration, None) => format!("{grew} Switch it off or change it."),
        (Unit::Iteration, Some(0)) => {
            format!(
                "{grew} None names it as the source, so switch it off to see if it is the cause."
            )
        }
        (Unit::Iteration, Some(own)) => {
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

pub(super) fn mostly_trouble(findings: &Findings, unit: Unit) -> Option<Recommendation> {
    let share = findings.efficiency.problem_pct;
    let noun = unit.noun();
    if share <= MOSTLY_PERCENT {
        return None;
    }
    let message = format!(
        "{share}% of {noun}s were failing, stuck or stagnating. Find out why before giving the \
         agent more work."
    );
    Some(Recommendation::new(Priority::High, "efficiency", message))
}

fn introduce(issue: &Issue, unit: Unit) -> String {
    match (unit, issue.summary()) {
        (Unit::Turn, Some(summary)) if issue.loops() > 0 => {
            format!("Seen in {} turns: {summary}.", issue.loops())
        }
        _ => format!("`{}` has come up {} times.", issue.fingerprint, issue.count),
    }
}

pub(super) fn fix_cause(issue: &Issue, unit: Unit) -> Recommendation {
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

pub(super) fn replace_response(response: &Effectiveness, unit: Unit) -> Recommendation {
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
        Unit::Iteration if after_rate > before_rate => {
            format!("There are more signals since `{id}`. Change it or retire it.")
        }
        Unit::Iteration => {
            format!("`{id}` cut its signals by only {reduction_pct}%. Change it or retire it.")
        }
    };
    Recommendation::new(Priority::Medium, "ineffective_response", message)
}
