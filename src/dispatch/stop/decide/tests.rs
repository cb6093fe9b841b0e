use std::time::Duration;

use super::*;
use crate::check::{HookResult, Traits};
use crate::dispatch::stop::known_failures::KnownFailures;
use crate::outcome::Evidence;
use crate::tree::Content;
use crate::turn::{Changed, Consents};

/// One stop in a row of them.
#[derive(Clone, Copy)]
struct Stop {
    /// Stands for what the changed file holds.
    version: u8,
    /// The message of each finding.
    found: &'static [&'static str],
}

const fn stop(version: u8, found: &'static [&'static str]) -> Stop {
    Stop { version, found }
}

struct Case {
    name: &'static str,
    owner: Owner,
    age: Age,
    stops: Vec<Stop>,
    /// What each stop comes to.
    endings: &'static [&'static str],
}

fn content(version: u8) -> Content {
    Content::Link {
        target: version.to_string(),
    }
}

fn finding(message: &str, age: Age) -> Finding {
    Finding::new("rule", message).in_file("a.py").with_age(age)
}

fn facts(owner: Owner, version: u8) -> TreeFacts {
    TreeFacts {
        root: "/project".into(),
        is_subagent: false,
        changes: vec![Changed {
            name: "a.py".into(),
            owner,
            content: content(version),
        }],
        results: Vec::new(),
        consents: Consents::default(),
        known: KnownFailures::default(),
    }
}

fn result(findings: Vec<Finding>) -> StopResult {
    StopResult {
        action: Response::Block,
        traits: Traits::default(),
        result: HookResult {
            hook: "hook".into(),
            outcomes: Outcome::judged(Evidence::Read, findings, "Fix it.").into(),
            took: Duration::ZERO,
        },
    }
}

fn summary(decision: &StopDecision) -> String {
    let ending = match &decision.ending {
        Ending::Clear => "clear".to_owned(),
        Ending::Refused { unclaimed } if unclaimed.is_empty() => "refused".to_owned(),
        Ending::Refused { .. } => "refused, if yours".to_owned(),
        Ending::StillRed { why, .. } => format!("{why:?}"),
    };
    match decision.released.first() {
        Some(released) => format!("{ending}, told {:?}", released.why),
        None => ending,
    }
}

fn cases() -> Vec<Case> {
    let case = |name, owner, age, stops, endings| Case {
        name,
        owner,
        age,
        stops,
        endings,
    };
    vec![
        case(
            "a fix ends it",
            Owner::Own,
            Age::New,
            vec![stop(1, &["x"]), stop(2, &[])],
            &["refused", "clear"],
        ),
        case(
            "three refusals at most",
            Owner::Own,
            Age::New,
            (1..=4).map(|it| stop(it, &["x"])).collect(),
            &["refused", "refused", "refused", "BudgetSpent"],
        ),
        case(
            "the agent stands by its work",
            Owner::Own,
            Age::New,
            vec![stop(1, &["x"]); 2],
            &["refused", "NothingChanged"],
        ),
        case(
            "what it has not heard yet still refuses",
            Owner::Own,
            Age::New,
            vec![stop(1, &["x"]), stop(1, &["x", "y"]), stop(1, &["x", "y"])],
            &["refused", "refused", "NothingChanged"],
        ),
        case(
            "a pass in between is no standing by",
            Owner::Own,
            Age::New,
            vec![stop(1, &["x"]), stop(2, &[]), stop(1, &["x"])],
            &["refused", "clear", "refused"],
        ),
        case(
            "a finished subagent's work",
            Owner::Delegated,
            Age::New,
            vec![stop(1, &["x"])],
            &["refused"],
        ),
        case(
            "another agent's work",
            Owner::Foreign,
            Age::New,
            vec![stop(1, &["x"])],
            &["clear"],
        ),
        case(
            "nobody's work refuses once",
            Owner::Unclaimed,
            Age::New,
            vec![stop(1, &["x"]), stop(2, &["x"])],
            &["refused, if yours", "clear, told Unclaimed"],
        ),
        case(
            "an old failure refuses once",
            Owner::Own,
            Age::Old,
            vec![stop(1, &["x"]), stop(2, &["x"])],
            &["refused", "clear, told Old"],
        ),
        case(
            "and hides no other",
            Owner::Own,
            Age::Old,
            vec![stop(1, &["x"]), stop(2, &["x", "y"])],
            &["refused", "refused, told Old"],
        ),
    ]
}

#[test]
fn each_row_of_stops_ends_as_the_table_says() {
    for case in cases() {
        let mut budget = RefusalBudget::default();
        let mut endings = Vec::new();
        for stop in &case.stops {
            let mut tree = facts(case.owner, stop.version);
            tree.add(result(
                stop.found.iter().map(|it| finding(it, case.age)).collect(),
            ));
            let decision = decide(&[&tree], &budget);
            endings.push(summary(&decision));
            budget = decision.budget;
        }
        assert_eq!(endings, case.endings, "{}", case.name);
    }
}

#[test]
fn only_a_failure_with_no_baseline_is_remembered_and_it_excuses_no_other() {
    for (age, is_remembered) in [(Age::New, false), (Age::Unknown, true)] {
        let mut tree = facts(Owner::Own, 1);
        tree.add(result(vec![finding("x", age)]));
        let ended = decide(&[&tree], &RefusalBudget::that_cannot_count());
        assert_eq!(summary(&ended), "CannotCount");
        tree.known
            .extend(ended.to_remember.into_iter().map(|(_, it)| it));

        let later = decide(&[&tree], &RefusalBudget::default());
        assert_eq!(!later.is_refused(), is_remembered);
        tree.add(result(vec![finding("y", age)]));
        assert!(decide(&[&tree], &RefusalBudget::default()).is_refused());
    }
}

#[test]
fn consent_covers_the_very_finding_or_the_very_content() {
    let is_refused = |version, message, is_guard| {
        let mut tree = facts(Owner::Own, version);
        tree.consents
            .findings
            .insert(("hook".into(), finding("x", Age::New).id()));
        tree.consents.files.insert("a.py".into(), content(1));
        let mut result = result(vec![finding(message, Age::New)]);
        result.traits.is_guard = is_guard;
        tree.add(result);
        decide(&[&tree], &RefusalBudget::default()).is_refused()
    };
    assert!(!is_refused(2, "x", true));
    assert!(is_refused(2, "y", true));
    assert!(!is_refused(1, "y", true));
    assert!(is_refused(1, "y", false));
}

#[test]
fn a_subagent_answers_for_its_own_changes_alone() {
    for (owner, is_refused) in [(Owner::Own, true), (Owner::Unclaimed, false)] {
        let mut tree = facts(owner, 1);
        tree.is_subagent = true;
        tree.add(result(vec![finding("x", Age::New)]));
        assert_eq!(
            decide(&[&tree], &RefusalBudget::default()).is_refused(),
            is_refused
        );
    }
}

#[test]
fn a_warning_refuses_nothing() {
    let mut tree = facts(Owner::Own, 1);
    tree.add(StopResult {
        action: Response::Warn,
        ..result(vec![finding("x", Age::New)])
    });
    let decision = decide(&[&tree], &RefusalBudget::default());
    assert_eq!(decision.ending, Ending::Clear);
    assert_eq!(decision.warnings.len(), 1);
}
